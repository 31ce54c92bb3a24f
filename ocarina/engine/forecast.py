"""When chords will be due, by the tick's own decisions. It never calls `main`."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from ocarina.engine.chances import LONGEST_PERIOD
from ocarina.engine.decision import Answer, due_among, first_chances
from ocarina.engine.postponing import is_postponed
from ocarina.engine.session import Session
from ocarina.engine.windows import Rules, with_neighbours
from ocarina.ledger.pauses import FOREVER
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.run import Ending
from ocarina.timing.moments import Moment, mark_at, moments
from ocarina.timing.schedule import DAY

MOST_TIMES = 1_100_000
"""How many of a schedule's times are looked at: two years of minutes."""
_MOST_TIMES_OPEN_ENDED = 200_000
_MOST_TIMES_QUICK = 9_000
_RULE_HORIZON = 5 * 366 * DAY
_SCHEDULE_HORIZON = 100 * 366 * DAY
_QUICK_SECONDS = 2
_LARGEST_BATCH = 20_000
_PRESENT = 60
"""A start that is no older than this counts as now."""


class Forecast(NamedTuple):
    chord: Chord
    moments: Sequence[Moment] = ()
    """Oldest first. Chords that are alike share one list."""
    uncertain: bool = False
    """Whether it depends on more than the time, so that these are only today's answers."""
    fault: str | None = None
    """Why the chord cannot be decided, at all or beyond `moments`."""
    gave_up_at: int | None = None
    """Nothing is known from this time on: the search met a limit before it had all it wanted."""


class _Terms(NamedTuple):
    """What narrows a chord's due times."""

    start: int
    wanted: int | None
    postponed_until: float
    once_per: str | None
    last_wall: int | None


class _Search:
    """The due times of all chords that are alike, found a batch of times at a time."""

    def __init__(self, chord: Chord, terms: _Terms) -> None:
        self.chord = chord
        self.found: list[Moment] = []
        self.fault: str | None = None
        """Without the path if it is the rule's, which several files may have."""
        self.gave_up_at: int | None = None
        self._terms = terms
        self._last_wall = terms.last_wall

    @property
    def is_over(self) -> bool:
        return bool(self.fault or self.gave_up_at) or len(self.found) == self._terms.wanted

    def consider(self, times: Sequence[Moment], should_run: Answer) -> None:
        start, count, postponed_until, once_per, _ = self._terms
        for moment in first_chances(due_among(times, should_run), once_per, self._last_wall):
            # A postponed chord's run is queued and then skipped, so it spends its period.
            self._last_wall = moment.wall
            if moment.at >= start and moment.at >= postponed_until:
                self.found.append(moment)
                if len(self.found) == count:
                    return

    def take_answers(self, times: Sequence[Moment], answers: dict[Moment, bool] | Ending) -> None:
        if isinstance(answers, Ending):
            assert answers.error
            self.fault, self.gave_up_at = answers.error.message, None
            return
        self.gave_up_at = None
        self.consider(times, answers.get)
        if not self.is_over:
            self.gave_up_at = next((moment.at for moment in times if moment not in answers), None)


class _Group:
    """The searches that go through the same times."""

    def __init__(self, times: Iterator[Moment], most: int, horizon: int | None) -> None:
        self.searches: dict[object, _Search] = {}
        self._times = times
        self._left = most
        self._horizon = horizon
        self._size = 8
        self._held: list[Moment] = []
        self._fault: str | None = None

    def next_batch(self) -> tuple[list[Moment], list[_Search]]:
        """More times, and the searches that still want them."""
        going = [search for search in self.searches.values() if not search.is_over]
        batch = self._take() if going and self._left > 0 else []
        if batch:
            return batch, going
        for search in going:
            search.fault = self._fault
            if not self._fault:
                search.gave_up_at = self._held[0].at if self._held else self._horizon
        self._left = 0
        return [], []

    def _take(self) -> list[Moment]:
        batch, self._held = self._held, []
        try:
            batch.extend(islice(self._times, min(self._size, self._left)))
            # Times that fall at one jump of the clock are one run, so they are kept together.
            for moment in self._times:
                if moment.at != batch[-1].at:
                    self._held = [moment]
                    break
                batch.append(moment)
        except ValueError as error:
            self._fault = str(error)
        self._left -= len(batch)
        self._size = min(3 * self._size, _LARGEST_BATCH)
        return batch


