"""From what a user wrote to a `Schedule`."""

from collections.abc import Callable

from ocarina.runtime.core._wording import did_you_mean, show
from ocarina.runtime.core.bank_days import BankDays
from ocarina.timing.durations import friendly_duration
from ocarina.timing.phrases import ADVERBS, interval, read_phrase
from ocarina.timing.schedule import DAY, Rule, Schedule
from ocarina.timing.walls import walls

MOST_ITEMS = 100
LONGEST_TEXT = 1000

_NICKNAMES = {f"@{adverb}": adverb for adverb in ADVERBS} | {"@midnight": "daily"}
# Dates and weekdays pair up in every possible way within 28 years.
_CALENDAR_CYCLE = 28 * 366 * DAY


def parse_schedule(value: object) -> Schedule:
    """Cron, Quartz or a phrase, or a list of them."""
    if not isinstance(value, list | tuple):
        return _parse(value, _any_form)
    if not 1 <= len(value) <= MOST_ITEMS:
        raise ValueError(
            f"A list of schedules must have 1 to {MOST_ITEMS} items, not {len(value)}. "
            "For many times, use cron's lists and ranges."
        )
    parts = [_parse(item, _any_form) for item in value]
    return Schedule(
        "; ".join(part.text for part in parts),
        tuple(dict.fromkeys(rule for part in parts for rule in part.rules)),
        tuple(dict.fromkeys(seconds for part in parts for seconds in part.intervals)),
    )


def parse_quartz(text: object) -> Schedule:
    """A Quartz expression, where Sunday is 1 even without a `?`."""
    return _parse(text, lambda expression: _cron(expression, always_quartz=True))


def every(seconds: int) -> Schedule:
    """An interval counted from the Unix epoch. Whole days fall at local midnight."""
    try:
        if type(seconds) is not int:
            raise ValueError("an interval must be a whole number of seconds.")
        return interval(seconds)._replace(text=f"every {friendly_duration(seconds)}")
    except ValueError as error:
        raise ValueError(f"Every {show(seconds)} seconds is not a schedule: {error}") from None


def _parse(value: object, read: Callable[[str], Schedule]) -> Schedule:
    try:
        if not isinstance(value, str) or not value.strip():
            raise ValueError("it must be text, such as 'every day at 9am' or '30 9 * * MON'.")
        if len(value) > LONGEST_TEXT:
            raise ValueError(f"it is longer than {LONGEST_TEXT} characters. Split it into a list.")
        return read(value)
    except ValueError as error:
        raise ValueError(f"{show(value)} is not a schedule: {error}") from None


def _any_form(text: str) -> Schedule:
    words = text.lower().split()
    if words[0].startswith("@"):
        return _nickname(" ".join(words))._replace(text=text)
    # Cron's first two fields have no letters, which tells "5 4 * * *" from "5 minutes".
    if any(character.isalpha() for character in "".join(words[:2])) and "*" not in words:
        return read_phrase(text)
    return _cron(text)


def _nickname(name: str) -> Schedule:
    if name == "@reboot":
        raise ValueError("it names no time. Keep it in your crontab: '@reboot ocarina run CHORD'.")
    if name not in _NICKNAMES:
        raise ValueError(f"cron has no such name.{did_you_mean(name, _NICKNAMES)}")
    return read_phrase(_NICKNAMES[name])


def _cron(text: str, *, always_quartz: bool = False) -> Schedule:
    from ocarina.timing.cron import read_cron

    rule = read_cron(text, always_quartz=always_quartz)
    if not _can_fire(rule):
        raise ValueError("it can never fire, as no date fits it. Change its day, month or year.")
    return Schedule(text, (rule,))


def _can_fire(rule: Rule) -> bool:
    first, last = 0, _CALENDAR_CYCLE
    if rule.years:
        first, last = (rule.years[0] - 1970) * 365 * DAY, (rule.years[-1] - 1969) * 366 * DAY
    return next(walls(rule, BankDays(), first, last), None) is not None
