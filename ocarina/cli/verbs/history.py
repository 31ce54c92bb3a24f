"""Show past runs, newest first.

examples:
  ocarina history
  ocarina history backup --limit 1 --output      what it printed last time
  ocarina history --outcome failed --since 2027-03-01 --until 2027-04-01
  ocarina history money/payday --json
"""

import argparse
from collections.abc import Iterator
from datetime import tzinfo

from ocarina.cli import render
from ocarina.cli.choosing import recorded_name, row_count
from ocarina.cli.common import open_session, print_json, read_time
from ocarina.cli.render import Cell, Styled
from ocarina.engine.session import Session
from ocarina.engine.views import run_json
from ocarina.model.errors import OcarinaError, did_you_mean
from ocarina.model.run import OUTCOMES, Run
from ocarina.model.settings import Settings
from ocarina.timing.durations import format_duration

_OUTCOMES_MEANT = {name: (name,) for name in OUTCOMES} | {
    "failed": ("failed_retry", "failed_final")
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("chord", nargs="?", metavar="CHORD")
    add("--limit", type=row_count, default=50, metavar="N", help="how many rows (50)")
    add("--outcome", action="append", default=[], help=f"any of {', '.join(_OUTCOMES_MEANT)}")
    add("--since", "--from", metavar="TIME", help="due at or after TIME")
    add("--until", metavar="TIME", help="due before TIME")
    add("--output", action="store_true", help="show what each run printed")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        runs = session.ledger.history.search(
            chord=None if args.chord is None else recorded_name(session, args.chord),
            outcomes=list(_outcomes(",".join(args.outcome))),
            since=None if args.since is None else read_time(session, "--since", args.since),
            until=None if args.until is None else read_time(session, "--until", args.until),
            limit=args.limit,
        )
        if args.json:
            print_json(run_json(session, found) for found in runs)
        elif not runs:
            is_filtered = args.outcome or args.since or args.until
            render.say("No run matches." if is_filtered else "Nothing has run yet.", stderr=True)
        elif args.output:
            for found in runs:
                _show_in_full(session, found)
        else:
            zone = session.almanac.home_zone
            render.table(
                ("run", "due", "chord", "outcome", "took"),
                (_row(found, zone) for found in runs),
                wrap=("chord",),
                notes=[render.first_line(_remark(found, zone), settings.chords) for found in runs],
            )
    return 0


def _outcomes(written: str) -> Iterator[str]:
    for word in written.lower().replace(",", " ").split():
        if word not in _OUTCOMES_MEANT:
            hint = did_you_mean(word, _OUTCOMES_MEANT, if_close=True)
            every = f" Use {', '.join(_OUTCOMES_MEANT)}."
            raise OcarinaError(f"--outcome: there is no outcome {word!r}.{hint or every}")
        yield from _OUTCOMES_MEANT[word]


def _row(run: Run, zone: tzinfo) -> list[Cell]:
    took = "" if run.duration_ms is None else format_duration(run.duration_ms / 1000)
    due = render.local_time(run.due, zone)
    return [str(run.id), due, run.chord, render.state(run.outcome), took]


def _remark(run: Run, zone: tzinfo) -> str:
    parts = [f"Attempt {run.attempt}."] if run.attempt > 1 else []
    if run.first_due < run.due:
        parts.append(f"For all times since {render.local_time(run.first_due, zone)}.")
    return " ".join([*parts, run.error_message or run.error_kind or ""]).strip()


def _show_in_full(session: Session, run: Run) -> None:
    zone, shown = session.almanac.home_zone, run_json(session, run)
    _, due, _, outcome, took = _row(run, zone)
    render.say(
        Styled(f"Run {run.id} of {run.chord}", "bold"),
        "  ",
        due,
        "  ",
        outcome,
        f"  {took}".rstrip(),
    )
    output = render.without_colour(shown["output"]).rstrip()
    traceback = ((shown["error"] or {}).get("traceback") or "").rstrip()
    for text in (output, "" if traceback in output else traceback):
        if text:
            render.say(text)
    if remark := _remark(run, zone):
        render.say(Styled(remark, render.STYLES[run.outcome]))
    if shown["result"] is not None:
        render.say(Styled(f"Result: {shown['result']!r}", "dim"))
    render.say()
