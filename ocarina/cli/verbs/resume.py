"""Let paused or postponed chords run again.

examples:
  ocarina resume money/payday
  ocarina resume --all
"""

import argparse

from ocarina.cli import render
from ocarina.cli.choosing import add_chords_or_all, chords_or_all
from ocarina.cli.common import open_session, print_json
from ocarina.engine.control import resume
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_chords_or_all(parser)


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        names = chords_or_all(session, args)
        resumed = resume(session, names)
    if args.json:
        print_json({"chord": name} for name in resumed)
        return 0
    if resumed:
        render.say(f"Resumed {', '.join(resumed)}.")
    elif not names:
        render.say("No chord was paused or postponed.")
    for name in names or ():
        if name not in resumed:
            render.say(f"{name} was neither paused nor postponed.")
    return 0
