"""Run a chord now, for real and recorded.

Its output shows as it comes, and its retries and the chords that run after it
follow. Ctrl-C ends it and all that it started.

examples:
  ocarina run money/payday
  ocarina run report --input '{"month": 3}'
  ocarina run backup --cron-env                   with cron's variables only
  ocarina run payday --tweak "2027-03-25 09:00"   rehearse that time
"""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from ocarina.cli.common import open_session, print_json
from ocarina.cli.tick import read_tweak
from ocarina.engine.foreground import run_now
from ocarina.engine.session import Session
from ocarina.engine.views import run_json
from ocarina.model.errors import OcarinaError
from ocarina.model.run import Run
from ocarina.model.settings import Settings
from ocarina.model.values import json_value
from ocarina.timing.durations import format_duration

_LONGEST_RESULT_SHOWN = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chord", metavar="CHORD", help="its name or its file")
    parser.add_argument("--input", metavar="JSON", help="core.run.input: JSON, or plain text")
    parser.add_argument(
        "--cron-env", action="store_true", help="with cron's variables, not this shell's"
    )


def run(args: argparse.Namespace, settings: Settings) -> int:
    given = None if args.input is None else _read_input(args.input)
    if args.cron_env:
        from ocarina.cli.as_cron import become_a_cron_job

        settings = become_a_cron_job(settings)
    with open_session(args, settings, live=True) as session:
        with _output_to_stderr() if args.json else nullcontext():
            last = run_now(session, session.chord(args.chord), given, read_tweak(session, args))
        if args.json:
            attempts = session.ledger.history.attempts(last)
            print_json(run_json(session, attempt) for attempt in reversed(attempts))
        else:
            _sum_up(session, last)
        return int(session.failed or last.outcome != "success")


def _read_input(text: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise OcarinaError("--input is nested too deeply. Flatten it.") from None
    except ValueError as error:
        if not text.lstrip().startswith(("{", "[", '"')):
            return text
        raise OcarinaError(
            f"--input starts like JSON but cannot be read: {error}. "
            """Quote it for the shell, as in --input '{"month": 3}'."""
        ) from None
    try:
        return json_value(value)
    except ValueError as error:
        raise OcarinaError(f"--{error}") from None


def _sum_up(session: Session, last: Run) -> None:
    """A failure has been told of already, as it happened."""
    if last.outcome == "success":
        summary = f"{last.chord} succeeded in {format_duration((last.duration_ms or 0) / 1000)}"
        if (result := session.ledger.history.details(last.id).result) is not None:
            shown = json.dumps(result, ensure_ascii=False)
            summary += f" and returned {session.mask.text(shown, _LONGEST_RESULT_SHOWN)}"
        session.console.progress(summary)
    elif last.outcome == "waiting":
        session.console.progress(f"Attempt {last.attempt} of {last.chord} is left to a later tick")
    elif last.outcome == "skipped":
        session.console.progress(f"{last.chord} was skipped: {last.error_message}")


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
