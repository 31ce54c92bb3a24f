"""With no verb: a tick, a rehearsal, a backfill or a dry run."""

import argparse
import time

from ocarina.cli.common import open_session, print_json, read_time
from ocarina.engine.passes import run_tick
from ocarina.engine.session import Session
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        hour_ending = read_tweak(session, args)
        if args.dry_run:
            return _dry_run(session, hour_ending, args.json)
        problems = (*settings.unknown, *filter(None, [args.setup_error]))
        newest = _newest_row(session) if args.tweak else None
        run_tick(session, hour_ending, problems)
        if args.tweak and _newest_row(session) == newest:
            what = "is left to run for" if args.live else "is due in"
            session.console.progress(f"Nothing {what} the hour up to {args.tweak}.")
        return 2 if settings.unknown else int(session.failed)


def _newest_row(session: Session) -> list[int]:
    return [row.id for row in session.ledger.history.search(limit=1)]


def read_tweak(session: Session, args: argparse.Namespace) -> int | None:
    if not args.tweak:
        return None
    at = read_time(session, "--tweak", args.tweak)
    if args.live and at > time.time():
        raise OcarinaError(
            f"{args.tweak} is in the future, and --live runs chords for real. "
            "To rehearse it, leave --live out."
        )
    session.console.debug(f"Applied tweak {args.tweak}")
    return at


def _dry_run(session: Session, hour_ending: int | None, as_json: bool) -> int:
    from ocarina.engine.dry_run import preview
    from ocarina.timing.times import iso

    entries, faults = preview(session, hour_ending)
    zone = session.almanac.home_zone
    rows = [
        {
            "chord": chord.name,
            "time": iso(entry.moments[-1].at, zone),
            "action": "miss" if entry.fate == "missed" else "run",
        }
        for chord, entry in entries
    ]
    if as_json:
        print_json(rows)
    else:
        for row in rows:
            print(f"would {row['action']:4} {row['time'].replace('T', ' ')}  {row['chord']}")
        if not rows:
            session.console.progress("Nothing is due.")
    for chord, fault in faults:
        session.console.error(f"{chord.name} is broken: {fault}")
    return int(bool(faults))
