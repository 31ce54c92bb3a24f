"""Cron and Quartz expressions. Errors here are clauses that `parse.py` completes.

cronsim reads Debian's fields. Quartz adds wrapping ranges, years, W and its own weekday numbers.
"""

import re
from collections.abc import Callable
from typing import Literal

from cronsim.cronsim import CronSim, CronSimError, Field

from ocarina.runtime.core._wording import show
from ocarina.timing.schedule import Rule, SpecialDay

# "seconds" is Quartz's syntax with cron's weekday numbers.
Dialect = Literal["debian", "seconds", "quartz"]

_FIELDS = {
    Field.SECOND: ("second", range(60)),
    Field.MINUTE: ("minute", range(60)),
    Field.HOUR: ("hour", range(24)),
    Field.DAY: ("day of the month", range(1, 32)),
    Field.MONTH: ("month", range(1, 13)),
    Field.DOW: ("weekday", range(8)),
}
_QUARTZ_WEEKDAYS = range(1, 8)
_YEARS = range(1970, 2100)
_RANGE = re.compile(r"(?:\*|(?=/)|(\w+)(?:-(\w+))?)(?:/(\d+))?", re.ASCII)


def read_cron(text: str, *, always_quartz: bool = False) -> Rule:
    fields = text.upper().split()
    if always_quartz and len(fields) not in (6, 7):
        raise ValueError(f"Quartz has 6 or 7 fields, seconds first, not {len(fields)}.")
    if len(fields) not in (5, 6, 7):
        raise ValueError(
            f"cron has 5 fields and Quartz 6 or 7, not {len(fields)}. "
            "'30 9 * * MON' is 09:30 on Mondays."
        )
    if len(fields) == 5:
        if "?" in fields:
            raise ValueError("'?' belongs to Quartz's 6 or 7 fields. With 5 fields, write '*'.")
        return _rule(["0", *fields], "debian")
    is_quartz = always_quartz or len(fields) == 7 or "?" in fields
    return _rule(fields, "quartz" if is_quartz else "seconds")


def _rule(fields: list[str], dialect: Dialect) -> Rule:
    second, minute, hour, day, month, weekday, year = [*fields, "*"][:7]
    if dialect == "quartz":
        if day == weekday == "?" or not {day, weekday} & {"?", "*"}:
            raise ValueError(
                "Quartz takes a day of the month or a weekday. Write '?' for exactly one of them."
            )
        day, weekday = ("*" if field == "?" else field for field in (day, weekday))
    days, special_days = _days(day, dialect)
    weekdays, nth_weekdays = _weekdays(weekday, dialect)
    return Rule(
        seconds=_field(second, Field.SECOND, dialect),
        minutes=_field(minute, Field.MINUTE, dialect),
        hours=_field(hour, Field.HOUR, dialect),
        days=days,
        special_days=special_days,
        weekdays=weekdays,
        nth_weekdays=nth_weekdays,
        # Debian looks only at the first character, so `*/2` with a weekday needs both.
        either_day=not day.startswith("*") and not weekday.startswith("*"),
        months=_field(month, Field.MONTH, dialect),
        years=() if year == "*" else _years(year),
    )


def _field(text: str, field: Field, dialect: Dialect) -> bytes:
    return bytes(sorted({n for term in text.split(",") for n in _term(term, field, dialect)}))


def _days(text: str, dialect: Dialect) -> tuple[bytes, tuple[SpecialDay, ...]]:
    days: set[int] = set()
    special: set[SpecialDay] = set()
    for term in text.split(","):
        if last := re.fullmatch(r"L(?:-([012]?[0-9]|30))?(W?)", term):
            special.add(("weekday near last" if last[2] else "before last", int(last[1] or 0)))
        elif re.fullmatch(r"[0-9]+W", term):
            special.update(("weekday near", day) for day in _term(term[:-1], Field.DAY, dialect))
        else:
            days.update(_term(term, Field.DAY, dialect))
    return bytes(sorted(days)), tuple(sorted(special))


