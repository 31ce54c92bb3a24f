"""Add the crontab line that makes cron tick this home.

Running it again replaces that line. All other lines are kept as they are.

examples:
  ocarina install                  tick at the top of each hour
  ocarina install --every-minute   for schedules finer than an hour
  ocarina install --print          show the line and change nothing
  ocarina install --systemd        write a user unit for `ocarina serve` instead
"""

import argparse
import os
import shutil
import sys
from collections.abc import Container

import ocarina
from ocarina.cli import crontab, systemd
from ocarina.cli.common import print_json
from ocarina.environments import own_interpreter
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.notify import alert_routes

# Apple's comes last, since it is a stub that stops working when macOS is upgraded.
_PYTHONS_ON_MACOS = "/opt/homebrew/bin:/usr/local/bin:/usr/bin"
_GUARDED_ON_MACOS = (
    "~/Desktop/",
    "~/Documents/",
    "~/Downloads/",
    "~/Library/CloudStorage/",
    "~/Library/Mobile Documents/",
    "/Volumes/",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--every-minute", action="store_true", help="tick each minute, not hourly")
    how.add_argument("--systemd", action="store_true", help="have systemd run `ocarina serve`")
    parser.add_argument("--print", action="store_true", help="only show the line or the unit")


def run(args: argparse.Namespace, settings: Settings) -> int:
    argv = [*_program(args.checkout), "--home", os.path.abspath(settings.home)]
    if args.chords:
        argv += ["--chords", os.path.abspath(settings.chords)]
    if args.systemd:
        return _install_unit(systemd.make_unit([*argv, "serve"], settings.home), settings, args)
    line = crontab.make_line(argv, every_minute=args.every_minute)
    if args.print:
        _show(args, line, line=line)
        return 0

    changed = crontab.add(line, settings.home)
    _show(args, f"{'Added to' if changed else 'Already in'} your crontab:\n{line}", line=line)
    for warning in _warnings(settings):
        print(f"Warning: {warning}", file=sys.stderr)
    return 0


def _show(args: argparse.Namespace, words: str, **facts: str | None) -> None:
    if args.json:
        print_json([facts])
    else:
        print(words)


def _install_unit(unit: str, settings: Settings, args: argparse.Namespace) -> int:
    if args.print:
        _show(args, unit.removesuffix("\n"), unit=unit, file=None)
        return 0
    if sys.platform == "darwin":
        raise OcarinaError("macOS has no systemd. Leave --systemd out, and cron ticks this home.")
    path = systemd.write(unit, settings.home)
    name = os.path.basename(path)
    words = (
        f"Wrote {path}\nTo start it now and at each boot, also while you are logged out:\n"
        f"  systemctl --user daemon-reload\n  systemctl --user enable --now {name}\n"
        "  loginctl enable-linger"
    )
    _show(args, words, unit=unit, file=path)
    for warning in _settings_warnings(settings, "systemd", (), "you read the journal"):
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
    folders = _PYTHONS_ON_MACOS if sys.platform == "darwin" else crontab.CRON_PATH
    python = shutil.which("python3", path=folders) or own_interpreter().base
    return [python, "-IS", os.path.join(checkout, "bin", "ocarina.py")]


def _settings_warnings(
    settings: Settings, starter: str, its_variables: Container[str], last_resort: str
) -> list[str]:
    warnings = []
    settings_file = settings.path("config/main.ini")
    if not alert_routes(settings):
        warnings.append(
            f"no alert channel is set up, so a failure reaches you only if {last_resort}. "
            f"Fill in [pushover], or [email] and [alerts], in {settings_file}."
        )
    if only_here := sorted(
        name
        for name in settings.inherited
        if name.startswith("OCARINA_") and name != "OCARINA_HOME" and name not in its_variables
    ):
        warnings.append(
            f"{starter} will not have {', '.join(only_here)}. "
            f"Put these settings in {settings_file}."
        )
    return warnings


def _warnings(settings: Settings) -> list[str]:
    in_cron = crontab.cron_variables(settings.home)
    warnings = _settings_warnings(settings, "cron", in_cron, "cron can send mail")
    warnings.extend(
        f"your crontab also ticks {line.home}, which does not exist. "
        "Remove that line with `ocarina uninstall --all` and install again, or `crontab -e`."
        for line in crontab.installed_lines()
        if not os.path.isdir(line.home) and line.home != settings.home
    )
    guarded = tuple(map(os.path.expanduser, _GUARDED_ON_MACOS if sys.platform == "darwin" else ()))
    warnings.extend(
        f"macOS keeps cron out of {folder}. Move it, or give /usr/sbin/cron Full Disk Access "
        "under Privacy & Security in System Settings."
        for folder in dict.fromkeys((settings.home, settings.chords, ocarina.__path__[0]))
        if f"{os.path.realpath(folder)}/".startswith(guarded)
    )
    return warnings
