"""Add the crontab line that makes cron tick this home.

Running it again replaces that line. All other lines are kept as they are.

examples:
  ocarina install                  tick at the top of each hour
  ocarina install --every-minute   for schedules finer than an hour
  ocarina install --print          show the line and change nothing
"""

import argparse
import os
import shutil
import sys

from ocarina.cli import crontab
from ocarina.environments import own_interpreter
from ocarina.model.settings import Settings
from ocarina.notify import alert_routes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--every-minute", action="store_true", help="tick each minute, not hourly")
    parser.add_argument("--print", action="store_true", help="only show the line")


def run(args: argparse.Namespace, settings: Settings) -> int:
    argv = [*_program(args.checkout), "--home", os.path.abspath(settings.home)]
    if args.chords:
        argv += ["--chords", os.path.abspath(settings.chords)]
    line = crontab.make_line(argv, every_minute=args.every_minute)
    if args.print:
        print(line)
        return 0

    changed = crontab.add(line, settings.home)
    print(f"{'Added to' if changed else 'Already in'} your crontab:\n{line}")
    for warning in _warnings(settings):
        print(f"Warning: {warning}", file=sys.stderr)
    return 0


def _program(checkout: str | None) -> list[str]:
    if checkout is None:
        script = os.path.abspath(sys.argv[0])
        if os.path.basename(script) == "ocarina" and os.access(script, os.X_OK):
            return [script]
        code = "import sys, ocarina.cli; sys.exit(ocarina.cli.main())"
        return [sys.executable, "-P", "-c", code]
    # Any Python 3 can start the launcher, and the system's is the least likely to go away.
    python = shutil.which("python3", path=crontab.CRON_PATH) or own_interpreter().base
    return [python, "-IS", os.path.join(checkout, "bin", "ocarina.py")]


def _warnings(settings: Settings) -> list[str]:
    warnings = []
    settings_file = settings.path("config/main.ini")
    if not alert_routes(settings):
        warnings.append(
            "no alert channel is set up, so a failure reaches you only if cron can send mail. "
            f"Fill in [pushover], or [email] and [alerts], in {settings_file}."
        )
    in_cron = crontab.cron_variables(settings.home)
    if only_here := sorted(
        name
        for name in settings.inherited
        if name.startswith("OCARINA_") and name != "OCARINA_HOME" and name not in in_cron
    ):
        warnings.append(
            f"cron will not have {', '.join(only_here)}. Put these settings in {settings_file}."
        )
    warnings.extend(
        f"your crontab also ticks {line.home}, which does not exist. "
        "Remove that line with `ocarina uninstall --all` and install again, or `crontab -e`."
        for line in crontab.installed_lines()
        if not os.path.isdir(line.home) and line.home != settings.home
    )
    return warnings
