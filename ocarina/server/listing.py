"""Which chords a page lists. Only this looks at all of them, so it asks nothing chord by chord."""

import time
from typing import NamedTuple

from ocarina.model.chord import Chord
from ocarina.server.incoming import number
from ocarina.server.site import Visit

PAGE_SIZE = 50


class Listing(NamedTuple):
    chords: list[Chord]
    """Those on this page, what is failing first."""
    counts: dict[str, int]
    """For all, failing, running and paused, whatever the filter."""
    show: str
    filter: str
    page: int
    pages: int
    matches: int


def listing(visit: Visit) -> Listing:
    session, query, now = visit.session, visit.request.query_params, time.time()
    chords, ledger, pauses = session.chords, session.ledger, session.pauses()
    paused = {name for name in chords if pauses.until(name) > now}
    failing = {name for name, chord in chords.items() if chord.fault}
    failing.update(ledger.overview.in_trouble())
    groups = {
        "all": set(chords),
        "failing": (failing & chords.keys()) - paused,
        "running": {run.chord for run in ledger.queue.running()} & chords.keys(),
        "paused": paused,
    }
    show = query["show"] if query.get("show") in groups else "all"
    words = query.get("q", "").casefold().split()[:10]
    names = [n for n in chords if n in groups[show] and all(word in n.casefold() for word in words)]
    names.sort(key=lambda name: (name not in groups["failing"], name not in groups["running"]))
    pages = max(1, -(-len(names) // PAGE_SIZE))
    page = min(number(visit.request, "page", 1, 10**6), pages)
    shown = [chords[name] for name in names[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]]
    counts = {group: len(members) for group, members in groups.items()}
    return Listing(shown, counts, show, query.get("q", ""), page, pages, len(names))
