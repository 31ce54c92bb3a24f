"""Writing a verdict into the ledger, so that each due time gets exactly one row."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ocarina.engine.chances import DONE_OR_UNDER_WAY, LONGEST_PERIOD, last_wall_of
from ocarina.engine.decision import FRESH_FOR, MOST_CAUGHT_UP, Entry, first_chances, period, plan
from ocarina.engine.session import Session
from ocarina.engine.troubles import note_trouble
from ocarina.engine.windows import Verdict
from ocarina.model.chord import Chord
from ocarina.model.run import Origin, Run
from ocarina.timing.moments import Moment


def entries_for(session: Session, chord: Chord, verdict: Verdict, now: int) -> list[Entry]:
    """The rows that the verdict calls for, leaving out times that already have one."""
    ledger = session.ledger
    due = verdict.due
    if due:
        rows = ledger.history.by_timing_since(chord.name, due[0].at)
        due = _not_among(due, [row for row in rows if row.outcome != "missed"])
    return plan(due, now, chord.options, last_wall_of(session, chord, now))


def backfill_entries(session: Session, chord: Chord, verdict: Verdict) -> list[Entry]:
    """One run for what was due, unless it has succeeded or is under way."""
    due, once_per = verdict.due, chord.options.once_per
    if not due:
        return []
    rows = session.ledger.history.by_timing_since(chord.name, due[0].at - LONGEST_PERIOD)
    rows = [row for row in rows if row.outcome in DONE_OR_UNDER_WAY]
    due = _not_among(due, rows)
    if once_per:
        spent = {period(row.wall, once_per) for row in rows}
        chances = first_chances(due, once_per, None)
        due = [moment for moment in chances if period(moment.wall, once_per) not in spent]
    return [Entry("schedule", due)] if due else []


def queue_verdict(session: Session, chord: Chord, verdict: Verdict, now: int, tick: str) -> None:
    ledger = session.ledger
    entries = entries_for(session, chord, verdict, now)
    due_again = verdict.due_soon or any(entry.fate != "missed" for entry in entries)
    if verdict.unknown:
        reason = "shouldRun gave no answer for these times: it raised, or there were too many."
        _miss(session, chord, verdict.unknown, reason, now, quietly=due_again)
    for fate, times in entries:
        if fate == "missed":
            what = "it was due" if len(times) == 1 else f"it was due, {len(times)} times in all"
            _miss(session, chord, times, f"No tick came when {what}.", now, quietly=due_again)
        elif _queue(session, chord, fate, times, now, tick):
            ledger.marks.set_last_wall(chord.name, times[-1].wall)
    if chord.options.catch_up == "all":
        _cap_backlog(session, chord, now)
    ledger.history.trim(chord.name)


def _cap_backlog(session: Session, chord: Chord, now: int) -> None:
    queue = session.ledger.queue
    backlog = [r for r in queue.waiting(chord.name) if r.origin == "catch-up" and r.attempt == 1]
    for run in backlog[:-MOST_CAUGHT_UP]:
        queue.pass_over(run, "missed", f"{MOST_CAUGHT_UP} newer times were waiting too.", now)
        note_trouble(session, chord, run.id)


def queue_backfill(session: Session, chord: Chord, verdict: Verdict, now: int, tick: str) -> None:
    for _, times in backfill_entries(session, chord, verdict):
        _add(session, chord, "backfill", times, now, tick)
        once_per = chord.options.once_per
        today = session.almanac.moment(chord, now).wall
        if once_per and period(times[-1].wall, once_per) == period(today, once_per):
            session.ledger.marks.set_last_wall(chord.name, times[-1].wall)


def _not_among(due: Sequence[Moment], rows: Sequence[Run]) -> Sequence[Moment]:
    if not rows:
        return due
    instants = [moment.at for moment in due]
    covered: set[int] = set()
    for row in rows:
        # Older times in a row were made up for, not run. If the clock brings them again, they run.
        first = max(row.first_due, row.due - FRESH_FOR)
        covered.update(range(bisect_left(instants, first), bisect_right(instants, row.due)))
    return [moment for index, moment in enumerate(due) if index not in covered]


def _queue(
    session: Session, chord: Chord, origin: Origin, times: Sequence[Moment], now: int, tick: str
) -> bool:
    """Returns False if the times were skipped."""
    queue = session.ledger.queue
    if origin == "schedule":
        if running := queue.running(chord.name):
            run = _add(session, chord, origin, times, now, None)
            queue.pass_over(run, "skipped", f"Run {running[0].id} was still going.", now)
            session.console.progress(f"Skipped {chord.name}, which is still running")
            note_trouble(session, chord, run.id)
            return False
        for run in queue.waiting(chord.name):
            if run.origin == "schedule" and run.attempt == 1 and run.due < times[-1].at:
                later = session.ledger.history.by_timing_since(chord.name, run.due + 1)
                if not any(row.due < times[0].at for row in later):
                    queue.merge(run, times[-1], tick, now)
                    return True
                # One row cannot stand for both, as the times between have rows of their own.
                queue.pass_over(run, "missed", "It was still waiting when it was due again.", now)
    _add(session, chord, origin, times, now, tick)
    return True


def _miss(
    session: Session, chord: Chord, times: Sequence[Moment], reason: str, now: int, *, quietly: bool
) -> None:
    run = _add(session, chord, "schedule", times, now, None)
    session.ledger.queue.pass_over(run, "missed", reason, now)
    session.console.debug(f"Missed {chord.name}: {reason}")
    if not quietly:
        note_trouble(session, chord, run.id)


def _add(
    session: Session,
    chord: Chord,
    origin: Origin,
    times: Sequence[Moment],
    now: int,
    tick: str | None,
) -> Run:
    queue = session.ledger.queue
    return queue.add(chord.name, origin, times[-1], now, tick=tick, first_due=times[0].at)
