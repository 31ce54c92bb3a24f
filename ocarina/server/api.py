"""The routes under /api, and those that monitors ask."""

import heapq
import json
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from ocarina.engine import control
from ocarina.engine.decision import FRESH_FOR
from ocarina.engine.forecast import forecast
from ocarina.engine.status import status_json
from ocarina.engine.triggers import KeyReused, QueueFull, call_off, queue_trigger
from ocarina.engine.views import run_json
from ocarina.ledger.history import LARGEST_ID
from ocarina.model import values
from ocarina.model.chord import Chord
from ocarina.model.run import OUTCOMES, Run
from ocarina.server.incoming import flag, json_object, number, refuse_other_query
from ocarina.server.outlook import statuses_of
from ocarina.server.site import Site, Visit
from ocarina.server.streaming import stream
from ocarina.timing.times import iso, parse_time

_LONGEST_KEY = 255
STOP_PATIENCE = 3
_MOST_TIMES = 100_000


def as_json(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(value) + "\n", status, headers, "application/json")


def chords(visit: Visit) -> Response:
    offset, limit = _offset_and_limit(visit.request)
    every = list(visit.session.chords.values())
    found = statuses_of(visit, every[offset : offset + limit])
    items = [status_json(visit.session, status) for status in found]
    return _page(visit, items, len(every) > offset + limit, offset=offset + limit)


def runs(visit: Visit) -> Response:
    request, session = visit.request, visit.session
    name, outcome = request.query_params.get("chord"), request.query_params.get("outcome")
    if name and not session.ledger.knows(name):
        visit.chord(name)
    try:
        outcomes = [values.one_of(*OUTCOMES)(outcome)] if outcome else []
    except ValueError as error:
        raise HTTPException(400, f"outcome: {error}") from None
    limit, before = number(request, "limit", 50, 200), number(request, "before", 0, LARGEST_ID, 0)
    found = session.ledger.history.search(
        chord=name or None, outcomes=outcomes, before_id=before or None, limit=limit + 1
    )
    items = [run_json(session, run) for run in found[:limit]]
    return _page(visit, items, len(found) > limit, before=items and items[-1]["id"])


def one_run(visit: Visit) -> Response:
    return as_json(run_json(visit.session, visit.run()))


def coming(visit: Visit) -> Response:
    request, session = visit.request, visit.session
    name, zone = request.query_params.get("chord"), session.almanac.home_zone
    start, until = _time(visit, "from"), _time(visit, "until")
    start = int(time.time()) + 1 if start is None else start
    offset, limit = _offset_and_limit(request)
    enough = offset + limit + 1
    count = min(number(request, "count", 1 if until is None else enough, _MOST_TIMES), enough)
    chosen = [visit.chord(name)] if name else session.chords.values()
    found = forecast(session, chosen, start, until, count, quick=True)
    times = heapq.nsmallest(enough, ((m.at, f.chord.name) for f in found for m in f.moments))
    items = [{"chord": chord, "time": iso(at, zone)} for at, chord in times[offset:][:limit]]
    has_more = len(times) == enough
    if has_more and until is not None and "count" not in request.query_params:
        start = times[-1][0]  # So that the next page does not work out the earlier ones again.
    following = {"from": iso(start, zone), "offset": sum(at >= start for at, _ in times[:-1])}
    return _page(visit, items, has_more, **following)


def run_chord(visit: Visit) -> Response:
    refuse_other_query(visit.request, "wait")
    waits = flag(visit.request, "wait")
    run = trigger(visit, visit.chord(), json_object(visit.body, ["input"]).get("input"))
    return stream(visit.site, run) if waits else as_json({"id": run.id}, 202)


def trigger(visit: Visit, chord: Chord, given: Any = None, webhook: str | None = None) -> Run:
    key = visit.request.headers.get("idempotency-key", "")
    if len(key) > _LONGEST_KEY:
        raise HTTPException(400, f"The Idempotency-Key is longer than {_LONGEST_KEY} characters.")
    try:
        run = queue_trigger(visit.session, chord, given, webhook, key or None)
    except QueueFull as error:
        raise HTTPException(429, str(error), {"Retry-After": "10"}) from None
    except KeyReused as error:
        raise HTTPException(409, str(error)) from None
    visit.site.clock.wake()
    return run


def stop_run(visit: Visit) -> Response:
    run = stop_and_wait(visit)
    return as_json(run_json(visit.session, run), 200 if run.finished else 202)


def stop_and_wait(visit: Visit) -> Run:
    """The attempt that was stopped, which is still running if it is slow to end."""
    asked, ledger = visit.run(), visit.session.ledger
    if not (run := call_off(visit.session, asked)):
        raise HTTPException(409, f"Run {asked.id} has already ended.")
    deadline = time.monotonic() + STOP_PATIENCE
    while run.id in ledger.queue.stops_requested() and time.monotonic() < deadline:
        time.sleep(0.05)
    return ledger.history.get(run.id) or run


def pause(visit: Visit) -> Response:
    refuse_other_query(visit.request, "until")
    if json_object(visit.body):
        raise HTTPException(400, "This route takes no body. To end the pause, add ?until=TIME.")
    chord, until = visit.chord(), _time(visit, "until")
    if until is not None and until <= time.time():
        raise HTTPException(400, "until: that time has passed. Name one in the future.")
    control.pause(visit.session, [chord.name], until or float("inf"))
    return as_json(status_json(visit.session, *statuses_of(visit, [chord])))


def resume(visit: Visit) -> Response:
    chord = visit.chord()
    control.resume(visit.session, [chord.name])
    return as_json(status_json(visit.session, *statuses_of(visit, [chord])))


def metrics(visit: Visit) -> Response:
    from ocarina.engine.metrics import CONTENT_TYPE, metrics_text

    return Response(metrics_text(visit.session), headers={"Content-Type": CONTENT_TYPE})


async def healthz(request: Request) -> Response:
    """It is open to all, so it gives no cause."""
    site: Site = request.app.state.site
    is_well = site.clock.trouble is None
    if is_well and not site.clock.ticks:
        last = await site.in_session(lambda session: session.ledger.meta.last_tick)
        is_well = time.time() - (last or site.started) <= FRESH_FOR
    return PlainTextResponse("ok\n" if is_well else "late\n", 200 if is_well else 503)


def _offset_and_limit(request: Request) -> tuple[int, int]:
    return number(request, "offset", 0, _MOST_TIMES, 0), number(request, "limit", 100, 1000)


def _time(visit: Visit, name: str) -> int | None:
    text = visit.request.query_params.get(name)
    try:
        return parse_time(text, visit.session.almanac.home_zone) if text else None
    except ValueError as error:
        raise HTTPException(400, f"{name}: {error} In a URL, write + as %2B.") from None


def _page(visit: Visit, items: list[Any], has_more: bool, **following: object) -> Response:
    query = urlencode({**visit.request.query_params, **following})
    last_part = visit.request.scope["path"].rpartition("/")[2]
    return as_json(items, 200, {"Link": f'<{last_part}?{query}>; rel="next"'} if has_more else None)
