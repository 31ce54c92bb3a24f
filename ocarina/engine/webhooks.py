"""The JSON that tells another program how a run ended."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from ocarina.engine.posting import post
from ocarina.engine.session import Session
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
