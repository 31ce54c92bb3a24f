"""What the forecast says of a rule: that it raises, is never true, or is true hour after hour."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from ocarina.engine.checks.findings import Finding, Level, from_text, line_of_option
from ocarina.engine.checks.purity import depends_on_time_alone
from ocarina.engine.checks.python_file import Function
from ocarina.engine.checks.survey import Survey
from ocarina.engine.forecast import Forecast, forecast, is_imported
from ocarina.model.chord import Chord
from ocarina.timing.moments import local_datetime
from ocarina.timing.schedule import DAY, HOUR
from ocarina.timing.times import iso

_YEAR = 366 * DAY
_LEAP_CYCLE = 4 * _YEAR
_OF_THE_CALENDAR = {"isBankDay", "isHoliday", "isNthBankDay", "isClosestBankDay"}


def due_times(survey: Survey) -> Iterator[Finding]:
    survey.on_progress("Trying the rules")
    session, now = survey.session, survey.now
    chords = [c for c in survey.sound_chords() if c.schedule and _may_be_asked_often(survey, c)]
    hourly = [chord for chord in chords if not chord.options.schedule]
    found = {its.chord.name: its for its in forecast(session, hourly, now, now + _YEAR)}
    settled = {name for name, its in found.items() if its.moments or its.fault}
    further = forecast(session, [c for c in chords if c.name not in settled], now, count=2)
    for its in (found | {its.chord.name: its for its in further}).values():
        chord, rule = its.chord, _rule(survey, its.chord)
        if its.fault:
            finding = from_text("error", "rule", its.fault, chord.name, chord.path)
            yield finding._replace(line=finding.line or _line_to_blame(rule, its.fault))
        elif not its.moments and (its.gave_up_at or 0) > now + _LEAP_CYCLE:
            yield from _never(survey, its, rule)
        elif rule:
            yield from _hour_after_hour(survey, its, rule)
            if not chord.options.calendar and _attributes(rule) & _OF_THE_CALENDAR:
                message = (
                    "It has no calendar, so banks count as closed on weekends only. "
                    'Name one, as in chord = {"calendar": "SE"}.'
                )
                yield Finding("note", "calendar", message, chord.name, chord.path, rule.lineno)


def _may_be_asked_often(survey: Survey, chord: Chord) -> bool:
    """A `shouldRun` that looks at the world must not be called thousands of times."""
    if not is_imported(chord):
        return True
    file = survey.python(chord.path)
    return bool(file and depends_on_time_alone(file, "shouldRun"))


def _never(survey: Survey, its: Forecast, rule: Function | None) -> Iterator[Finding]:
    chord = its.chord
    if not rule:
        message = "Its schedule has no more times. Correct it, or remove the chord."
        line = line_of_option(chord, "schedule")
        yield Finding("warning", "never", message, chord.name, chord.path, line)
        return
    level: Level = "error"
    used, answers = _attributes(rule), _answers(rule)
    if not answers:
        fix = "It returns nothing: add `return`."
    elif all(isinstance(answer, ast.Constant) for answer in answers) and not used:
        level, fix = "warning", "To run it only on request, write chord = {} instead."
    elif "minute" in used and not chord.options.schedule:
        fix = "It is asked at the top of each hour, so now.minute is 0. Give it a `schedule`."
    elif "isHoliday" in used and not chord.options.calendar:
        fix = 'Without a calendar no day is a holiday. Name one, as in chord = {"calendar": "SE"}.'
    elif used & {"year", "date", "datetime"}:
        level, fix = "warning", "If its time has passed, remove the chord."
    elif used & {"isDaily", "isWeekly", "isMonthly"}:
        fix = "isDaily(), isWeekly() and isMonthly() hold at hour 23 only."
    elif chord.options.schedule:
        fix = "It is asked only at the times of its schedule. Make the two agree."
    else:
        fix = "Look for conditions that exclude each other. Hours are 0 to 23, weekdays 1 to 7."
    until = iso(its.gave_up_at or 0, survey.session.almanac.home_zone)[:4]
    message = f"shouldRun is never true from now until {until}, so it never runs. {fix}"
    yield Finding(level, "never", message, chord.name, chord.path, rule.lineno)


def _hour_after_hour(survey: Survey, its: Forecast, rule: Function) -> Iterator[Finding]:
    chord = its.chord
    if chord.options.schedule or chord.options.once_per or "isHourly" in _attributes(rule):
        return
    if len(its.moments) >= _YEAR // HOUR - 1:
        return  # Always true, which is isHourly() by another name.
    # By local time, since a time that the clocks skip may fall an hour before the next.
    first = next((a for a, b in pairwise(its.moments) if b.wall - a.wall == HOUR), None)
    if first:
        day = local_datetime(first.at, first.wall, survey.session.almanac.zone(chord))
        count = sum(moment.wall // DAY == first.wall // DAY for moment in its.moments)
        runs = f"{count} times on {day:%Y-%m-%d}" if count > 1 else f"twice around {day:%Y-%m-%d}"
        message = (
            f"shouldRun is true in consecutive hours, so it runs {runs}. For one run, add "
            'chord = {"oncePer": "day"} or name an hour. If it is meant, add `and now.isHourly()`.'
        )
        yield Finding("warning", "consecutive", message, chord.name, chord.path, rule.lineno)


def _rule(survey: Survey, chord: Chord) -> Function | None:
    file = survey.python(chord.path) if chord.has_should_run else None
    return file.functions.get("shouldRun") if file else None


def _attributes(rule: Function) -> set[str]:
    return {node.attr for node in ast.walk(rule) if isinstance(node, ast.Attribute)}


def _answers(rule: Function) -> list[ast.expr]:
    if isinstance(rule, ast.Lambda):
        return [rule.body]
    return [node.value for node in ast.walk(rule) if isinstance(node, ast.Return) and node.value]


def _line_to_blame(rule: Function | None, fault: str) -> int | None:
    """That of the predicate which complained, if it is used on one line only."""
    if not rule:
        return None
    attributes = (node for node in ast.walk(rule) if isinstance(node, ast.Attribute))
    lines = {node.lineno for node in attributes if f": {node.attr} " in fault}
    return lines.pop() if len(lines) == 1 else rule.lineno
