"""Giving a chord that keeps failing a rest."""

from ocarina.engine.session import Session
from ocarina.ledger.incidents import Notice
from ocarina.ledger.standings import Standing
from ocarina.model.chord import Chord
from ocarina.timing.schedule import DAY, HOUR

_RUNS_COUNTED = 100
_FEWEST_RUNS = 20


def is_postponed(standing: Standing, now: float) -> bool:
    """Whether it is resting. A rest that a wrong clock put far ahead does not count."""
    return 0 < (standing.postponed_until or 0) - now <= DAY + HOUR


def after_failure(session: Session, chord: Chord, standing: Standing, now: float) -> Standing:
    reason = _reason(session, chord, standing)
    if not reason:
        return standing._replace(postponed_until=None, postponed_for=None)
    if not standing.postponed_for:
        from ocarina.engine.wording import command

        body = (
            f"{reason} It is tried again after an hour, and then after pauses that double up to "
            f"a day, until it succeeds.\nTo end that now: {command(session, 'resume', chord.name)}"
        )
        key = f"postponed {chord.name} {session.ledger.meta.day}"
        session.ledger.incidents.notify_once(Notice(key, f"{chord.name} is postponed", body))
    pause = min(2 * standing.postponed_for, DAY) if standing.postponed_for else HOUR
    return standing._replace(postponed_until=now + pause, postponed_for=pause)


def _reason(session: Session, chord: Chord, standing: Standing) -> str | None:
    options = chord.options
    if options.postpone_after and standing.failures_in_a_row >= options.postpone_after:
        return f"Failures in a row: {standing.failures_in_a_row}."
    if options.postpone_above is not None:
        outcomes = session.ledger.history.final_outcomes(chord.name, _RUNS_COUNTED)
        failures = outcomes.count("failed_final")
        if len(outcomes) >= _FEWEST_RUNS and 100 * failures > options.postpone_above * len(
            outcomes
        ):
            return f"{failures} of its last {len(outcomes)} runs failed."
    return None
