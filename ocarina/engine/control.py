"""Stopping, pausing and resuming chords."""

import time
from collections.abc import Sequence

from ocarina.engine.session import Session
from ocarina.engine.settling import STOPPED, settle
from ocarina.engine.takeover import recover_vanished
from ocarina.ledger.pauses import EVERY_CHORD, FOREVER
from ocarina.model.chord import Chord
from ocarina.model.run import Ending, Run

STOP_PATIENCE = 60


def stop(session: Session, name: str, patience: float = STOP_PATIENCE) -> list[Run]:
    """Ends that chord's run and its waiting retries, and returns their rows as they then are.

    One is still `running` if its tick has not ended it in `patience` seconds. The request stands.
    """
    ledger = session.ledger
    chord = session.chords.get(name) or Chord(name, "", "")
    last_try = chord._replace(options=chord.options._replace(retries=0))
    with ledger.transaction():
        running = ledger.queue.running(name)
        for run in running:
            ledger.queue.request_stop(run)
        retries = [run for run in ledger.queue.waiting(name) if run.attempt > 1]
        ended = [settle(session, last_try, run, Ending(STOPPED), None) for run in retries]
    deadline = time.monotonic() + patience
    for run in running:
        recover_vanished(session, None)
        while run.id in ledger.queue.stops_requested() and time.monotonic() < deadline:
            time.sleep(0.05)
            recover_vanished(session, None)
        ended.append(ledger.history.get(run.id) or run)
    return ended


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
            if (standing.postponed_until or 0) > now:
                resting.add(standing.chord)
                standings.save(standing._replace(postponed_until=None, postponed_for=None))
    return sorted(resting)
