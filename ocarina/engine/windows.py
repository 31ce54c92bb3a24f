"""The stretch of time that a tick must decide for each chord, and the verdict on it."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from ocarina.engine.almanac import Almanac
from ocarina.engine.decision import FRESH_FOR, LOOK_BACK, Answer, due_among, neighbours
from ocarina.ledger.marks import StoredMark
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.rules import load_rule
from ocarina.runtime.core.now import Now
from ocarina.timing.moments import (
    Mark,
    Moment,
    advance,
    local_datetime,
    mark_at,
    moments,
    top_of_hour,
)
from ocarina.timing.schedule import CLOCK_SLACK, HOUR

SOON = 6 * HOUR
"""A miss is not worth an alert if the chord is due again within this."""
MOST_TIMES = 50_000
_MOST_TIMES_AHEAD = 360


class Window(NamedTuple):
    until: Mark
    times: Sequence[Moment] = ()
    """The schedule's times in it, oldest first."""
    overflow: Sequence[Moment] = ()
    """The first and last of older times that were too many to look at."""
    ahead: Sequence[Moment] = ()
    """The times soon after it, if some in it are stale."""

    def questions(self) -> tuple[list[Moment], int]:
        """What to ask `shouldRun`, and how many (those for the newest time) it must answer."""
        newest_first = with_neighbours([*reversed(self.times), *self.ahead])
        return newest_first, len(with_neighbours(self.times[-1:]))


class Verdict(NamedTuple):
    until: Mark
    due: Sequence[Moment] = ()
    unknown: Sequence[Moment] = ()
    """Old times that `shouldRun` could not be asked about."""
    due_soon: bool = False


def with_neighbours(times: Sequence[Moment]) -> list[Moment]:
    return [question for time in times for question in (time, *neighbours(time))]


def judge(window: Window, should_run: Answer, unanswered: Sequence[Moment] = ()) -> Verdict:
    due = list(due_among(window.times, should_run))
    due_soon = any(due_among(window.ahead, should_run))
    return Verdict(window.until, due, [*window.overflow, *unanswered], due_soon)


class Rules:
    """Evaluates the `shouldRun`s that need no import, building each `Now` once for all chords."""

    def __init__(self, almanac: Almanac) -> None:
        self._almanac = almanac
        self._nows: dict[object, dict[Moment, Now]] = {}

    def answer_for(self, chord: Chord) -> Answer | None:
        """None if the chord must be imported. The answer raises whatever `shouldRun` does."""
        if not chord.has_should_run:
            return lambda _: True
        if chord.rule is None:
            return None
        rule = load_rule(chord.rule)
        zone, bank_days = self._almanac.zone(chord), self._almanac.bank_days(chord)
        nows = self._nows.setdefault((zone, chord.options.calendar), {})

        def answer(moment: Moment) -> object:
            now = nows.get(moment)
            if now is None:
                now = nows[moment] = Now(local_datetime(moment.at, moment.wall, zone), bank_days)
            return rule(now)

        return answer


class Windows:
    """One tick's windows. Chords that are alike share one, and one verdict."""

    def __init__(self, almanac: Almanac, now: int, floor: int = 0, set_back_from: int = 0) -> None:
        """No time at or before `floor` is offered to a new chord.

        `set_back_from` is the last tick before the clock was last set far back.
        """
        self._almanac = almanac
        self._now = now
        self._floor = floor
        self._set_back_from = set_back_from
        self._rules = Rules(almanac)
        self._windows: dict[object, Window] = {}
        self._verdicts: dict[object, Verdict | None] = {}

    def start_of_new(self, chord: Chord) -> int:
        return max(top_of_hour(self._now, self._almanac.zone(chord)) - 1, self._floor)

    def open(self, chord: Chord, stored: StoredMark | None, paused_until: float) -> Window:
        """Raises ChordError if the chord's calendar is of no use."""
        options = chord.options
        key = (options.schedule, chord.has_should_run, options.timezone, options.calendar)
        window = self._windows.get((key, stored, paused_until))
        if window is None:
            window = self._windows[key, stored, paused_until] = self._open(
                chord, self._since(chord, stored, paused_until), paused_until
            )
        return window

    def verdict(self, chord: Chord, window: Window) -> Verdict | None:
        """None if the chord must be imported to tell."""
        key = (id(window), chord.rule)
        if key not in self._verdicts:
            self._verdicts[key] = self._verdict(window, lambda: self._rules.answer_for(chord))
        return self._verdicts[key]

    def _verdict(self, window: Window, answer_for: Callable[[], Answer | None]) -> Verdict | None:
        if not window.times:
            return Verdict(window.until)
        should_run = answer_for()
        try:
            return should_run and judge(window, should_run)
        except Exception:
            return None  # Importing the file raises it again, with its line and traceback.

    def _since(self, chord: Chord, stored: StoredMark | None, paused_until: float) -> Mark:
        zone = self._almanac.zone(chord)
        if stored is None or stored[0] > self._now + CLOCK_SLACK:
            since = mark_at(self.start_of_new(chord), zone)
        elif stored[0] + LOOK_BACK < self._set_back_from <= self._now:
            # The clock has come back to where it was, and all before that has been decided.
            since = mark_at(self._set_back_from, zone)
        else:
            at, wall = stored
            since = mark_at(at, zone) if wall is None else Mark(at, wall)
        # A pause until 9:00 lets the time 9:00 run.
        earliest = max(self._now - LOOK_BACK, min(paused_until - 1, self._now))
        return advance(since, int(earliest), zone)

    def _open(self, chord: Chord, since: Mark, paused_until: float) -> Window:
        zone, now, schedule = self._almanac.zone(chord), self._now, chord.schedule
        until = advance(since, now, zone)
        if paused_until > now:
            return Window(until)
        self._almanac.check_calendar(chord, now)
        if schedule is None:
            return Window(until)
        where = (schedule, zone, self._almanac.bank_days(chord))
        try:
            newest_first = moments(*where, since, now, newest_first=True)
            times = list(islice(newest_first, MOST_TIMES))[::-1]
            if not times or now - times[0].at <= FRESH_FOR:
                return Window(until, times)
            beyond = next(newest_first, None)
            overflow = (next(moments(*where, since, now)), beyond) if beyond else ()
            ahead = list(islice(moments(*where, until, now + SOON), _MOST_TIMES_AHEAD))
        except ValueError as error:
            raise ChordError(f"{chord.path}: {error}") from None
        return Window(until, times, overflow, ahead)
