"""Rows as JSON, the same on the command line and over HTTP."""

from typing import Any

from ocarina.engine.session import Session
from ocarina.model.run import Run
from ocarina.timing.times import iso


def run_json(session: Session, run: Run) -> dict[str, Any]:
    zone, details = session.almanac.home_zone, session.ledger.history.details(run.id)
    output = details.output
    if run.outcome == "running" and not run.worker:
        from ocarina.engine.folders import folder_of

        output = folder_of(session.settings, run).output()
    error = None
    if run.error_kind:
        error = {"kind": run.error_kind, "message": run.error_message}
        error["traceback"] = details.traceback
    return {
        "id": run.id,
        "chord": run.chord,
        "due": iso(run.due, zone),
        "started": run.started and iso(run.started, zone),
        "duration_ms": run.duration_ms,
        "attempt": run.attempt,
        "outcome": run.outcome,
        "error": error,
        "output": output,
        "result": details.result,
        "origin": run.origin,
        "first_due": iso(run.first_due, zone),
        "reason": None if error else run.error_message,
        "worker": run.worker,
    }
