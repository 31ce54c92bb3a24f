"""Where run folders lie, and the request that each one starts with."""

import itertools
import os
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.run import Run
from ocarina.model.settings import Settings
from ocarina.player.folder import RunFolder
from ocarina.timing.moments import Moment

_errand_numbers = itertools.count(1)


def folder_of(settings: Settings, run: Run) -> RunFolder:
    """Named after the tick too, so that a run which is taken over starts in a clean one."""
    return RunFolder(os.path.join(settings.var, "runs", f"{run.tick}-{run.id}"))


def errand_folder(settings: Settings, tick: str) -> RunFolder:
    """For a process that is no run, such as one that asks `shouldRun`."""
    return RunFolder(os.path.join(settings.var, "runs", f"{tick}-errand{next(_errand_numbers)}"))


def request_for(
    session: Session,
    chord: Chord,
    moment: Moment,
    *,
    attempt: int = 1,
    input: Any = None,
    upstream: dict[str, Any] | None = None,
    other_times: Iterable[Moment] = (),
) -> dict[str, Any]:
    """What `core` tells the chord. Raises ChordError if its state cannot be read."""
    zone, calendar = session.almanac.zone(chord), chord.options.calendar
    last_success = session.last_success(chord)
    bank_years = {}
    if calendar:
        ends = (min((moment, *other_times)), max((moment, *other_times)))
        first, last = (datetime.fromtimestamp(end.at, zone).year for end in ends)
        bank_years = {y: session.almanac.bank_year(calendar, y) for y in range(first - 1, last + 2)}
    return {
        "name": chord.name,
        "now": session.almanac.local_text(chord, moment),
        "zone": zone.key,
        "bank_years": bank_years,
        "attempt": attempt,
        "input": chord.options.input if input is None else input,
        "upstream": upstream or {},
        "last_success": last_success and datetime.fromtimestamp(last_success, zone).isoformat(),
        "rehearsal": session.rehearsal,
        "state": session.states.load(chord.name),
        "channels": session.channels,
    }
