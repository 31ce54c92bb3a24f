"""A chord's rule in words, and why one of its times is not where one would expect it."""

import ast
import warnings
from datetime import date, timedelta

from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.rules import load_rule
from ocarina.runtime.core.now import BankDays, BankYear, Now
from ocarina.timing.describe import describe
from ocarina.timing.moments import Moment, local_datetime, wall_at
from ocarina.timing.schedule import DAY, HOUR, MINUTE
from ocarina.timing.walls import has_wall

_LONGEST_RULE_SHOWN = 120
_ENDINGS = {"success": "succeeds", "failure": "fails", "done": "ends"}


def rule_in_words(chord: Chord) -> str:
    """Such as "every weekday at 17:30, Asia/Tokyo time" or "when now.hour == 9, once a month"."""
    options, ways = chord.options, []
    if chord.schedule:
        parts = [describe(options.schedule)] if options.schedule else []
        if chord.has_should_run:
            parts.append(f"when {_condition(chord) or 'shouldRun says so'}")
        if options.once_per:
            parts.append(f"once a {options.once_per}")
        if options.timezone and "timezone" in chord.declared:
            parts.append(f"{options.timezone} time")
        ways.append(", ".join(parts))
    if options.after:
        parents = (f"{parent.name} {_ENDINGS[parent.on]}" for parent in options.after)
        ways.append(f"after {' and '.join(parents)}")
    return "; also ".join(ways) or "only on request"


class Notes:
    """Says what moved a due time. One of these serves any number of times."""

    def __init__(self, session: Session) -> None:
        self._almanac = session.almanac
        self._without_holidays: dict[str, BankDays] = {}

    def on(self, chord: Chord, moment: Moment) -> str | None:
        """Such as "moved by Christmas Day"; None if nothing moved it."""
        if moment.repeated:
            return "again, as clocks go back"
        if moment.wall != wall_at(moment.at, self._almanac.zone(chord)):
            hour, minute = moment.wall % DAY // HOUR, moment.wall % HOUR // MINUTE
            return f"moved from {hour:02}:{minute:02}, as clocks go forward"
        if not (code := chord.options.calendar):
            return None
        try:
            return self._holiday_note(chord, moment, self._plain_calendar(code))
        except Exception:
            return None  # The rule fails on a path that the real calendar does not take.

    def _holiday_note(self, chord: Chord, moment: Moment, plain: BankDays) -> str | None:
        """A time that would not be due if there were no holidays is the work of the nearest."""
        assert chord.schedule
        local = local_datetime(moment.at, moment.wall, self._almanac.zone(chord))
        is_time = chord.schedule.intervals or has_wall(chord.schedule.rules, plain, moment.wall)
        if is_time and (chord.rule is None or load_rule(chord.rule)(Now(local, plain))):
            return None
        real, day = self._almanac.bank_days(chord), local.date()
        if name := real.holiday_name(day):
            return name
        for near in _days_around(day):
            if (name := real.holiday_name(near)) and plain.is_open(near):
                return f"moved by {name}"
        return None

    def _plain_calendar(self, code: str) -> BankDays:
        def load(year: int) -> BankYear:
            real = self._almanac.bank_year(code, year)
            if isinstance(real, str):
                raise ValueError(real)
            return BankYear(holidays={}, weekend=real["weekend"], working=real["working"])

        return self._without_holidays.setdefault(code, BankDays(load))


def _days_around(day: date) -> list[date]:
    return [day + timedelta(side * distance) for distance in range(1, 32) for side in (1, -1)]


def _condition(chord: Chord) -> str | None:
    """What a `shouldRun` that was read as data returns, if that is one short expression."""
    if chord.rule is None:
        return None
    try:
        with open(chord.path, "rb") as file, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read())
    except (OSError, SyntaxError, ValueError):
        return None  # It has changed since it was discovered.
    for statement in tree.body:
        match statement:
            case (
                ast.FunctionDef(
                    name="shouldRun",
                    body=[ast.Return(ast.expr() as value)]
                    | [ast.Expr(), ast.Return(ast.expr() as value)],
                )
                | ast.Assign(targets=[ast.Name(id="shouldRun")], value=ast.Lambda(body=value))
            ):
                text = ast.unparse(value)
                text = "now.isHourly()" if text == "True" else text
                return text if len(text) <= _LONGEST_RULE_SHOWN else None
    return None
