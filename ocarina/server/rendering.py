"""Templates to pages. All links are relative, so a proxy may put the pages under any path."""

import base64
import hashlib
import json
import re
import time
from collections.abc import Mapping
from datetime import datetime, tzinfo
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from ocarina import __version__
from ocarina.engine.explaining import rule_in_words
from ocarina.engine.fleet import uses_workers
from ocarina.engine.health import health
from ocarina.engine.outages import current_outages
from ocarina.model.chord import Chord
from ocarina.server.access import form_key
from ocarina.server.site import Visit
from ocarina.timing.durations import format_duration
from ocarina.timing.schedule import DAY, HOUR, MINUTE

if TYPE_CHECKING:
    from jinja2 import Environment

# Read at the start, since an upgrade may replace them under a running server.
_TEMPLATES = {
    path.name: path.read_text("utf-8") for path in Path(__file__).parent.glob("templates/[a-z]*.*")
}
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_WORDS = {
    "success": "Succeeded",
    "failed_final": "Failed",
    "failed_retry": "Failed, retried",
    "ok": "OK",
}
_ORIGINS = {
    "schedule": "By its schedule",
    "catch-up": "Catching up",
    "backfill": "Backfilled",
    "trigger": "On request",
    "after": "After another chord",
    "discovery": "Found while reading the chord",
}


def root_of(request: Request) -> str:
    return "../" * int(request.scope["depth"]) or "./"


def chord_path(name: str) -> str:
    """A browser would resolve a part such as `..`, unless the slashes around it are encoded."""
    is_plain = not {"", ".", ".."} & set(name.split("/"))
    return f"chords/{quote(name, safe='/' if is_plain else '')}"


def page(visit: Visit, template: str, zone: tzinfo | None = None, **context: Any) -> Response:
    """For someone who is signed in."""
    site, session, now = visit.site, visit.session, time.time()
    zone = zone or session.almanac.home_zone
    warnings = [*filter(None, [site.clock.trouble]), *site.clock.snapshot.problems]
    found = health(session)
    if found.tick_problem and not site.clock.ticks:
        warnings.append(f"{found.tick_problem} Run `ocarina install`, or serve without --no-tick.")
    if template != "workers":  # That page asks the broker itself.
        warnings += current_outages(session)
    for where, error in list(found.delivery_errors.items())[:3]:
        warnings.append(f"Messages to {where} are waiting, and will be tried again. {error}")

    def rule(chord: Chord) -> str:
        is_unread = chord.fault and not (chord.schedule or chord.options.after)
        words = "its rule is not known" if is_unread else rule_in_words(chord)
        return words[0].upper() + words[1:]

    def short_paths(text: str) -> str:
        return text.replace(f"{session.settings.chords}/", "")

    shared = {
        "rule": rule,
        "uses_workers": uses_workers(session),
        "alert_problem": found.alert_problem,
        "short_paths": short_paths,
        "brief": lambda text: short_paths(text).partition("\n")[0][:200],
        "key": form_key(site.token),
        "warnings": list(map(session.mask.text, warnings)),
        "masked": session.mask.text,
        "now": now,
        "zone": zone,
        "when": partial(_when, zone, now),
        "local": lambda at: datetime.fromtimestamp(at, zone),
        "relative": partial(_relative, now),
    }
    return render(visit.request, template, shared | context)


def render(
    request: Request, template: str, context: Mapping[str, Any], status: int = 200
) -> Response:
    def with_query(**changes: object) -> str:
        fields = {**request.query_params, **changes}
        return "?" + urlencode({name: value for name, value in fields.items() if value})

    root = root_of(request)
    links = {"root": root, "chord_url": lambda name: root + chord_path(name), "query": with_query}
    html = _environment().get_template(f"{template}.html").render({**context, **links})
    return HTMLResponse(
        html.encode(errors="replace"), status, {"Content-Security-Policy": _policy()}
    )


@cache
def _environment() -> "Environment":
    from jinja2 import DictLoader, Environment

    environment = Environment(
        loader=DictLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, asset=_TEMPLATES.get, origins=_ORIGINS)
    environment.filters.update(
        duration=format_duration,
        word=lambda state: _WORDS.get(state) or state.capitalize(),
        plain=partial(_TERMINAL_CODES.sub, ""),
        pretty=partial(json.dumps, indent=2, ensure_ascii=False),
    )
    return environment


@cache
def _policy() -> str:
    """Assets stand in each page, so that the sign-in page needs nothing behind the token."""
    style, script = (
        base64.b64encode(hashlib.sha256(_TEMPLATES[name].encode()).digest()).decode()
        for name in ("style.css", "live.js")
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    )


def _when(zone: tzinfo, now: float, at: float, seconds: bool = False) -> str:
    moment, today = datetime.fromtimestamp(at, zone), datetime.fromtimestamp(now, zone).date()
    near = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}.get((moment.date() - today).days)
    year = "" if moment.year == today.year else f" {moment.year}"
    clock = f"{moment:%H:%M:%S}" if seconds else f"{moment:%H:%M}"
    return f"{near or f'{moment:%a} {moment.day} {moment:%b}{year}'}, {clock}"


def _relative(now: float, at: float) -> str:
    gap = abs(at - now)
    units = ((DAY, "days", 2 * DAY), (HOUR, "h", HOUR), (MINUTE, "min", MINUTE), (1, "s", 0))
    size, unit = next((size, unit) for size, unit, least in units if gap >= least)
    amount = f"{max(round(gap / size), 1)} {unit}"
    return f"in {amount}" if at > now else f"{amount} ago"
