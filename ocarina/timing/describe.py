"""A schedule in words. They come from what was understood, not from what was written."""

from calendar import month_name
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, product

from ocarina.runtime.core.now import DAY_NAMES
from ocarina.timing.schedule import (
    EVERY_DAY,
    EVERY_HOUR,
    EVERY_MONTH,
    EVERY_WEEKDAY,
    HOUR,
    MINUTE,
    DayKind,
    Rule,
    Schedule,
)

_MOST_LISTED_TIMES = 6


def describe(schedule: Schedule) -> str:
    """Such as "every weekday at 17:30"."""
    times_by_days: dict[str, list[str]] = {}
    others = []
    for rule in schedule.rules:
        days = _days(rule)
        if len(rule.hours) * len(rule.minutes) * len(rule.seconds) <= _MOST_LISTED_TIMES:
            times_by_days.setdefault(days, []).extend(_clock_times(rule))
        else:
            others.append(_often(rule) + ("" if days == "every day" else f", {days}"))
    fixed = [f"{days} at {_join(sorted(set(times)))}" for days, times in times_by_days.items()]
    return "; ".join([*fixed, *others, *map(_interval, schedule.intervals)])


def _interval(seconds: int) -> str:
    units = (("hour", HOUR), ("minute", MINUTE), ("second", 1))
    return next(_each(seconds // size, unit) for unit, size in units if seconds % size == 0)


def _each(count: int, unit: str) -> str:
    return f"every {unit}" if count == 1 else f"every {count} {unit}s"


def _clock_times(rule: Rule) -> list[str]:
    return [
        f"{hour:02}:{minute:02}" + (f":{second:02}" if second else "")
        for hour, minute, second in product(rule.hours, rule.minutes, rule.seconds)
    ]


def _often(rule: Rule) -> str:
    """Too many times of day to list: "every 15 minutes during hours 9 to 17"."""
    words = []
    if rule.seconds != b"\0":
        words.append(_every(rule.seconds, "second", 60) or f"at {_counted(rule.seconds, 'second')}")
    often = _every(rule.minutes, "minute", 60)
    if not words and not often:
        past = "" if rule.minutes == b"\0" else f" at {_counted(rule.minutes, 'minute')}"
        if hourly := _every(rule.hours, "hour", 24):
            return hourly + past
        words.append(f"every hour{past}")
    elif not words:
        words.append(often)
    elif often != "every minute" or words[0].startswith("at"):
        words.append(f"of {often if often == 'every minute' else _counted(rule.minutes, 'minute')}")
    if rule.hours != EVERY_HOUR:
        words.append(f"during {_counted(rule.hours, 'hour')}")
    return " ".join(words)


def _every(numbers: bytes, unit: str, size: int) -> str:
    """Such as "every 15 minutes", if the gaps are all the same, round the clock. Else empty."""
    step = size // len(numbers)
    if len(numbers) == 1 or size % step or numbers != bytes(range(0, size, step)):
        return ""
    return _each(step, unit)


def _counted(numbers: Sequence[int], unit: str) -> str:
    return f"{unit}{'s' if len(numbers) > 1 else ''} {_join(_runs(numbers))}"


def _days(rule: Rule) -> str:
    dates = _dates(rule)
    weekdays = _weekdays(rule)
    if not dates and not weekdays:
        words = "every day"
    elif not dates or not weekdays:
        words = "every day" if rule.either_day else dates or weekdays
    elif rule.either_day:
        words = f"{dates} and {weekdays}"
    elif rule.special_days and rule.special_days[0][0] == "every weeks":
        words = f"{dates} on {weekdays.removeprefix('every ')}"
    else:
        words = f"{weekdays} that falls {dates}"
    if rule.months != EVERY_MONTH:
        months = _join(_runs(rule.months, month_name.__getitem__))
        monthly = words.endswith("of the month") and not rule.either_day
        words = words.removesuffix("the month") + months if monthly else f"{words} in {months}"
    return f"{words} in {_join(_runs(rule.years))}" if rule.years else words


def _dates(rule: Rule) -> str:
    if rule.days == EVERY_DAY:
        return ""
    special = [_special(kind, number) for kind, number in rule.special_days]
    if special and special[0].startswith("every"):
        return special[0]
    return f"on the {_join([*_runs(rule.days, _ordinal), *special])} of the month"


def _special(kind: DayKind, number: int) -> str:
    from_end = f"{_ordinal(number + 1)} last day" if number else "last day"
    return {
        "before last": from_end,
        "weekday near": f"weekday nearest the {_ordinal(number)}",
        "weekday near last": f"weekday nearest the {from_end}" if number else "last weekday",
        "bank day": "every bank day",
        "nth bank day": f"{_ordinal(number)} bank day",
        "every days": f"every {number} days",
        "every weeks": f"every {number} weeks",
        "every months": f"every {number} months on the 1st",
    }[kind]


def _weekdays(rule: Rule) -> str:
    if rule.weekdays == EVERY_WEEKDAY:
        return ""
    words = []
    if rule.weekdays == EVERY_WEEKDAY[:5]:
        words.append("every weekday")
    elif rule.weekdays:
        words.append(f"every {_join(_runs(rule.weekdays, lambda day: DAY_NAMES[day - 1]))}")
    if nth := [f"{_ordinal(n)} {DAY_NAMES[day - 1]}" for day, n in rule.nth_weekdays]:
        words.append(f"on the {_join(nth)} of the month")
    return " and ".join(words)


def _ordinal(number: int) -> str:
    if number == -1:
        return "last"
    suffix = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _runs(numbers: Iterable[int], name: Callable[[int], str] = str) -> list[str]:
    """1, 2, 3, 7 gives "1 to 3" and "7"."""
    words = []
    for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        names = [name(number) for _, number in run]
        words += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return words


def _join(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
