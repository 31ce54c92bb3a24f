"""What every request is answered from."""

import os
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

import anyio.to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ocarina.engine.clock import Clock
from ocarina.engine.link import Connect
from ocarina.engine.session import Session
from ocarina.ledger.history import LARGEST_ID
from ocarina.model.chord import Chord
from ocarina.model.errors import did_you_mean
from ocarina.model.files import locked, replace_file
from ocarina.model.run import Run
from ocarina.model.settings import Settings
from ocarina.server.incoming import read_body
from ocarina.server.memory import Memory

_THREADS = 4
"""Each holds a ledger connection, and competes with the clock for the interpreter."""

T = TypeVar("T")


class Site:
    def __init__(self, clock: Clock, connect: Connect, prefix: str = "") -> None:
        self.clock = clock
        self._connect = connect
        self.prefix = prefix
        self.started = time.time()
        self.is_closing = False
        self._kept_token = None if self.settings.get("server", "token") else self._keep_token()
        self.memory = Memory()
        self._threads = anyio.CapacityLimiter(_THREADS)

    @property
    def settings(self) -> Settings:
        return self.clock.snapshot.settings

    @property
    def token(self) -> str:
        if configured := self.settings.get("server", "token"):
            return str(configured)
        self._kept_token = self._kept_token or self._keep_token()
        return self._kept_token

    async def in_session(self, work: Callable[[Session], T]) -> T:
        """Does the work in a thread, with its own connection and the chords the clock has read."""

        def with_session() -> T:
            snapshot = self.clock.snapshot
            with Session(snapshot.settings, connect=self._connect) as session:
                session.chords = snapshot.chords
                return work(session)

        return await anyio.to_thread.run_sync(with_session, limiter=self._threads)

    def _keep_token(self) -> str:
        path = os.path.join(self.settings.var_folder(), "token")
        with locked(f"{path}.lock"), open(path, "a+", encoding="utf-8") as file:
            file.seek(0)
            if not (token := file.read().strip()):
                token = secrets.token_urlsafe(32)
                replace_file(path, f"{token}\n".encode(), durable=True)
        return token


class Visit(NamedTuple):
    """One request."""

    site: Site
    session: Session
    request: Request
    body: bytes

    def chord(self, name: str | None = None) -> Chord:
        """The chord of that name, or the one in the path."""
        name = self.request.path_params["name"] if name is None else name
        if chord := self.known_chord(name):
            return chord
        hint = did_you_mean(name[:200], self.session.chords, if_close=True)
        raise HTTPException(404, f"There is no chord called {name[:200]!r}.{hint}")

    def known_chord(self, *names: str) -> Chord | None:
        """The first of these that there is."""
        if self.session.chords.keys().isdisjoint(names):
            self.session.refresh()  # Its file may be newer than the clock's last look.
            self.site.clock.wake(look=True)
        return next(filter(None, map(self.session.chords.get, names)), None)

    def run(self) -> Run:
        """The run in the path."""
        text = self.request.path_params["id"]
        is_id = text.isascii() and text.isdigit() and len(text) < len(str(LARGEST_ID))
        if is_id and (run := self.session.ledger.history.get(int(text))):
            return run
        raise HTTPException(404, f"There is no run {text[:50]}. Old runs are forgotten in time.")


def endpoint(answer: Callable[[Visit], Response]) -> Callable[[Request], Awaitable[Response]]:
    async def handle(request: Request) -> Response:
        site: Site = request.app.state.site
        body = await read_body(request)
        return await site.in_session(lambda session: answer(Visit(site, session, request, body)))

    return handle
