"""What follows when an attempt ends: its row, a retry, postponing, its children, the webhook."""

import time

from ocarina.engine.followers import cue_children
from ocarina.engine.postponing import after_failure
from ocarina.engine.session import Session
from ocarina.engine.troubles import note_trouble
from ocarina.ledger.incidents import Notice
from ocarina.model.chord import Chord
from ocarina.model.options import Options
from ocarina.model.run import Ending, Outcome, Run, RunError

STAYS_FOR_RETRY = 120
_OUTPUT_IN_ALERT = 2000
STOPPED = RunError("interrupted", "It was stopped on request.")


def settle(session: Session, chord: Chord, run: Run, ending: Ending, tick: str | None) -> Run:
    """Records the ending. What it starts is queued for `tick`."""
    ledger, options, now = session.ledger, chord.options, time.time()
    if not ending.error and ending.state is not None and not session.rehearsal:
        # First, so that a crash in between is mended by settling once more.
        session.states.save(chord.name, ending.state)
    with ledger.transaction():
        may_retry = run.attempt <= options.retries and run.id not in ledger.queue.stops_requested()
        outcome: Outcome = (
            "success" if not ending.error else "failed_retry" if may_retry else "failed_final"
        )
        stored = ending if options.stores_details else _without_details(ending)
        run = ledger.queue.finish(run, outcome, stored, now)
        if ending.duration is not None:
            ledger.standings.observe(chord.name, ending.duration)
        if outcome == "failed_retry":
            delay = retry_delay(options, run.attempt)
            ledger.queue.add_retry(run, now, delay, tick if delay <= STAYS_FOR_RETRY else None)
        else:
            _update_standing(session, chord, run, ending, now)
            cue_children(session, run, stored.result, tick)
            _call_webhooks(session, chord, run, ending)
        ledger.history.trim(chord.name)
    return run


def retry_delay(options: Options, failed_attempt: int) -> float:
    least, most = options.retry_delay_limits
    return min(max(options.retry_delay * 2.0 ** min(failed_attempt - 1, 64), least), most)


def _without_details(ending: Ending) -> Ending:
    error = ending.error and RunError(ending.error.kind, "", ending.error.type)
    return Ending(error, duration=ending.duration)


def _update_standing(session: Session, chord: Chord, run: Run, ending: Ending, now: float) -> None:
    ledger = session.ledger
    standing = ledger.standings.get(chord.name)._replace(job_name=chord.job_name)
    if run.outcome == "success":
        standing = standing._replace(
            last_success=run.started, failures_in_a_row=0, postponed_until=None, postponed_for=None
        )
        if not standing.fault:
            ledger.incidents.note_success(chord.name)
    else:
        session.failed = True
        standing = standing._replace(
            failures=standing.failures + 1, failures_in_a_row=standing.failures_in_a_row + 1
        )
        standing = after_failure(session, chord, standing, now)
        # Whoever stopped it knows.
        if ending.error != STOPPED:
            note_trouble(session, chord, run.id)
            if not chord.options.stores_details:
                _add_details_to_alert(session, chord, ending, now)
    ledger.standings.save(standing)


def _add_details_to_alert(session: Session, chord: Chord, ending: Ending, now: float) -> None:
    """An alert is worded from the run's row, so what the row lacks goes with it as a notice."""
    from ocarina.engine.alerts import review

    ledger = session.ledger
    if ending.error and review(ledger.incidents.get(chord.name), now)[0]:
        body = f"{ending.error.message}\n\n{ending.output[-_OUTPUT_IN_ALERT:]}".strip()
        key = f"details {chord.name} {ledger.meta.day}"
        ledger.outbox.forget_alerts()
        ledger.incidents.notify_once(Notice(key, f"Why {chord.name} failed", body))


def _call_webhooks(session: Session, chord: Chord, run: Run, ending: Ending) -> None:
    callers = session.ledger.history.details(run.id).webhook if run.origin == "trigger" else None
    if urls := dict.fromkeys(filter(None, (chord.options.webhook, callers))):
        from ocarina.engine.webhooks import post_webhooks

        post_webhooks(session, run, ending, urls)
    if chord.options.events_url:
        from ocarina.engine.webhooks import post_event

        post_event(session, chord, run, ending, chord.options.events_url)
