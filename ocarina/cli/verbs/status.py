"""Show how each chord is doing, and whether ticks and alerts work.

Recent runs read from old to new:
  + success   x failed   r failed and retried   - skipped   m missed
  > running   . waiting

examples:
  ocarina status
  ocarina status money/payday --json
"""

import argparse
import os
import time
from collections.abc import Iterator

from ocarina.cli import crontab, render
from ocarina.cli.common import open_session, print_json
from ocarina.cli.render import Cell, Styled
from ocarina.engine.fleet import survey
from ocarina.engine.health import Health, health
from ocarina.engine.session import Session
from ocarina.engine.status import Status, status_json, statuses
from ocarina.engine.wording import command
from ocarina.model.settings import Settings
from ocarina.timing.durations import format_duration

_SIGNS = {
    "success": "+",
    "failed_final": "x",
    "failed_retry": "r",
    "skipped": "-",
    "missed": "m",
    "running": ">",
    "waiting": ".",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="CHORD", help="without any, all chords")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        found = statuses(session, [session.chord(name) for name in args.names] or None)
        if args.json:
            print_json(status_json(session, status) for status in found)
            return 0
        _show_home(session)
        _show_workers(session)
        render.say()
        if not found:
            render.say(f"There are no chords yet. Write one: {command(session, 'new', 'hello')}")
            return 0
        now = time.time()
        render.table(
            ("chord", "state", "recent", "last", "next", "usually"),
            (_row(status, now) for status in found),
            wrap=("chord",),
            notes=[_note(session, status) for status in found],
        )
        if any(status.forecast.uncertain and status.next for status in found):
            render.say(
                "\n", Styled("* may change: its shouldRun can look at more than the time", "dim")
            )
    return 0


def _show_home(session: Session) -> None:
    home, lines = session.settings.home, crontab.installed_lines()
    ours = next(
        (its for its in lines if os.path.realpath(its.home) == os.path.realpath(home)), None
    )
    found = health(session, every_minute=bool(ours and ours.every_minute))
    last = "never"
    if found.last_tick:
        last = render.relative_time(found.last_tick, time.time())
        last += "" if ours else " (there is no crontab line for this home)"
    render.say(Styled("Home       ", "bold"), home)
    render.say(Styled("Last tick  ", "bold"), last)
    for warning in _warnings(session, found, None if ours else [line.home for line in lines]):
        render.warn(warning, stderr=False)


def _show_workers(session: Session) -> None:
    workers, queues, problems, _ = survey(session)
    for problem in problems:
        render.warn(problem, stderr=False)
    if queues:
        render.say()
        render.table(
            ("queue", "waiting", "running", "workers"),
            ([q.name, str(q.waiting), str(q.running), ", ".join(q.workers) or "-"] for q in queues),
            wrap=("workers",),
        )
    if workers:
        now = time.time()
        render.say()
        render.table(
            ("worker", "state", "busy", "seen", "queues"),
            (
                [
                    worker.name,
                    worker.state,
                    f"{worker.busy} of {worker.slots}",
                    render.relative_time(worker.seen, now),
                    ", ".join(worker.queues),
                ]
                for worker in workers
            ),
            wrap=("queues",),
        )


def _warnings(session: Session, found: Health, other_homes: list[str] | None) -> Iterator[str]:
    """`other_homes` is None if cron ticks this one."""
    if found.tick_problem:
        install = f"To add one: {command(session, 'install')}"
        if other_homes is None:
            remedy = f"The crontab line is there.\n  To look further: {command(session, 'check')}"
        elif other_homes:
            others = ", ".join(other_homes)
            remedy = f"The crontab line is for another home: {others}\n  {install}"
        else:
            remedy = f"There is no crontab line.\n  {install}"
        yield f"{found.tick_problem} {remedy}"
    yield from found._replace(tick_problem=None).warnings


def _row(status: Status, now: float) -> list[Cell]:
    last, usual = status.last, status.usual_duration
    where = f" on {last.worker}" if last and last.worker else ""
    return [
        status.chord.name,
        render.state(status.state),
        [Styled(_SIGNS[run.outcome], render.STYLES[run.outcome]) for run in status.recent],
        render.relative_time(last.started, now) + where if last and last.started else "-",
        _next(status, now),
        "-" if usual is None else format_duration(usual),
    ]


def _next(status: Status, now: float) -> str:
    if status.next:
        ahead = render.relative_time(status.next, now) if status.next > now else "next tick"
        return ahead + ("*" if status.forecast.uncertain else "")
    return "?" if status.forecast.gave_up_at and status.chord.has_should_run else "-"


def _note(session: Session, status: Status) -> str:
    cause = status.cause or ""
    if status.until:
        cause = f"Until {render.local_time(status.until, session.almanac.home_zone)}. {cause}"
    return render.first_line(cause, session.settings.chords)
