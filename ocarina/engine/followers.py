"""Starting the chords that run `after` others."""

import time
from itertools import takewhile
from typing import Any

from ocarina.engine.chances import take_chance
from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.run import Run

_OUTCOMES_FOLLOWED = {
    "success": ("success",),
    "failure": ("failed_final",),
    "done": ("success", "failed_final"),
}


def cue_children(session: Session, run: Run, result: Any, tick: str | None) -> None:
    """Call this when a run has ended for good."""
    if not session.children:
        return
    cues = session.ledger.cues
    for child in session.children.get(run.chord, ()):
        on = next(parent.on for parent in child.options.after if parent.name == run.chord)
        if run.outcome in _OUTCOMES_FOLLOWED[on]:
            cues.give(child.name, run.chord, run.due, result)
        else:
            cues.withdraw(child.name, run.chord)
    if run.outcome == "failed_final":
        skip_descendants(session, run)
    queue_ready_children(session, tick, run.chord)


def queue_ready_children(session: Session, tick: str | None, just_ended: str) -> None:
    for name, dues in session.ledger.cues.fresh().items():
        child = session.chords.get(name)
        if child and not child.fault and _is_ready(session, child, dues, just_ended):
            _queue(session, child, max(dues.values()), tick)


def cue_mended(session: Session, child: Chord, tick: str) -> None:
    """Gives it the cues that it could not take while it was broken."""
    history = session.ledger.history
    faults = list(takewhile(_is_fault, history.recent(child.name, 100)))
    for parent in child.options.after if faults else ():
        last = next(filter(_has_run_for_good, history.recent(parent.name, 100)), None)
        is_news = last and (last.finished or 0) >= faults[-1].queued
        if last and is_news and last.outcome in _OUTCOMES_FOLLOWED[parent.on]:
            result = history.details(last.id).result
            session.ledger.cues.give(child.name, parent.name, last.due, result)
    queue_ready_children(session, tick, child.name)


def _is_fault(run: Run) -> bool:
    return run.origin == "discovery"


def _has_run_for_good(run: Run) -> bool:
    return run.outcome in _OUTCOMES_FOLLOWED["done"] and not _is_fault(run)


def _is_ready(session: Session, child: Chord, dues: dict[str, int], just_ended: str) -> bool:
    """Whether all parents have cued it, and none is about to give a newer cue."""
    parents = {parent.name for parent in child.options.after}
    if not parents or not parents <= dues.keys():
        return False
    queue = session.ledger.queue
    pending = list(parents - {just_ended})
    seen = {just_ended, *pending}
    while pending:
        name = pending.pop()
        if queue.running(name) or any(run.tick for run in queue.waiting(name)):
            return False
        above = {p.name for p in session.chords[name].options.after if p.name in session.chords}
        pending += above - seen
        seen |= above
    return True


def _queue(session: Session, child: Chord, due: int, tick: str | None) -> None:
    ledger = session.ledger
    upstream = upstream_for(session, child)
    for run in ledger.queue.waiting(child.name):
        if run.origin == "schedule" and run.attempt == 1:
            # Its own timing has it waiting already, and one run serves both.
            ledger.queue.set_upstream(run, upstream)
            ledger.queue.hand_to(run, tick)
            return
    moment = session.almanac.moment(child, due)
    if take_chance(session, child, moment, int(time.time())):
        ledger.queue.add(child.name, "after", moment, time.time(), tick=tick, upstream=upstream)


def upstream_for(session: Session, child: Chord) -> dict[str, Any]:
    """The parents' latest results. Their cues are spent by this."""
    results = session.ledger.cues.use(child.name)
    return {p.name: results[p.name] for p in child.options.after if p.name in results}


def skip_descendants(session: Session, failed: Run) -> None:
    queue, now = session.ledger.queue, time.time()
    pending, seen = [failed.chord], set()
    while pending:
        parent = pending.pop()
        for child in session.children.get(parent, ()):
            on = next(link.on for link in child.options.after if link.name == parent)
            has_ended = parent == failed.chord and not _is_fault(failed)
            needed_it = on == "success" or (on == "done" and not has_ended)
            if needed_it and child.name not in seen:
                seen.add(child.name)
                pending.append(child.name)
                fate = "failed" if has_ended else "did not run"
                run = queue.add(child.name, "after", session.almanac.moment(child, failed.due), now)
                queue.pass_over(run, "skipped", f"It runs after {parent}, which {fate}.", now)
                session.ledger.history.trim(child.name)
