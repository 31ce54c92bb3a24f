"""Schedules in English. Errors here are clauses that `parse.py` completes.

Every pattern must match the whole of its text, so that nothing is guessed.
"""

import re

from ocarina.runtime.core._wording import did_you_mean, show
from ocarina.runtime.core.now import DAY_NAMES, WEEKDAYS
from ocarina.timing.durations import LONGEST, parse_duration
from ocarina.timing.schedule import DAY, HOURLY, DayKind, Rule, Schedule

ADVERBS = {
    "hourly": "every hour",
    "daily": "every day",
    "weekly": "every week",
    "monthly": "every month",
    "yearly": "every year",
    "annually": "every year",
}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1}
_ORDINAL = rf"(?:{'|'.join(_ORDINALS)}|[0-9]+(?:st|nd|rd|th))"
_AND = r",? and |, ?"
_MOST_BANK_DAYS = 23
_WORDS = (
    *ADVERBS,
    *_ORDINALS,
    *(name.lower() for name in DAY_NAMES),
    *("every", "each", "other", "on", "the", "of", "and", "to", "bank", "weekday", "weekend"),
    *("minute", "hour", "day", "week", "month", "year"),
)


def read_phrase(text: str) -> Schedule:
    days, at, times = " ".join(text.lower().split()).replace(", at ", " at ").partition(" at ")
    days = re.sub(r"\beach\b", "every", ADVERBS.get(days, days))
    days = re.sub(r"^(?=(bank )?[a-z]+days\b|weekends\b)", "on ", days)
    rule = _named_days(days) or _days_of_month(days)
    schedule = Schedule(text, (rule,)) if rule else _repeating(days)
    if not at:
        return schedule._replace(text=text)
    if schedule.intervals or schedule == HOURLY:
        raise ValueError(
            "'at' needs whole days, as in 'every day at 9:00'. "
            "For a minute of each hour, use cron: '15 * * * *'."
        )
    return Schedule(text, tuple(_at(schedule.rules[0], time) for time in re.split(_AND, times)))


def interval(seconds: int) -> Schedule:
    """Counted from the Unix epoch, with whole days at local midnight. The text is left empty."""
    if not 1 <= seconds <= LONGEST:
        raise ValueError("an interval must be from one second to ten years.")
    days, rest = divmod(seconds, DAY)
    if rest:
        return Schedule("", intervals=(seconds,))
    return Schedule("", (Rule() if days == 1 else _special("every days", days),))


def _special(kind: DayKind, number: int) -> Rule:
    return Rule(days=b"", special_days=((kind, number),))


def _named_days(text: str) -> Rule | None:
    """every bank day; every weekday; every monday and thursday; on mondays to fridays"""
    names = re.fullmatch(r"(?:every week on|weekly on|every|on) (.+)", text)
    if not names:
        return None
    if re.fullmatch(r"bank days?", names[1]):
        return _special("bank day", 0)
    weekdays: set[int] = set()
    for name in re.split(_AND, names[1]):
        name = re.sub(r"^weekdays?$", "mon-fri", re.sub(r"^weekend( day)?s?$", "sat-sun", name))
        ends = [WEEKDAYS.get(end.removesuffix("s")) for end in re.split(r" to | ?- ?", name)]
        first, last = ends[0], ends[-1]
        if len(ends) > 2 or not first or not last:
            return None
        weekdays.update((first + n - 1) % 7 + 1 for n in range((last - first) % 7 + 1))
    return Rule(weekdays=bytes(sorted(weekdays)))


