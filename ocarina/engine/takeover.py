"""Picking up what other ticks have left: vanished runs, waiting rows and stray folders."""

import os
from contextlib import suppress

from ocarina.engine.presence import is_alive
from ocarina.engine.session import Session
from ocarina.engine.troubles import note_trouble
from ocarina.model.files import UNFINISHED
from ocarina.model.run import Run
from ocarina.timing.schedule import DAY, HOUR, MINUTE

_KEPT_WAITING = 6 * HOUR
_READY_SOON = 120


def recover_vanished(session: Session, tick: str | None) -> None:
    """Settles the runs whose tick is dead, and clears away what dead ticks left in `var/runs`."""
    settings = session.settings
    ticks = {name.partition("-")[0] for name in _names_in(session, "runs")}
    ticks.update(run.tick or "" for run in session.ledger.queue.running() if not run.worker)
    if not session.rehearsal and not all(is_alive(settings, its) for its in ticks):
        from ocarina.engine.recovery import recover

        recover(session, tick)


def clear_killed_builds(session: Session) -> None:
    if any(name.endswith(UNFINISHED) for name in _names_in(session, "envs")):
        from ocarina.environments.upkeep import remove_half_built

        remove_half_built(session.settings)


def take_over_waiting(session: Session, tick: str, now: int) -> None:
    """Takes the rows that no live tick holds, or that one has held for too long."""
    queue = session.ledger.queue
    offered = {run.id for run, _ in queue.offers()} if queue.has_offers() else ()
    for run in queue.waiting():
        is_held = is_alive(session.settings, run.tick)
        waited = now - max(run.queued, run.not_before)
        if run.tick == tick or run.id in offered or (is_held and waited < _KEPT_WAITING):
            continue
        chord = session.chords.get(run.chord)
        if waited > DAY and (chord is None or (_can_go_stale(run) and not chord.options.catch_up)):
            cause = "no tick came for a day" if chord else "the chord is gone"
            queue.pass_over(run, "missed", f"It was queued, but {cause}.", now)
            if chord:
                note_trouble(session, chord, run.id)
        elif chord and (waited >= -_READY_SOON or run.queued > now + MINUTE):
            queue.hand_to(run, tick)
        elif run.tick:
            queue.hand_to(run, None)


def _names_in(session: Session, folder: str) -> list[str]:
    with suppress(OSError):
        return os.listdir(os.path.join(session.settings.var, folder))
    return []


def _can_go_stale(run: Run) -> bool:
    return run.origin == "schedule" and run.attempt == 1
