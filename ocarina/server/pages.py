"""The overview, the timeline, the workers and a run's page."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from starlette.responses import Response

from ocarina.engine.fleet import survey
from ocarina.engine.views import run_json
from ocarina.ledger.overview import Slice
from ocarina.server.listing import listing
from ocarina.server.outlook import Coming, coming_between, statuses_of
from ocarina.server.rendering import page
from ocarina.server.site import Visit
from ocarina.timing.schedule import DAY, MINUTE

STRIP = 20
QUARTER = 15 * MINUTE
_MOST_MESSAGES = 100
_BROKER_PATIENCE = 2
_WORST_LAST = ("success", "skipped", "missed", "waiting", "failed_retry", "running", "failed_final")


class Bar(NamedTuple):
    """Quarters of an hour in a row that look the same."""

    place: int
    width: int
    look: str
    run: int | None


def overview(visit: Visit) -> Response:
    listed = listing(visit)
    found = statuses_of(visit, listed.chords, STRIP)
    return page(visit, "overview", listed=listed, statuses=found, strip=STRIP)


def timeline(visit: Visit) -> Response:
    listed, session = listing(visit), visit.session
    start = int(time.time()) // QUARTER * QUARTER - DAY
    edges = range(start, start + 2 * DAY + 2 * QUARTER, QUARTER)
    coming = coming_between(visit, listed.chords, edges)
    rows = []
    for chord, its_coming in zip(listed.chords, coming, strict=True):
        past = session.ledger.overview.slices(chord.name, start, edges[-1], QUARTER)
        rows.append((chord, list(_bars(past, its_coming))))
    clock = (datetime.fromtimestamp(at, session.almanac.home_zone) for at in edges[:-1])
    hours = [(place, at) for place, at in enumerate(clock) if not (at.minute or at.hour % 6)]
    return page(visit, "timeline", listed=listed, rows=rows, edges=edges, hours=hours)


def workers(visit: Visit) -> Response:
    fleet = survey(visit.session, _BROKER_PATIENCE)
    return page(visit, "workers", fleet=fleet)


def run_page(visit: Visit) -> Response:
    run, ledger = visit.run(), visit.session.ledger
    messages = ledger.outbox.of_run(run, _MOST_MESSAGES + 1)
    return page(
        visit,
        "run",
        run=run,
        output=run_json(visit.session, run)["output"],
        details=ledger.history.details(run.id),
        attempts=ledger.history.attempts(run),
        messages=messages[:_MOST_MESSAGES],
        has_more_messages=len(messages) > _MOST_MESSAGES,
        is_known=run.chord in visit.session.chords,
    )


def _bars(past: list[Slice], coming: Mapping[int, Coming]) -> Iterator[Bar]:
    worst_last = sorted(past, key=lambda part: _WORST_LAST.index(part.outcome))
    looks: dict[int, tuple[str, int | None]] = dict.fromkeys(coming, ("coming", None))
    looks |= {part.number: (part.outcome, part.newest_id) for part in worst_last}
    in_order = enumerate(sorted(looks))
    for _, row in groupby(in_order, key=lambda item: (item[1] - item[0], looks[item[1]][0])):
        places = [place for _, place in row]
        yield Bar(places[0], len(places), *looks[places[-1]])
