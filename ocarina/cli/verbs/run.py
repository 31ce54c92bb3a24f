"""Run a chord now, for real and recorded.

examples:
  ocarina run money/payday
  ocarina run money/payday --tweak "2027-03-25 09:00"   rehearse it for that time
"""

import argparse

from ocarina.cli.common import open_session
from ocarina.cli.tick import read_tweak
from ocarina.engine.foreground import run_now
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chord", metavar="CHORD")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings, live=True) as session:
        last = run_now(session, session.chord(args.chord), at=read_tweak(session, args))
        return int(session.failed or last.outcome != "success")
