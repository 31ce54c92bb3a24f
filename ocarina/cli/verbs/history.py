"""Show past runs, newest first.

examples:
  ocarina history
  ocarina history money/payday --limit 5 --json
"""

import argparse

from ocarina.cli.common import open_session, print_json
from ocarina.engine.views import run_json
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chord", nargs="?", metavar="CHORD")
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="how many rows (50)")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        name = args.chord
        if name and not session.ledger.knows(name):
            name = session.chord(name).name
        runs = session.ledger.history.search(chord=name, limit=args.limit)
        rows = (run_json(session, run) for run in runs)
        if args.json:
            print_json(rows)
        else:
            for row in rows:
                print(row["id"], row["due"], row["outcome"], row["chord"], sep="\t")
    return 0
