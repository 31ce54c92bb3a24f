"""Remove the crontab line that ticks this home.

Chords, history and all other lines of the crontab are kept.

examples:
  ocarina uninstall
  ocarina uninstall --all       also the lines of other homes, such as one that has moved
  ocarina uninstall --systemd   remove the user unit instead
"""

import argparse

from ocarina.cli import crontab, systemd
from ocarina.cli.common import print_json
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--all", action="store_true", help="remove the line of every home")
    what.add_argument("--systemd", action="store_true", help="remove this home's user unit")


def run(args: argparse.Namespace, settings: Settings) -> int:
    if args.systemd:
        name = systemd.remove(settings.home)
        if args.json:
            print_json([{"home": settings.home}] if name else [])
        elif name:
            print(f"Removed {name}. If it is running, stop it:")
            print(f"  systemctl --user stop {name}\n  systemctl --user daemon-reload")
        else:
            print(f"There is no user unit for {settings.home}.")
        return 0
    others = [line.home for line in crontab.installed_lines()] if args.all else []
    removed = [home for home in (settings.home, *others) if crontab.remove(home)]
    if args.json:
        print_json({"home": home} for home in removed)
        return 0
    for home in removed:
        print(f"Removed the line for {home} from your crontab.")
    if not removed:
        print(f"Your crontab has no line for {settings.home}.")
    for line in crontab.installed_lines():
        print(f"It still ticks {line.home}; `ocarina uninstall --all` removes that too.")
    return 0