def forecast(
    session: Session,
    chords: Iterable[Chord],
    start: int,
    until: int | None = None,
    count: int | None = None,
    *,
    quick: bool = False,
) -> list[Forecast]:
    """For each chord, its first `count` due times from `start`, inclusive, to `until`, exclusive.

    If `quick`, it builds no environment, waits two seconds at most for imports, and asks an
    hourly `shouldRun` about one year, not five.
    """
    now, almanac = int(time.time()), session.almanac
    pauses, standings = session.pauses(), session.ledger.standings
    groups: dict[object, _Group] = {}
    plans: list[Forecast | tuple[Chord, _Search]] = []
    for chord in chords:
        paused_until = pauses.until(chord.name)
        if (
            (fault := _fault(session, chord, start))
            or not chord.schedule
            or paused_until == FOREVER
        ):
            plans.append(Forecast(chord, fault=fault and session.mask.text(fault)))
            continue
        standing = standings.get(chord.name)
        postponed_until = (standing.postponed_until or 0) if is_postponed(standing, now) else 0
        begin, last_wall = _beginning(session, chord, start, now)
        if paused_until > now:
            begin = max(begin, int(paused_until))
        options = chord.options
        when = (chord.schedule, almanac.zone(chord), options.calendar, chord.has_should_run, begin)
        if when not in groups:
            groups[when] = _group(session, chord, begin, until, quick)
        terms = _Terms(start, count, postponed_until, options.once_per, last_wall)
        alike = (terms, chord.name if is_imported(chord) else chord.rule)
        plans.append((chord, groups[when].searches.setdefault(alike, _Search(chord, terms))))
    _search(session, list(groups.values()), quick)
    return [plan if isinstance(plan, Forecast) else _result(session, *plan) for plan in plans]


def is_imported(chord: Chord) -> bool:
    """Whether its `shouldRun` is code that may look at more than the time."""
    return chord.has_should_run and chord.rule is None


def _fault(session: Session, chord: Chord, at: int) -> str | None:
    try:
        session.almanac.check_calendar(chord, at)
    except ChordError as error:
        return chord.fault or str(error)
    return chord.fault


def _beginning(session: Session, chord: Chord, start: int, now: int) -> tuple[int, int | None]:
    """Where to begin, and the last run before that. A run before `start` may spend its period."""
    once_per = chord.options.once_per
    if not once_per:
        return start, None
    if start < now - _PRESENT:
        return start - LONGEST_PERIOD, None
    begin = max(min(now, start), start - LONGEST_PERIOD)
    return begin, session.ledger.marks.last_wall(chord.name)


def _group(session: Session, chord: Chord, begin: int, until: int | None, quick: bool) -> _Group:
    assert chord.schedule
    horizon, most = None, MOST_TIMES
    if until is None:
        until = horizon = begin + (_RULE_HORIZON if chord.has_should_run else _SCHEDULE_HORIZON)
        most = _MOST_TIMES_QUICK if quick else _MOST_TIMES_OPEN_ENDED
    zone, bank_days = session.almanac.zone(chord), session.almanac.bank_days(chord)
    times = moments(chord.schedule, zone, bank_days, mark_at(begin - 1, zone), until - 1)
    return _Group(times, most, horizon)


def _search(session: Session, groups: list[_Group], quick: bool) -> None:
    deadline = time.monotonic() + _QUICK_SECONDS if quick else None
    while groups:
        rules = Rules(session.almanac)  # anew, or it would keep a `Now` for every time
        batches = [(group, *group.next_batch()) for group in groups]
        groups = [group for group, times, _ in batches if times]
        to_ask = []
        for _, times, searches in batches:
            for search in searches:
                if should_run := rules.answer_for(search.chord):
                    try:
                        search.consider(times, should_run)
                    except Exception as error:
                        search.fault = f"shouldRun raised {type(error).__name__}: {error}"
                else:
                    search.gave_up_at = times[0].at  # unless the answers come
                    to_ask.append((search, times))
        if to_ask:
            _ask(session, to_ask, deadline)


def _ask(
    session: Session, to_ask: Sequence[tuple[_Search, list[Moment]]], deadline: float | None
) -> None:
    from ocarina.engine.asking import Inquiry, ask_all
    from ocarina.engine.glancing import ask_briefly
    from ocarina.engine.presence import new_tick_id

    inquiries = [
        Inquiry(search.chord, with_neighbours(times), 1, partial(search.take_answers, times))
        for search, times in to_ask
    ]
    tick = new_tick_id(session.settings)
    if deadline is None:
        ask_all(session, tick, inquiries)
    else:
        ask_briefly(session, tick, inquiries, deadline)


def _result(session: Session, chord: Chord, search: _Search) -> Forecast:
    fault = search.fault
    if fault:
        fault = session.mask.text(fault if chord.path in fault else f"{chord.path}: {fault}")
    return Forecast(chord, search.found, is_imported(chord), fault, search.gave_up_at)
