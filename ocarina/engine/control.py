"""Stopping, pausing and resuming chords."""

import time
from collections.abc import Callable, Sequence

from ocarina.engine.session import Session
from ocarina.engine.settling import STOPPED, settle
from ocarina.engine.takeover import recover_vanished
from ocarina.ledger.pauses import EVERY_CHORD, FOREVER
from ocarina.model.chord import Chord
from ocarina.model.run import Ending, Run

STOP_PATIENCE = 60


def stop(
    session: Session,
    name: str,
    patience: float = STOP_PATIENCE,
    tell_workers: Callable[[Session], None] = lambda _: None,
) -> list[Run]:
    """Ends that chord's run and its waiting retries, and returns their rows as they then are.

    One is unfinished if it has not been ended in `patience` seconds. The request stands.
    """
    ledger, deadline = session.ledger, time.monotonic() + patience
    chord = session.chords.get(name) or Chord(name, "", "")
    last_try = chord._replace(options=chord.options._replace(retries=0))
    with ledger.transaction():
        # A worker may have begun a row that is still `waiting` here.
        offered = {run.id for run, _ in ledger.queue.offers()}
        waiting = ledger.queue.waiting(name)
        under_way = [*ledger.queue.running(name), *(run for run in waiting if run.id in offered)]
        for run in under_way:
            ledger.queue.request_stop(run)
        retries = [run for run in waiting if run.attempt > 1 and run.id not in offered]
        ended = [settle(session, last_try, run, Ending(STOPPED), None) for run in retries]
    tell_workers(session)
    return ended + [_once_ended(session, run, deadline) for run in under_way]


def _once_ended(session: Session, run: Run, deadline: float) -> Run:
    while True:
        recover_vanished(session, None)
        latest = session.ledger.history.get(run.id)
        if not latest or latest.finished or time.monotonic() >= deadline:
            return latest or run
        time.sleep(0.05)


def pause(session: Session, names: Sequence[str] | None, until: float = FOREVER) -> None:
    """With no `names`, all chords, also those yet to be written. A run under way goes on."""
    session.pauses().pause([EVERY_CHORD] if names is None else names, until)


def resume(session: Session, names: Sequence[str] | None) -> list[str]:
    """Ends pauses and postponing, of all if there are no `names`. Returns who had either."""
    now, pauses, standings = time.time(), session.pauses(), session.ledger.standings
    chosen = list(session.chords) if names is None else names
    resting = {name for name in chosen if pauses.until(name) > now}
    pauses.resume([EVERY_CHORD] if names is None else names, now)
    with session.ledger.transaction():
        for standing in map(standings.get, chosen):
            if standing.postponed_until:  # Also between two rests, or the next would be longer.
                resting.add(standing.chord)
                standings.save(standing._replace(postponed_until=None, postponed_for=None))
    return sorted(resting)
