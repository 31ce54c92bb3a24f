"""A `Now` for any time, and a chord's due times from the code that ticks decide with."""

from collections.abc import Mapping
from datetime import datetime

from ocarina.engine.forecast import forecast
from ocarina.model.errors import OcarinaError
from ocarina.runtime.core.now import Now
from ocarina.testing._stage import BrokenChord, File, Time, empty_stage, instant, stage
from ocarina.timing.moments import local_datetime, wall_at
from ocarina.timing.times import iso


def now_at(
    at: Time | None = None, *, timezone: str | None = None, calendar: str | None = None
) -> Now:
    """What `shouldRun` is given at that time; by default the clock's, which may be frozen."""
    session, chord = empty_stage(timezone, calendar)
    almanac = session.almanac
    # A datetime that has a zone keeps it, so that its hour is the one that was written.
    own_zone = at.tzinfo if isinstance(at, datetime) and not timezone else None
    zone = own_zone or almanac.zone(chord)
    seconds = instant(at, zone)
    local = local_datetime(seconds, wall_at(seconds, zone), zone)
    if calendar and isinstance(problem := almanac.bank_year(calendar, local.year), str):
        raise ValueError(problem)
    return Now(local, almanac.bank_days(chord))


def due_times(
    file: File,
    start: Time | None,
    until: Time,
    *,
    variables: Mapping[str, str] | None = None,
    name: str | None = None,
) -> list[datetime]:
    """When the chord runs from `start`, inclusive, to `until`, exclusive, in its own zone."""
    session, chord = stage(file, name, variables)
    zone = session.almanac.zone(chord)
    (found,) = forecast(session, [chord], instant(start, zone), instant(until, zone))
    if found.fault:
        raise BrokenChord(found.fault)
    if found.gave_up_at:
        raise OcarinaError(
            f"There are too many times to ask about after {iso(found.gave_up_at, zone)}. "
            "Give a shorter range."
        )
    return [local_datetime(moment.at, wall_at(moment.at, zone), zone) for moment in found.moments]
