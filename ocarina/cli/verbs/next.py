"""Show what will run, and when. It never calls `main`.

examples:
  ocarina next                         each chord's next run
  ocarina next money/payday --count 12
  ocarina next --from 2027-03-01 --until 2027-04-01 --json
  ocarina next money/payday --calendar
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

from ocarina.cli import render
from ocarina.cli.choosing import row_count
from ocarina.cli.common import open_session, read_time
from ocarina.cli.months import draw_months, first_of_month
from ocarina.cli.render import Styled
from ocarina.engine.explaining import Notes, rule_in_words
from ocarina.engine.forecast import Forecast, forecast
from ocarina.engine.postponing import is_postponed
from ocarina.engine.session import Session
from ocarina.ledger.pauses import FOREVER
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.timing.schedule import DAY
from ocarina.timing.times import iso

_COUNT_FOR_ONE = 5
_MONTHS_DRAWN = 3
_MOST_YEARS = 100
_MOST_ROWS = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("chord", nargs="?", metavar="CHORD")
    add("--from", dest="start", metavar="TIME", help="begin at TIME, not now")
    add("--until", metavar="TIME", help="all runs before TIME")
    add("--count", type=row_count, metavar="N", help="runs for each chord (1, or 5 for CHORD)")
    add("--calendar", action="store_true", help="draw months (3, or up to --until)")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        chords = session.chords.values() if args.chord is None else [session.chord(args.chord)]
        start, until = _span(session, args)
        count = args.count or (None if until else _COUNT_FOR_ONE if args.chord else 1)
        with render.progress("Working out the forecast"):
            found = forecast(session, chords, start, until, count)
        if args.json:
            _print_json(found, session.almanac.home_zone)
        else:
            if args.calendar:
                _draw(found, start, until, session.almanac.home_zone)
            else:
                _list(session, found)
            _say_rules(session, found)
        for its in found:
            if its.fault:
                render.warn(f"{its.chord.name} is broken: {its.fault}")
            elif its.gave_up_at and (its.moments or until):
                end = render.local_time(its.gave_up_at, session.almanac.home_zone)
                render.warn(f"the forecast for {its.chord.name} ends at {end}. Go on with --from.")
        return int(any(its.fault for its in found))


def _span(session: Session, args: argparse.Namespace) -> tuple[int, int | None]:
    zone = session.almanac.home_zone
    start = int(time.time()) + 1 if args.start is None else read_time(session, "--from", args.start)
    if args.until is None:
        if not args.calendar or args.count:
            return start, None
        end = first_of_month(datetime.fromtimestamp(start, zone).date(), _MONTHS_DRAWN)
        return start, read_time(session, "--from", end.isoformat())
    until = read_time(session, "--until", args.until)
    if until < start:
        raise OcarinaError(
            f"--until: {args.until!r} is before the start, {render.local_time(start, zone)}. "
            "Give a later time, or an earlier --from."
        )
    if until - start > _MOST_YEARS * 366 * DAY:
        raise OcarinaError(f"--until: {args.until!r} is too far. The limit is {_MOST_YEARS} years.")
    return start, until


def _print_json(found: Sequence[Forecast], zone: tzinfo) -> None:
    """As `print_json` would, but each name and time is encoded once, not once a row."""
    openings_at: dict[int, list[str]] = defaultdict(list)
    for its in found:
        opening = f'\n{{"chord": {json.dumps(its.chord.name)}, "time": '
        for moment in its.moments:
            openings_at[moment.at].append(opening)
    separator = "["
    for at in sorted(openings_at):
        closing = f'"{iso(at, zone)}"}}'
        sys.stdout.write(separator + f"{closing},".join(openings_at[at]) + closing)
        separator = ","
    print("\n]" if openings_at else "[]")


def _list(session: Session, found: Sequence[Forecast]) -> None:
    total = sum(len(its.moments) for its in found)
    if total > _MOST_ROWS:
        raise OcarinaError(
            f"That is {total:,} runs, and a table holds {_MOST_ROWS:,}. "
            "Narrow it with --until or --count, or use --calendar or --json."
        )
    if not total:
        render.say("Nothing is due." if found else "There are no chords yet.")
        return
    zone, now, notes = session.almanac.home_zone, time.time(), Notes(session)
    runs_at = defaultdict(list)
    for its in found:
        name = its.chord.name + ("*" if its.uncertain else "")
        for moment in its.moments:
            runs_at[moment.at].append((name, notes.on(its.chord, moment) or ""))
    rows: list[tuple[str, ...]] = []
    for at in sorted(runs_at):
        when = (render.local_time(at, zone), render.relative_time(at, now))
        rows += (when + run for run in runs_at[at])
    if any(row[-1] for row in rows):
        render.table(("time", "when", "chord", "note"), rows, wrap=("chord", "note"))
    else:
        render.table(("time", "when", "chord"), (row[:-1] for row in rows), wrap=("chord",))


def _draw(found: Sequence[Forecast], start: int, until: int | None, zone: tzinfo) -> None:
    instants = {moment.at for its in found for moment in its.moments}
    end = until - 1 if until else max(instants, default=start)
    first, last, *days = (datetime.fromtimestamp(at, zone).date() for at in (start, end, *instants))
    draw_months(first, last, set(days))


def _say_rules(session: Session, found: Sequence[Forecast]) -> None:
    render.say()
    pauses = session.pauses()
    for its in found:
        if not its.fault:
            remarks = "; ".join(_remarks(session, its, pauses.until(its.chord.name)))
            words = Styled(f" ({remarks})" if remarks else "", "yellow")
            render.explain(Styled(its.chord.name, "bold"), f": {rule_in_words(its.chord)}", words)


def _remarks(session: Session, its: Forecast, paused_until: float) -> Iterator[str]:
    zone = session.almanac.home_zone
    if paused_until == FOREVER:
        yield "paused"
    elif paused_until > time.time():
        yield f"paused until {render.local_time(paused_until, zone)}"
    standing = session.ledger.standings.get(its.chord.name)
    if standing.postponed_until and is_postponed(standing, time.time()):
        yield f"postponed until {render.local_time(standing.postponed_until, zone)}"
    if its.gave_up_at and not its.moments:
        yield f"not due before {render.local_time(its.gave_up_at, zone)}"
    if its.uncertain:
        yield "* may depend on more than the time"
