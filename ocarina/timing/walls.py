"""A rule's local times, with no regard to zones. A wall is local seconds since 1970."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date

from ocarina.runtime.core.bank_days import BankDays, days_in_month
from ocarina.timing.days import EPOCH_ORDINAL, has_day, has_month
from ocarina.timing.schedule import DAY, HOUR, MINUTE, Rule


def walls(rule: Rule, bank_days: BankDays, first: int, last: int, step: int = 1) -> Iterator[int]:
    """The rule's times from `first` to `last` inclusive. A step of -1 gives the newest first."""
    first_day, last_day = first // DAY, last // DAY
    number = first_day if step > 0 else last_day
    while first_day <= number <= last_day:
        midnight = number * DAY
        # Hours come first: they are the cheapest test, and need no calendar.
        if hours := _within(rule.hours, HOUR, first - midnight, last - midnight):
            day = date.fromordinal(number + EPOCH_ORDINAL)
            if not has_month(rule, day):
                number += days_in_month(day.year, day.month) - day.day if step > 0 else 1 - day.day
            elif has_day(rule, day, bank_days):
                for hour in hours[::step]:
                    yield from _in_hour(rule, midnight + hour * HOUR, first, last, step)
        number += step


def has_wall(rules: tuple[Rule, ...], bank_days: BankDays, wall: int) -> bool:
    return any(wall in walls(rule, bank_days, wall, wall) for rule in rules)


def _in_hour(rule: Rule, top: int, first: int, last: int, step: int) -> Iterator[int]:
    for minute in _within(rule.minutes, MINUTE, first - top, last - top)[::step]:
        start = top + minute * MINUTE
        for second in rule.seconds[::step]:
            if first <= start + second <= last:
                yield start + second


def _within(numbers: bytes, unit: int, first: int, last: int) -> bytes:
    """The hours or minutes that touch a stretch of seconds."""
    return numbers[bisect_left(numbers, first // unit) : bisect_right(numbers, last // unit)]
