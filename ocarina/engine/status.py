"""How each chord is doing."""

import os
import time
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from ocarina.engine.forecast import Forecast, forecast, is_imported
from ocarina.engine.postponing import is_postponed
from ocarina.engine.presence import is_alive
from ocarina.engine.session import Session
from ocarina.ledger.pauses import FOREVER
from ocarina.ledger.standings import Standing
from ocarina.model.chord import Chord
from ocarina.model.run import Run
from ocarina.timing.times import iso

State = Literal["ok", "failing", "broken", "running", "paused", "postponed", "new"]

STRIP_LENGTH = 10


class Status(NamedTuple):
    chord: Chord
    state: State
    recent: list[Run]
    """Its latest rows, oldest first."""
    last: Run | None
    """The latest attempt that started."""
    next: int | None
    """When it is next due, or is to be retried."""
    forecast: Forecast
    """If there is no `next` but a `gave_up_at`, that is only because none was found in time."""
    usual_duration: float | None
    cause: str | None
    """Why it is broken, failing or postponed."""
    until: float | None
    """When its pause or postponing ends, if it ever does."""


def statuses(
    session: Session, chords: Iterable[Chord] | None = None, strip: int = STRIP_LENGTH
) -> list[Status]:
    """Of those chords, or all. It builds no environment and waits for no slow import."""
    now, ledger = time.time(), session.ledger
    chords = session.chords.values() if chords is None else chords
    pauses = session.pauses()
    retries = {run.chord: int(run.not_before) for run in ledger.queue.waiting() if run.attempt > 1}
    running = {run.chord: run for run in ledger.queue.running()}
    found = []
    for coming in forecast(session, chords, int(now) + 1, count=1, quick=True):
        chord, name = coming.chord, coming.chord.name
        standing = ledger.standings.get(name)
        last = running.get(name) or ledger.history.last_started(name)
        paused_until = pauses.until(name)
        fault = coming.fault or _fault_at_last_tick(session, chord, standing)
        state, cause = _state(session, standing, last, fault, paused_until > now)
        ends = {"paused": paused_until, "postponed": standing.postponed_until}.get(state)
        times = [moment.at for moment in coming.moments]
        if name in retries and state != "paused":
            times.append(retries[name])
        found.append(
            Status(
                chord=chord,
                state=state,
                recent=ledger.history.recent(name, strip)[::-1],
                last=last,
                next=min(times, default=None),
                forecast=coming,
                usual_duration=ledger.history.usual_duration(name),
                cause=cause,
                until=None if ends == FOREVER else ends,
            )
        )
    return found


def status_json(session: Session, status: Status) -> dict[str, Any]:
    zone, last, usual = session.almanac.home_zone, status.last, status.usual_duration
    return {
        "chord": status.chord.name,
        "state": status.state,
        "last": last and last.started and iso(last.started, zone),
        "next": status.next and iso(status.next, zone),
        "recent": [run.outcome for run in status.recent],
        "usual_duration_ms": None if usual is None else round(usual * 1000),
        "uncertain": status.forecast.uncertain,
        "cause": status.cause,
        "until": status.until and iso(status.until, zone),
    }


def _state(
    session: Session, standing: Standing, last: Run | None, fault: str | None, is_paused: bool
) -> tuple[State, str | None]:
    has_vanished = False
    if last and last.outcome == "running":
        if last.worker or is_alive(session.settings, last.tick):
            return "running", None
        has_vanished = True
    if is_paused:
        return "paused", None
    if fault:
        return "broken", fault
    if last is None:
        return "new", None
    if has_vanished:
        return "failing", f"Run {last.id} was interrupted. The next tick will record that."
    cause = last.error_message or last.error_kind
    if is_postponed(standing, time.time()):
        return "postponed", cause
    return ("ok", None) if last.outcome == "success" else ("failing", cause)


def _fault_at_last_tick(session: Session, chord: Chord, standing: Standing) -> str | None:
    """One that only an import shows, unless the file has been edited since."""
    if not standing.fault or not is_imported(chord):
        return None
    try:
        is_edited = os.path.getmtime(chord.path) > (session.ledger.meta.last_tick or 0) + 1
    except OSError:
        is_edited = False
    return None if is_edited else standing.fault
