"""Which of a chord's times are due, and what becomes of each. Pure: time is an argument."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Literal, NamedTuple

from ocarina.model.options import Options
from ocarina.timing.moments import Moment
from ocarina.timing.schedule import DAY, HOUR

FRESH_FOR = 65 * 60
LOOK_BACK = 31 * DAY
MOST_CAUGHT_UP = 100

Answer = Callable[[Moment], object]
"""A chord's `shouldRun`."""


class Entry(NamedTuple):
    """One row to be, which stands for one or more due times."""

    fate: Literal["schedule", "catch-up", "missed"]
    moments: Sequence[Moment]
    """Oldest first. A run is for the last."""


def neighbours(moment: Moment) -> tuple[Moment, ...]:
    """The other times that `shouldRun` must be true for, if this one is to be due."""
    if not moment.repeated:
        return ()
    return tuple(Moment(moment.at + side, moment.wall + side) for side in (-HOUR, HOUR))


def due_among(moments: Iterable[Moment], should_run: Answer) -> Iterator[Moment]:
    """Those that are due. Several that fall at one jump of the clock are one, the newest."""
    held = None
    for moment in moments:
        if held and held.at != moment.at:
            yield held
            held = None
        if should_run(moment) and (not moment.repeated or all(map(should_run, neighbours(moment)))):
            held = moment
    if held:
        yield held


def period(wall: int, once_per: str) -> object:
    """Equal for all local times in one day, week (from Monday) or month."""
    day = date(1970, 1, 1) + timedelta(wall // DAY)
    if once_per == "day":
        return day
    return day.isocalendar()[:2] if once_per == "week" else (day.year, day.month)


def first_chances(
    due: Iterable[Moment], once_per: str | None, last_wall: int | None
) -> Iterator[Moment]:
    """What `oncePer` leaves of the due times, for a chord whose last run was at `last_wall`."""
    if not once_per:
        yield from due
        return
    spent = None if last_wall is None else period(last_wall, once_per)
    for moment in due:
        if period(moment.wall, once_per) != spent:
            spent = period(moment.wall, once_per)
            yield moment


def plan(due: Sequence[Moment], now: int, options: Options, last_wall: int | None) -> list[Entry]:
    """Sorts every due time into a run or a missed stretch, oldest first."""
    fresh = [moment for moment in due if now - moment.at <= FRESH_FOR]
    stale = list(due[: len(due) - len(fresh)])
    if once_per := options.once_per:
        if last_wall is not None:
            spent = period(last_wall, once_per)
            fresh = [moment for moment in fresh if period(moment.wall, once_per) != spent]
        # A period is not missed while it still has a chance.
        served = {period(moment.wall, once_per) for moment in fresh}
        stale = [
            moment
            for moment in first_chances(stale, once_per, last_wall)
            if period(moment.wall, once_per) not in served
        ]
    if options.catch_up == "all":
        each = [*stale, *first_chances(fresh, once_per, None)]
        entries = [Entry("missed", each[:-MOST_CAUGHT_UP])]
        entries += (Entry("catch-up", [moment]) for moment in each[-MOST_CAUGHT_UP:])
    else:
        entries = [Entry("catch-up" if options.catch_up else "missed", stale)]
        entries.append(Entry("schedule", fresh))
    return [entry for entry in entries if entry.moments]
