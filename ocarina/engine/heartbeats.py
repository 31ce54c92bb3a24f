"""Pinging healthchecks-style URLs, in order and in a thread. Pings bypass the outbox."""

import time
import uuid
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal

from ocarina.engine.session import Session
from ocarina.notify import DeliveryError, ping

Event = Literal["start", "success", "fail"]

_REST = 60
_MOST_WAITING = 5000
"""If pings come faster than they can be sent, the oldest give way."""


class Heartbeats:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._pool = ThreadPoolExecutor(1)
        self._down_until: dict[str, float] = {}
        self._waiting: deque[tuple[str, Event, str, str]] = deque(maxlen=_MOST_WAITING)
        self._next_round: Future[None] | None = None

    def send(self, url: str, event: Event, subject: str, body: str = "") -> None:
        """Pings with one `subject` are a pair."""
        run_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self._session.settings.home} {subject}"))
        self._waiting.append((url, event, run_id, self._session.mask.text(body)))
        if not self._next_round or self._next_round.running() or self._next_round.done():
            self._next_round = self._pool.submit(self._round)

    def close(self) -> None:
        self._pool.shutdown()

    def _round(self) -> None:
        while self._waiting:
            self._ping(*self._waiting.popleft())

    def _ping(self, url: str, event: Event, run_id: str, body: str) -> None:
        server = url.split("/")[2]
        if time.monotonic() < self._down_until.get(server, 0):
            return
        try:
            ping(url, event, run_id, body, settings=self._session.settings)
        except DeliveryError as error:
            if error.verdict == "down":
                self._down_until[server] = time.monotonic() + _REST
            # An outage is noticed by the service itself; a URL that it refuses never is.
            console = self._session.console
            tell = console.error if error.verdict == "refused" else console.progress
            tell(f"A heartbeat was not delivered. {error}")