def _days_of_month(text: str) -> Rule | None:
    """last bank day of the month; first monday of every month; every month on the 15th"""
    which = rf"(?:the )?({_ORDINAL})(?: (bank day|[a-z]+))?"
    parts = re.fullmatch(rf"(?:every |on )?{which} of (?:the|every) month", text) or re.fullmatch(
        rf"(?:every month|monthly) on {which}", text
    )
    if not parts:
        return None
    nth, what = _ORDINALS.get(parts[1]) or int(parts[1][:-2]), parts[2] or "day"
    most = {"day": 31, "bank day": _MOST_BANK_DAYS}.get(what, 5)
    if what == "weekday" and abs(nth) == 1:
        return _special("weekday near", 1) if nth == 1 else _special("weekday near last", 0)
    if what not in ("day", "bank day", *WEEKDAYS):
        return None
    if nth == 0 or nth > most:
        raise ValueError(f"no month has a {parts[1]} {what}. Count from 1st to {most}, or 'last'.")
    if what == "bank day":
        return _special("nth bank day", nth)
    if what == "day":
        return Rule(days=bytes([nth])) if nth > 0 else _special("before last", 0)
    return Rule(weekdays=b"", nth_weekdays=((WEEKDAYS[what], nth),))


def _repeating(text: str) -> Schedule:
    """every hour; every 90 minutes; every other week; 10 days; every 1h30m"""
    length = re.sub(r"^every (?=[a-z])", "1 ", re.sub(r"^every other ", "2 ", text))
    length = length.removeprefix("every ")
    if re.fullmatch(r"1 ?(h|hours?)", length):
        return HOURLY
    if long := re.fullmatch(r"([0-9]+) (week|month|year)s?", length):
        return Schedule("", (_weeks_or_months(int(long[1]), long[2]),))
    if not re.search(r"[a-z]", length):
        raise ValueError("it has no unit. Write 'every 5 minutes' or 'every 5 days', for example.")
    try:
        seconds = parse_duration(length)
    except ValueError:
        raise _not_understood(text) from None
    if not seconds.is_integer():
        raise ValueError("an interval must be a whole number of seconds.")
    return interval(int(seconds))


def _weeks_or_months(count: int, unit: str) -> Rule:
    """They start where cron's @weekly, @monthly and @yearly do."""
    if not 1 <= count <= {"week": 520, "month": 120, "year": 10}[unit]:
        raise ValueError(f"an interval must be from one {unit} to ten years.")
    if unit == "week":
        weeks = Rule() if count == 1 else _special("every weeks", count)
        return weeks._replace(weekdays=bytes([WEEKDAYS["sunday"]]))
    months = count * 12 if unit == "year" else count
    if 12 % months:
        return _special("every months", months)
    return Rule(days=bytes([1]), months=bytes(range(1, 13, months)))


def _at(rule: Rule, time: str) -> Rule:
    clock = {"noon": "12:00", "midnight": "0:00"}.get(time, time)
    parts = re.fullmatch(r"([0-9]{1,2})(?::([0-5][0-9])(?::([0-5][0-9]))?)?(?: ?([ap])m)?", clock)
    hour = int(parts[1]) if parts else 0
    # A bare "at 9" could be morning or evening.
    if not parts or not (1 <= hour <= 12 if parts[4] else parts[2] and hour <= 23):
        raise ValueError(f"{show(time)} is not a time of day. Write 9am, 5:30pm or 17:30.")
    if parts[4]:
        hour = hour % 12 + (12 if parts[4] == "p" else 0)
    hours, minutes, seconds = (bytes([int(part or 0)]) for part in (hour, parts[2], parts[3]))
    return rule._replace(hours=hours, minutes=minutes, seconds=seconds)


def _not_understood(text: str) -> ValueError:
    from difflib import get_close_matches

    advice = (
        "Write a phrase such as 'every 90 minutes', 'every weekday at 17:30' or "
        "'last bank day of the month at 16:00', or cron such as '30 9 * * MON'."
    )
    for word in re.findall(r"[a-z]{3,}", text):
        if word.removesuffix("s") not in (*_WORDS, *WEEKDAYS):
            hint = did_you_mean(word, get_close_matches(word, _WORDS, cutoff=0.7))
            return ValueError(f"the word {show(word)} is not understood.{hint} {advice}")
    return ValueError(f"it is not understood in full. {advice}")
