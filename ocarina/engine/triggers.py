"""Runs that someone asks for and does not stay to play: queueing them, and taking them up."""

import time
from typing import Any

from ocarina.engine.conductor import Conductor
from ocarina.engine.presence import is_alive, new_tick_id
from ocarina.engine.session import Session
from ocarina.engine.settling import STOPPED
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError
from ocarina.model.run import Run

MOST_WAITING = 1000
_FEWEST_LANES = 8
_READY_SOON = 3


class QueueFull(OcarinaError):
    pass


class KeyReused(OcarinaError):
    pass


def queue_trigger(
    session: Session,
    chord: Chord,
    given: Any = None,
    webhook: str | None = None,
    key: str | None = None,
) -> Run:
    """The run is on disk when this returns. A repeat with the same `key` returns the first."""
    ledger, now = session.ledger, time.time()
    moment = session.almanac.moment(chord, now)
    with ledger.transaction():
        if key and (first := ledger.queue.by_request_key(chord.name, key)):
            details = ledger.history.details(first.id)
            if (details.input, details.webhook) != (given, webhook):
                raise KeyReused(
                    f"The key {key!r} was used for run {first.id}, which had another input or "
                    "webhook. Give each new request a new key."
                )
            return first
        if ledger.queue.waiting_triggers() >= MOST_WAITING:
            raise QueueFull(
                f"{MOST_WAITING:,} triggered runs are waiting, which is the limit. "
                "This one was not queued. Try again when some have run."
            )
        return ledger.queue.add(
            chord.name, "trigger", moment, now, input=given, webhook=webhook, request_key=key
        )


def call_off(session: Session, run: Run) -> Run | None:
    """Stops this run and no other of its chord. Returns the attempt that had not yet ended."""
    ledger = session.ledger
    with ledger.transaction():
        latest = ledger.history.attempts(run)[-1]
        if latest.outcome == "running" or latest in (its for its, _ in ledger.queue.offers()):
            ledger.queue.request_stop(latest)
            return latest
        if latest.outcome == "waiting":
            return ledger.queue.pass_over(latest, "skipped", STOPPED.message, time.time())
    return None


class Lanes:
    """Plays each chord's triggers as a tick of their own, so they wait for no other chord."""

    def __init__(self, session: Session, conductor: Conductor) -> None:
        self._session = session
        self._conductor = conductor
        self._ticks: dict[str, str] = {}

    def take_up(self) -> None:
        session, queue = self._session, self._session.ledger.queue
        ready_by = time.time() + _READY_SOON
        waiting = session.ledger.overview.waiting_triggers(ready_by)
        if not waiting:
            return
        in_use = {tick for _, tick in waiting} | {run.tick for run in queue.running()}
        self._ticks = {name: tick for name, tick in self._ticks.items() if tick in in_use}
        most = max(_FEWEST_LANES, session.settings.parallel)
        for name, holder in waiting:
            has_room = name in self._ticks or len(self._ticks) < most
            if not has_room or name not in session.chords or is_alive(session.settings, holder):
                continue
            if holder:
                queue.release(holder)
            tick = self._ticks.setdefault(name, new_tick_id(session.settings))
            queue.adopt(tick, name, ready_by)
            self._conductor.hold(tick, patient=True)
