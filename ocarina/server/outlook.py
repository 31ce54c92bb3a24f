"""The engine's statuses and forecasts, in the portions that pages show."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ocarina.engine.forecast import forecast, is_imported
from ocarina.engine.session import Session
from ocarina.engine.status import STRIP_LENGTH, Status, statuses
from ocarina.model.chord import Chord
from ocarina.server.site import Visit

_TIMES_AT_ONCE = 1050
"""Enough for six weeks of hours. Of a denser schedule, only the start of each stretch is seen."""


class Coming(NamedTuple):
    """A chord's due times in one stretch."""

    first: int
    times: int
    has_more: bool = False


def statuses_of(visit: Visit, chords: Sequence[Chord], strip: int = STRIP_LENGTH) -> list[Status]:
    session = visit.session
    return visit.site.memory.recall(
        session, strip, chords, lambda some: statuses(session, some, strip), lambda s: s.next
    )


def coming_between(
    visit: Visit, chords: Sequence[Chord], edges: Sequence[int]
) -> list[dict[int, Coming]]:
    """For each chord, what is yet to come between each edge and the next, by the edge's place."""
    return visit.site.memory.recall(
        visit.session,
        (edges[0], edges[-1]),
        chords,
        lambda some: _coming(visit.session, some, edges),
        lambda found: min((coming.first for coming in found.values()), default=None),
    )


def _coming(
    session: Session, chords: Sequence[Chord], edges: Sequence[int]
) -> list[dict[int, Coming]]:
    found: dict[str, dict[int, Coming]] = {chord.name: {} for chord in chords}
    by_start = {max(int(time.time()) + 1, edges[0]): list(chords)}
    while by_start and (start := min(by_start)) < edges[-1]:
        asked = by_start.pop(start)
        for told in forecast(session, asked, start, edges[-1], _TIMES_AT_ONCE, quick=True):
            stretches = found[told.chord.name]
            for moment in told.moments:
                place = bisect_right(edges, moment.at) - 1
                first, times, _ = stretches.get(place) or Coming(moment.at, 0)
                stretches[place] = Coming(first, times + 1)
            if len(told.moments) == _TIMES_AT_ONCE:
                # A stretch that was cut short is looked at again, unless it filled the batch.
                is_filled = stretches[place].times == _TIMES_AT_ONCE or is_imported(told.chord)
                last = stretches.pop(place)
                if is_filled:
                    stretches[place] = last._replace(has_more=True)
                if not is_imported(told.chord):
                    by_start.setdefault(edges[place + is_filled], []).append(told.chord)
    return list(found.values())
