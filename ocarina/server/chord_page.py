"""A chord's own page."""

import os
import time
from bisect import bisect_right
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response

from ocarina.ledger.history import LARGEST_ID
from ocarina.model.chord import Chord
from ocarina.server.incoming import number
from ocarina.server.outlook import Coming, coming_between, statuses_of
from ocarina.server.pages import QUARTER
from ocarina.server.rendering import page
from ocarina.server.site import Visit

_WEEKS, _WEEKS_BACK = 6, 2
_RUNS_LISTED = 15
_RUNS_PLOTTED = 60


class Day(NamedTuple):
    date: date
    outcomes: Counter[str]
    coming: Coming | None
    holiday: str | None
    is_closed: bool


def chord_page(visit: Visit) -> Response:
    chord, session = visit.chord(), visit.session
    zone, history = session.almanac.zone(chord), session.ledger.history
    today = datetime.fromtimestamp(time.time(), zone).date()
    first = _date(visit, "from") or today - timedelta(weeks=_WEEKS_BACK)
    first -= timedelta(first.weekday())
    day = _date(visit, "day")
    since, until = _midnights(visit, chord, day, 1) if day else (None, None)
    before = number(visit.request, "before", 0, LARGEST_ID, 0) or None
    runs = history.search(
        chord=chord.name, since=since, until=until, before_id=before, limit=_RUNS_LISTED + 1
    )
    (status,) = statuses_of(visit, [chord], _RUNS_PLOTTED)
    return page(
        visit,
        "chord",
        zone,
        chord=chord,
        status=status,
        file=os.path.relpath(chord.path, session.settings.chords),
        is_paused=session.pauses().until(chord.name) > time.time(),
        can_stop=status.state == "running"
        or any(run.chord == chord.name for run, _ in session.ledger.queue.offers())
        or any(run.attempt > 1 for run in session.ledger.queue.waiting(chord.name)),
        children=session.children.get(chord.name, []),
        days=_days(visit, chord, first),
        today=today,
        earlier=first - timedelta(weeks=_WEEKS),
        later=first + timedelta(weeks=_WEEKS),
        day=day,
        runs=runs[:_RUNS_LISTED],
        has_older=len(runs) > _RUNS_LISTED,
        has_newer=bool(before),
        timed=[run for run in status.recent if run.duration_ms is not None],
    )


def _days(visit: Visit, chord: Chord, first: date) -> list[Day]:
    edges = _midnights(visit, chord, first, 7 * _WEEKS)
    (coming,) = coming_between(visit, [chord], edges)
    outcomes: list[Counter[str]] = [Counter() for _ in edges[1:]]
    for part in visit.session.ledger.overview.slices(chord.name, edges[0], edges[-1], QUARTER):
        outcomes[bisect_right(edges, edges[0] + part.number * QUARTER) - 1][part.outcome] += (
            part.rows
        )
    bank_days, days = visit.session.almanac.bank_days(chord), []
    for place, its_outcomes in enumerate(outcomes):
        day = first + timedelta(place)
        try:
            holiday, is_closed = bank_days.holiday_name(day), not bank_days.is_open(day)
        except ValueError:  # The calendar does not cover that year.
            holiday, is_closed = None, False
        days.append(Day(day, its_outcomes, coming.get(place), holiday, is_closed))
    return days


def _midnights(visit: Visit, chord: Chord, first: date, days: int) -> list[int]:
    start = datetime(first.year, first.month, first.day, tzinfo=visit.session.almanac.zone(chord))
    return [int((start + timedelta(count)).timestamp()) for count in range(days + 1)]


def _date(visit: Visit, name: str) -> date | None:
    if not (text := visit.request.query_params.get(name)):
        return None
    with suppress(ValueError):
        if 1971 <= (found := date.fromisoformat(text)).year <= 9000:
            return found
    raise HTTPException(400, f"{name}: {text[:50]!r} is not a date such as 2027-03-25.")
