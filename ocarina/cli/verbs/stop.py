"""End a chord's run, with all its processes. It is not retried.

The chord still runs at its next time. To prevent that, use `pause`.

examples:
  ocarina stop backup
"""

import argparse

from ocarina.cli import render
from ocarina.cli.choosing import recorded_name
from ocarina.cli.common import open_session, print_json
from ocarina.engine.control import STOP_PATIENCE, stop
from ocarina.engine.foreground import attend_to_workers
from ocarina.engine.views import run_json
from ocarina.engine.wording import command
from ocarina.model.run import Run
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chord", metavar="CHORD")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        name = recorded_name(session, args.chord)
        with render.progress(f"Stopping {name}"):
            runs = stop(session, name, tell_workers=attend_to_workers)
        if args.json:
            print_json(run_json(session, ended) for ended in runs)
        else:
            render.explain("\n".join(map(_what_became_of, runs)) or f"{name} is not running.")
            if session.ledger.queue.waiting(name):
                remedy = command(session, "pause", name)
                render.say(f"It has more runs waiting their turn. To hold it back: {remedy}")
    return int(not all(ended.finished for ended in runs))


def _what_became_of(run: Run) -> str:
    which = f"run {run.id} of {run.chord}"
    if not run.finished:
        return (
            f"After {STOP_PATIENCE} s, {which} has not ended. Its tick or worker does not "
            "respond, and may be suspended or cut off. It will end the run as soon as it does."
        )
    if run.started is None:
        what = "retry" if run.attempt > 1 else "waiting run"
        return f"Called off the {what} of {run.chord} (run {run.id})."
    if run.error_kind == "interrupted":
        return f"Stopped {which}."
    return f"Before it could be stopped, {which} ended by itself: {run.outcome}."
