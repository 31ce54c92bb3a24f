"""A `crontab` program that only lists a temporary file, for verbs that read the crontab."""

import sys

from ocarina.cli.crontab import HOURLY, MARK

_PROGRAM = """#!/bin/sh
table="$(dirname "$0")/table"
[ "$1" = -l ] || exit 2
[ -e "$table" ] && exec cat "$table"
echo "no crontab for you" >&2; exit 1
"""


def give_crontab(home, *above, ticks=HOURLY, program=sys.executable):
    """Lists `above`, then a line that ticks the home. With `ticks=None` there is no such line."""
    folder = home.path / "programs"
    if not folder.exists():
        folder.mkdir()
        (folder / "crontab").write_text(_PROGRAM)
        (folder / "crontab").chmod(0o755)
        home.variables["PATH"] = f"{folder}:{home.variables['PATH']}"
    ours = [f"{ticks} {program} --home {home.path} {MARK}"] if ticks else []
    (folder / "table").write_text("".join(f"{line}\n" for line in (*above, *ours)))
    return folder
