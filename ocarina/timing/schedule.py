"""A schedule, compiled to plain data that is cheap to cache and to search."""

from typing import Literal, NamedTuple

MINUTE = 60
HOUR = 3600
DAY = 86400
CLOCK_SLACK = 60
"""A clock that is set back by less than this is simply waited for."""

EVERY_HOUR = bytes(range(24))
EVERY_DAY = bytes(range(1, 32))
EVERY_MONTH = bytes(range(1, 13))
EVERY_WEEKDAY = bytes(range(1, 8))

# What the number beside each kind means is in `days.py`.
DayKind = Literal[
    "before last",
    "weekday near",
    "weekday near last",
    "bank day",
    "nth bank day",
    "every days",
    "every weeks",
    "every months",
]
SpecialDay = tuple[DayKind, int]


class Rule(NamedTuple):
    """A set of local times. Each `bytes` holds its numbers in rising order.

    The default is every midnight.
    """

    seconds: bytes = b"\0"
    minutes: bytes = b"\0"
    hours: bytes = b"\0"
    days: bytes = EVERY_DAY
    special_days: tuple[SpecialDay, ...] = ()  # in addition to `days`
    weekdays: bytes = EVERY_WEEKDAY  # Monday is 1
    nth_weekdays: tuple[tuple[int, int], ...] = ()  # (weekday, n) in addition; -1 is the last
    either_day: bool = False  # the day of the month or the weekday is enough
    months: bytes = EVERY_MONTH
    years: tuple[int, ...] = ()  # none means any


class Schedule(NamedTuple):
    """All the times of its rules and intervals."""

    text: str
    rules: tuple[Rule, ...] = ()
    intervals: tuple[int, ...] = ()  # seconds, counted from the Unix epoch


HOURLY = Schedule("every hour", (Rule(hours=EVERY_HOUR),))
