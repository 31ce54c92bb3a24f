"""The text of alerts. Each is enough to act on, and its most important lines come first."""

import os
import shlex
from typing import NamedTuple

from ocarina.engine.alerts import News
from ocarina.engine.folders import folder_of
from ocarina.engine.session import Session
from ocarina.ledger.incidents import Notice
from ocarina.model.run import Run
from ocarina.timing.durations import format_duration
from ocarina.timing.times import iso

_OUTPUT_LINES = 20
_OUTPUT_CHARACTERS = 3000
_CAUSE_CHARACTERS = 1500


class Item(NamedTuple):
    title: str
    body: str
    is_failure: bool = False


def host() -> str:
    return os.uname().nodename


def command(session: Session, *arguments: str) -> str:
    """A command that works when pasted into any shell on this host."""
    settings = session.settings
    return shlex.join((*settings.invocation, *arguments))


def tell(session: Session, news: News) -> Item:
    change, incident = news
    name = incident.chord
    run = session.ledger.history.get(incident.run)
    if change == "recovered":
        lines = [f"It is working again. Last success: {_last_success(session, name)}"]
        if run and run.origin == "discovery":
            is_there = name in session.chords
            lines = ["It is no longer broken." if is_there else "Its file is mended or gone."]
        if incident.untold:
            lines.append(f"Since the last message, it went wrong {_times(incident.untold)} more.")
        return Item(f"{name} has recovered", "\n".join([*lines, f"Host: {host()}"]))
    if run is None:
        count = _times(incident.untold)
        return Item(
            f"{name} failed", f"It went wrong {count}.\n{command(session, 'history', name)}"
        )
    title = f"{name} {_what_happened(run)}"
    lines = []
    if change == "still failing":
        title = f"{name} is still {'broken' if run.origin == 'discovery' else 'failing'}"
    if change == "failed for a while":
        lines.append(f"It went wrong {_times(incident.untold)}, but is working again now.")
    elif max(incident.untold, incident.in_a_row) > 1:
        lines.append(
            f"It has gone wrong {_times(incident.in_a_row)} in a row, "
            f"and {_times(incident.untold)} since the last message."
        )
    return Item(title, "\n".join([*lines, *_facts(session, run)]), run.outcome == "failed_final")


def long_run_notice(session: Session, run: Run, age: float) -> Notice:
    usual = session.ledger.history.usual_duration(run.chord)
    lines = [
        f"It has run for {format_duration(age)}"
        + (f", and usually takes {format_duration(usual)}." if usual else "."),
        f"To stop it: {command(session, 'stop', run.chord)}",
        'To have that done for you, set the option "timeout".',
        *_whereabouts(session, run),
        *_last_lines(folder_of(session.settings, run).output()),
    ]
    title = f"{run.chord} is taking long"
    return Notice(f"long run {run.id}", title, session.mask.text("\n".join(lines)))


def _what_happened(run: Run) -> str:
    if run.origin == "discovery":
        return "is broken"
    if run.outcome in ("skipped", "missed"):
        return f"was {run.outcome}"
    by_kind = {"timeout": "timed out", "interrupted": "was interrupted"}
    return by_kind.get(run.error_kind or "", "failed")


def _facts(session: Session, run: Run) -> list[str]:
    cause = session.mask.text(run.error_message or run.error_kind or "", _CAUSE_CHARACTERS)
    return [
        f"Cause: {cause}",
        *_remedy(session, run),
        *_whereabouts(session, run),
        *_last_lines(session.ledger.history.details(run.id).output),
    ]


def _remedy(session: Session, run: Run) -> list[str]:
    if run.origin == "discovery":
        return [f"To check it: {command(session, 'check', run.chord)}"]
    if run.outcome == "skipped":
        return [f"To stop the run that is in the way: {command(session, 'stop', run.chord)}"]
    lines = [f"To run it now: {command(session, 'run', run.chord)}"]
    if run.outcome == "missed":
        lines.append('To have missed runs made up for, set the option "catchUp": "latest".')
    return lines


def _whereabouts(session: Session, run: Run) -> list[str]:
    due = _time(session, run.due)
    if run.first_due < run.due:
        due = f"{_time(session, run.first_due)} to {due}"
    attempt = f", attempt {run.attempt}" if run.attempt > 1 else ""
    return [
        f"Chord: {run.chord} (run {run.id}{attempt})",
        f"Host: {host()}" + (f", worker {run.worker}" if run.worker else ""),
        f"Time: {due}",
        f"Last success: {_last_success(session, run.chord)}",
    ]


def _last_lines(output: str) -> list[str]:
    lines = output.rstrip()[-_OUTPUT_CHARACTERS:].splitlines()[-_OUTPUT_LINES:]
    return ["", "Last lines of output:", *lines] if lines else []


def _last_success(session: Session, name: str) -> str:
    at = session.ledger.standings.get(name).last_success
    return "never" if at is None else _time(session, at)


def _time(session: Session, at: float) -> str:
    return iso(at, session.almanac.home_zone).replace("T", " ")


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
