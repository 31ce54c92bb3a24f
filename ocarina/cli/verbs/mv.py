"""Rename a chord, with its history, state, pause and environment.

If its name has been changed already, by hand or inside a YAML file, this moves
the rest.

examples:
  ocarina mv payday money/payday
  ocarina mv payday money/           the same
"""

import argparse
import os

from ocarina.cli import render
from ocarina.cli.common import open_session, print_json
from ocarina.engine.renaming import rename
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chord", metavar="OLD")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("--merge", action="store_true", help="join a history that NEW already has")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        old, new, paths, followers, kept_own_state = rename(
            session, args.chord, args.new, merge=args.merge
        )
    if args.json:
        print_json([{"chord": new, "was": old}])
    elif paths:
        what = "folder" if os.path.isdir(paths[1]) else "file"
        render.explain(f"Renamed {old} to {new}. Its {what} is now {paths[1]}")
    else:
        render.say(f"What was kept for {old} now belongs to {new}.")
    is_file = paths and not os.path.isdir(paths[1])
    if paths and is_file and (folder := os.path.dirname(paths[0])) != os.path.dirname(paths[1]):
        render.warn(f"it now runs in another folder. Files that it uses in {folder} did not move.")
    if kept_own_state:
        render.warn(f"{new} keeps its own state. That of {old} is still in {settings.var}/state.")
    for follower in followers:
        render.warn(
            f"{follower.name} runs after {old!r}, and is broken until you change that to {new!r} "
            f"in {follower.path}"
        )
    return 0
