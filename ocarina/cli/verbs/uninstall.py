"""Remove the crontab line that ticks this home.

Chords, history and all other lines of the crontab are kept.

examples:
  ocarina uninstall
  ocarina uninstall --all   also the lines of other homes, such as one that has moved
"""

import argparse

from ocarina.cli import crontab
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="remove the line of every home")


def run(args: argparse.Namespace, settings: Settings) -> int:
    others = [line.home for line in crontab.installed_lines()] if args.all else []
    removed = [home for home in (settings.home, *others) if crontab.remove(home)]
    for home in removed:
        print(f"Removed the line for {home} from your crontab.")
    if not removed:
        print(f"Your crontab has no line for {settings.home}.")
    for line in crontab.installed_lines():
        print(f"It still ticks {line.home}; `ocarina uninstall --all` removes that too.")
    return 0
