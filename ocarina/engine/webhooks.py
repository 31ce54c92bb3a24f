"""The JSON that tells another program how a run ended."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from ocarina.engine.posting import post
from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.run import Ending, Run
from ocarina.notify import webhook_message
from ocarina.timing.durations import friendly_duration


def utc_text(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def webhook_payload(run: Run, text: Any) -> dict[str, Any]:
    """`text` is the result, or for a run that did not succeed, the cause."""
    milliseconds = run.duration_ms or 0
    return {
        "date": utc_text(run.finished or run.queued),
        "finished": True,
        "type": "result" if run.outcome == "success" else "error",
        "text": text,
        "duration": {"ms": milliseconds, "friendly": friendly_duration(milliseconds / 1000)},
        "chord": run.chord,
    }


def post_webhooks(session: Session, run: Run, ending: Ending, urls: Iterable[str]) -> None:
    payload = webhook_payload(run, ending.error.message if ending.error else ending.result)
    for url in urls:
        post(session, webhook_message(url, payload, run.finished or run.queued), run=run)


def post_event(session: Session, chord: Chord, run: Run, ending: Ending, url: str) -> None:
    events, now = chord.options.events, run.finished or run.queued
    payload = {
        "event": "job_failed" if ending.error else "job_succeeded",
        "job_name": chord.job_name or chord.name,
        "timestamp": datetime.fromtimestamp(now, UTC).isoformat(),
    }
    meta, key = session.ledger.meta, f"failure event of {chord.name}"
    if ending.error:
        if abs(now - (meta.get(key) or 0)) < events.silence:
            return
        payload |= {"job_id": chord.name, "error": ending.error.message}
    if events.silence:
        meta.set(key, now if ending.error else 0)
    if ending.error or events.on_success:
        message = webhook_message(
            url, payload, now, token_variable=events.token_variable, timeout=events.timeout
        )
        post(session, message, run=run)
