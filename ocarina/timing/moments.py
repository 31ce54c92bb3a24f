"""A schedule's times in a zone, and the one rule for clock changes.

An instant (`at`) is whole Unix seconds. A wall is local time as seconds since 1970-01-01 00:00.
"""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from ocarina.runtime.core.bank_days import BankDays
from ocarina.timing.schedule import DAY, HOUR, Rule, Schedule
from ocarina.timing.walls import has_wall, walls

# No zone has set its clocks back by more than a day.
_LOOK_BACK = 2 * DAY
# A long window is searched a piece at a time, so that its first few times are cheap.
_PIECE = 366 * DAY
_SECOND = timedelta(seconds=1)


class Mark(NamedTuple):
    """How far a chord is decided."""

    at: int  # up to and including this instant
    wall: int  # the highest local time so far, which stands still while clocks repeat


class Moment(NamedTuple):
    """One time of a schedule."""

    at: int
    wall: int
    repeated: bool = False  # the clock has shown this local time before


class _Stretch(NamedTuple):
    """Local times that the clock passes in the same way."""

    kind: Literal["new", "repeated", "skipped"]
    first: int
    last: int
    offset: int


def wall_at(at: int, zone: tzinfo) -> int:
    return at + _offset(at, zone)


def mark_at(at: int, zone: tzinfo) -> Mark:
    """The mark of a chord that has been in this zone all along."""
    earlier = at - _LOOK_BACK
    return advance(Mark(earlier, wall_at(earlier, zone)), at, zone)


@lru_cache(maxsize=256)
def advance(mark: Mark, until: int, zone: tzinfo) -> Mark:
    """The mark once all up to `until` is decided. It never moves back."""
    if until <= mark.at:
        return mark
    spans = _spans(max(mark.at + 1, until - _LOOK_BACK), until, zone)
    return Mark(until, max(mark.wall, *(last + offset for _, last, offset in spans)))


def top_of_hour(at: int, zone: tzinfo) -> int:
    """The instant at which the current local hour began."""
    wall = wall_at(at, zone)
    top = at - wall % HOUR
    change = _spans(top, at, zone)[-1][0]
    if change > top and wall_at(change - 1, zone) // HOUR == wall // HOUR:
        return top_of_hour(change - 1, zone)
    return change


def local_datetime(at: int, wall: int, zone: tzinfo) -> datetime:
    """An aware datetime that shows `wall`, even if the clock skipped it."""
    local = datetime.fromtimestamp(at, zone)
    skipped = at + _offset_of(local) - wall
    return local - timedelta(seconds=skipped) if skipped else local


def moments(
    schedule: Schedule,
    zone: tzinfo,
    bank_days: BankDays,
    since: Mark,
    until: int,
    *,
    newest_first: bool = False,
) -> Iterator[Moment]:
    """The schedule's times after `since`, up to and including `until`, by (at, wall).

    A skipped local time falls at the jump. A repeated one comes again only if the schedule
    also has the times an hour before and after it.
    """
    step = -1 if newest_first else 1
    rules = schedule.rules
    if len(rules) == 1 and not schedule.intervals:
        return _of_rule(rules[0], rules, zone, bank_days, since, until, step)

    from heapq import merge

    merged = merge(
        *(_of_rule(rule, rules, zone, bank_days, since, until, step) for rule in rules),
        *(_of_interval(seconds, zone, since.at, until, step) for seconds in schedule.intervals),
        reverse=newest_first,
    )
    return (min(same) for _, same in groupby(merged, key=lambda moment: moment[:2]))


def _of_interval(seconds: int, zone: tzinfo, since: int, until: int, step: int) -> Iterator[Moment]:
    for at in range(since - since % seconds + seconds, until + 1, seconds)[::step]:
        yield Moment(at, wall_at(at, zone))


def _of_rule(
    rule: Rule,
    all_rules: tuple[Rule, ...],
    zone: tzinfo,
    bank_days: BankDays,
    since: Mark,
    until: int,
    step: int,
) -> Iterator[Moment]:
    for start in range(since.at, until, _PIECE)[::step]:
        stretches = _stretches(since, start, min(start + _PIECE, until), zone)
        for kind, first, last, offset in stretches[::step]:
            for wall in walls(rule, bank_days, first, last, step):
                if kind == "new":
                    yield Moment(wall - offset, wall)
                elif kind == "skipped":
                    yield Moment(last + 1 - offset, wall)
                elif all(has_wall(all_rules, bank_days, wall + side) for side in (-HOUR, HOUR)):
                    yield Moment(wall - offset, wall, repeated=True)


@lru_cache(maxsize=256)  # A tick asks the same for every chord.
def _stretches(since: Mark, start: int, until: int, zone: tzinfo) -> tuple[_Stretch, ...]:
    """The local times that pass after instant `start`, up to and including `until`."""
    highest = advance(since, start, zone).wall
    stretches = []
    for first_at, last_at, offset in _spans(start + 1, until, zone):
        first, last = first_at + offset, last_at + offset
        stretches += [
            _Stretch("skipped", highest + 1, first - 1, offset),
            _Stretch("repeated", first, min(highest, last), offset),
            _Stretch("new", max(highest + 1, first), last, offset),
        ]
        highest = max(highest, last)
    return tuple(stretch for stretch in stretches if stretch.first <= stretch.last)


def _spans(first: int, last: int, zone: tzinfo) -> list[tuple[int, int, int]]:
    """Instants from `first` to `last`, cut at each clock change: (first, last, offset).

    `zoneinfo` does not list its changes. No zone has two in a day, so one probe a day finds all.
    """
    spans = []
    offset = _offset(first, zone)
    known = first
    while known < last:
        probe = min(known + DAY, last)
        if _offset(probe, zone) != offset:
            probe = _first_change(range(known, probe + 1), offset, zone)
            spans.append((first, probe - 1, offset))
            first, offset = probe, _offset(probe, zone)
        known = probe
    return [*spans, (first, last, offset)]


def _first_change(instants: range, offset: int, zone: tzinfo) -> int:
    return instants[bisect_left(instants, True, key=lambda at: _offset(at, zone) != offset)]


def _offset(at: int, zone: tzinfo) -> int:
    return _offset_of(datetime.fromtimestamp(at, zone))


def _offset_of(local: datetime) -> int:
    return (local.utcoffset() or timedelta()) // _SECOND