def _weekdays(text: str, dialect: Dialect) -> tuple[bytes, tuple[tuple[int, int], ...]]:
    def iso_weekdays(term: str) -> set[int]:
        shift = 1 if dialect == "quartz" else 0
        return {(number - shift) % 7 or 7 for number in _term(term, Field.DOW, dialect)}

    weekdays: set[int] = set()
    nth_weekdays: set[tuple[int, int]] = set()
    for term in text.split(","):
        if term == "L" and dialect != "debian":
            weekdays |= iso_weekdays("SAT")
        elif nth := re.fullmatch(r"([0-9]|[A-Z]{3})(?:L|#([1-5]))", term):
            nth_weekdays |= {(weekday, int(nth[2] or -1)) for weekday in iso_weekdays(nth[1])}
        else:
            weekdays |= iso_weekdays(term)
    return bytes(sorted(weekdays)), tuple(sorted(nth_weekdays))


def _years(text: str) -> tuple[int, ...]:
    years: set[int] = set()
    for term in text.split(","):
        try:
            years.update(_expand(term, _YEARS, int))
        except ValueError:
            raise _bad_term(term, "year", _YEARS) from None
    return tuple(sorted(years))


def _term(term: str, field: Field, dialect: Dialect) -> list[int]:
    """The numbers of one item in a list, as the dialect numbers them."""
    name, allowed = _FIELDS[field]
    if dialect == "quartz" and re.fullmatch(r"[A-Z]{3}(-[A-Z]{3})?/\d+", term):
        raise ValueError(f"Quartz ignores a step after a name, as in {show(term)}. Use numbers.")
    read: Callable[[str], int] = field.int
    if field is Field.DOW and dialect == "quartz":
        allowed, read = _QUARTZ_WEEKDAYS, _quartz_weekday
    try:
        if dialect == "debian":
            return _debian_term(term, field)
        return _expand(term, allowed, read, cycle=7 if field is Field.DOW else len(allowed))
    except (CronSimError, ValueError):
        raise _bad_term(term, name, allowed, wraps=dialect != "debian") from None


def _quartz_weekday(text: str) -> int:
    return Field.DOW.int(text) + text.isalpha()


def _debian_term(term: str, field: Field) -> list[int]:
    if field is Field.DOW:
        # A range can only end on Sunday as 7.
        term = re.sub(r"^(?!0|SUN)(\w+)-(?:0|SUN)\b", r"\1-7", term)
    items = field.parse(term)
    numbers = [item for item in items if isinstance(item, int) and item > CronSim.LAST]
    if len(numbers) < len(items):
        raise ValueError(term)
    return numbers


def _expand(term: str, allowed: range, read: Callable[[str], int], cycle: int = 0) -> list[int]:
    """A value or range with an optional step. A range may wrap: 22-2."""
    parts = _RANGE.fullmatch(term)
    if not parts:
        raise ValueError(term)
    first = read(parts[1]) if parts[1] else allowed[0]
    last = read(parts[2]) if parts[2] else first if parts[1] and not parts[3] else allowed[-1]
    step = int(parts[3] or 1)
    if first not in allowed or last not in allowed or not 1 <= step <= len(allowed):
        raise ValueError(term)
    if first <= last:
        return list(range(first, last + 1, step))
    if not cycle:
        raise ValueError(term)
    return [(n - allowed[0]) % cycle + allowed[0] for n in range(first, last + cycle + 1, step)]


def _bad_term(term: str, name: str, allowed: range, *, wraps: bool = False) -> ValueError:
    return ValueError(
        f"the {name} cannot be {show(term)}. Use numbers from {allowed[0]} to {allowed[-1]}, "
        f"'*', lists, {'ranges' if wraps else 'rising ranges'}, and steps that fit the field."
    )
