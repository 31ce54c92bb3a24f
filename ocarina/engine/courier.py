"""Emptying the outbox, in a thread, so that a slow server holds up no chord."""

import os
import tempfile
import threading
import time
from collections.abc import Sequence

from ocarina import notify
from ocarina.engine.session import Session
from ocarina.ledger import Ledger
from ocarina.ledger.incidents import Notice
from ocarina.ledger.outbox import RETRY_DAYS, Queued, State
from ocarina.model.files import locked

_REST = 60
"""Seconds before this process tries again where it has failed."""
_ROOM_FOR_A_COMMIT = 2**17


class Courier:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._ledger_path = session.ledger.path
        self._resting: dict[object, tuple[float, str]] = {}
        self._guard = threading.Lock()
        self._thread: threading.Thread | None = None
        self._wanted = False
        self._failure: BaseException | None = None
        self.undelivered_alerts: list[str] = []

    def nudge(self) -> None:
        """Has a round made soon, which takes in all that is in the outbox now."""
        self._raise_failure()
        with self._guard:
            self._wanted = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self._thread is not None

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()
        self._raise_failure()

    def _raise_failure(self) -> None:
        if failure := self._failure:
            self._failure = None
            raise failure

    def _work(self) -> None:
        while True:
            with self._guard:
                if not self._wanted:
                    self._thread = None
                    return
                self._wanted = False
            try:
                self._round()
            except Exception as error:
                self._failure = error

    def _round(self) -> None:
        self._resting = {key: rest for key, rest in self._resting.items() if self._why_resting(key)}
        ledger = Ledger(self._ledger_path)
        try:
            with locked(os.path.join(self._session.settings.var, "outbox.lock")):
                last_id = ledger.outbox.last_id()
                for channel, destination in ledger.outbox.destinations():
                    while self._send_batch(ledger, channel, destination):
                        pass
                self._fall_back(ledger, last_id)
                ledger.outbox.trim()
        finally:
            ledger.close()

    def _send_batch(self, ledger: Ledger, channel: str, destination: str) -> bool:
        """Returns whether there may be more to do for this destination."""
        size = notify.batch_size(channel)
        batch = ledger.outbox.first_waiting(channel, destination, size, time.time())
        if not batch:
            return False
        server, queue = notify.server_of(batch[0].message), (channel, destination)
        if cause := self._why_resting(server) or self._why_resting(queue):
            return self._expire(ledger, batch, cause)
        self._require_room(batch)
        errors = notify.deliver([queued.message for queued in batch], self._session.settings)
        outcomes: list[tuple[Queued, State, str | None]] = []
        for queued, error in zip(batch, errors, strict=True):
            if error is None:
                outcomes.append((queued, "sent", None))
            elif error.verdict == "refused":
                outcomes.append((queued, "refused", str(error)))
            else:
                outcomes.append((queued, "waiting", str(error)))
                blocked = server if error.verdict == "down" else queue
                self._resting[blocked] = time.monotonic() + _REST, str(error)
        self._record(ledger, outcomes)
        return True

    def _require_room(self, batch: Sequence[Queued]) -> None:
        """What is sent but cannot be noted, because the disk is full, each tick sends again."""
        erased = sum(len(ascii(queued.message.payload)) for queued in batch)
        with tempfile.TemporaryFile(dir=self._session.settings.var) as file:
            file.write(bytes(_ROOM_FOR_A_COMMIT + erased))

    def _why_resting(self, key: object) -> str | None:
        until, cause = self._resting.get(key, (0, ""))
        return cause if time.monotonic() < until else None

    def _expire(self, ledger: Ledger, batch: Sequence[Queued], cause: str) -> bool:
        overdue = [queued for queued in batch if queued.is_overdue]
        self._record(ledger, [(queued, "expired", cause) for queued in overdue])
        return bool(overdue)

    def _record(self, ledger: Ledger, outcomes: Sequence[tuple[Queued, State, str | None]]) -> None:
        mask = self._session.mask
        with ledger.transaction():
            ledger.outbox.record(
                (q.id, state, why and mask.text(why)) for q, state, why in outcomes
            )
            lost = {
                (q.chord, s): (q, s, why) for q, s, why in outcomes if s in ("refused", "expired")
            }
            for queued, state, why in lost.values():
                notice = _loss_notice(self._session, queued, state, why or "", ledger.meta.day)
                ledger.incidents.notify_once(notice)

    def _fall_back(self, ledger: Ledger, last_id: int) -> None:
        for text, error in dict(ledger.outbox.fallbacks(last_id)).items():
            why = error or "Its channel is down."
            self._session.console.error(f"{text}\n\nThis alert was not delivered. {why}")
            self.undelivered_alerts[:] = [*self.undelivered_alerts[-9:], text]
        ledger.outbox.clear_fallbacks(last_id)


def _loss_notice(session: Session, queued: Queued, state: State, cause: str, day: int) -> Notice:
    """One a day for each sender and destination, or a wrong password would make a flood."""
    from ocarina.engine.wording import command

    message, mask = queued.message, session.mask
    where = notify.label(message.channel, message.destination)
    what = f"A message from {queued.chord}" if queued.chord else "An alert"
    fate = "was refused" if state == "refused" else f"could not be sent for {RETRY_DAYS} days"
    body = (
        f"Cause: {mask.text(cause)}\n"
        "It is not tried again. Others like it today are recorded, not reported.\n"
        f"To test the channels: {command(session, 'check', '--send')}\n\n"
        f"{mask.text(notify.describe(message), 1000)}"
    )
    key = f"{state} {queued.chord} {where} {day}"
    return Notice(key, f"{what} to {where} {fate}", body, avoid=message.channel)
