"""Which periods a chord with `oncePer` has had its run in."""

from ocarina.engine.decision import period
from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.timing.moments import Moment
from ocarina.timing.schedule import DAY

LONGEST_PERIOD = 32 * DAY
DONE_OR_UNDER_WAY = ("success", "waiting", "running")


def last_wall_of(session: Session, chord: Chord, now: int) -> int | None:
    """When its own timing or `after` last ran it, leaving out what a wrong clock did."""
    wall = session.ledger.marks.last_wall(chord.name)
    if not chord.options.once_per or wall is None:
        return wall
    is_ahead = wall >= now + DAY
    if not (is_ahead or session.ledger.meta.set_back_from):
        return wall
    rows = session.ledger.history.by_timing_since(chord.name, now - LONGEST_PERIOD)
    ran = (row for row in rows if row.due <= now and row.outcome not in ("missed", "skipped"))
    return max([*(row.wall for row in ran), *(() if is_ahead else (wall,))], default=None)


def take_chance(session: Session, chord: Chord, moment: Moment, now: int) -> bool:
    """Whether `oncePer` lets `after` run it for that time. If so, the period is spent."""
    if not (once_per := chord.options.once_per):
        return True
    ledger, last_wall = session.ledger, last_wall_of(session, chord, now)
    # A parent that is caught up or backfilled may give a time in an earlier period.
    rows = ledger.history.search(
        chord=chord.name, outcomes=DONE_OR_UNDER_WAY, since=moment.at - LONGEST_PERIOD
    )
    walls = [last_wall, *(row.wall for row in rows if row.origin != "trigger")]
    if period(moment.wall, once_per) in {period(wall, once_per) for wall in walls if wall}:
        session.console.debug(f"{chord.name} has had its run for this {once_per}")
        return False
    if session.pauses().until(chord.name) <= now:
        ledger.marks.set_last_wall(chord.name, max(moment.wall, last_wall or 0))
    return True
