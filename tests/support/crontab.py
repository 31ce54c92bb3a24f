"""A `crontab` program that keeps its table in a temporary file."""

import sys

from ocarina.cli.crontab import HOURLY, MARK

_PROGRAM = """#!/bin/sh
table="$(dirname "$0")/table"
[ "$1" = -l ] || {write}
[ -e "$table" ] && exec cat "$table"
echo "no crontab for you" >&2; exit 1
"""


def give_crontab(home, *above, ticks=HOURLY, program=sys.executable, writable=False):
    """Lists `above`, then a line that ticks the home. With `ticks=None` there is no such line."""
    folder = home.path / "programs"
    folder.mkdir(exist_ok=True)
    write = 'exec cat > "$table"' if writable else "exit 2"
    (folder / "crontab").write_text(_PROGRAM.format(write=write))
    (folder / "crontab").chmod(0o755)
    if str(folder) not in home.variables["PATH"].split(":"):
        home.variables["PATH"] = f"{folder}:{home.variables['PATH']}"
    ours = [f"{ticks} {program} --home {home.path} {MARK}"] if ticks else []
    (folder / "table").write_text("".join(f"{line}\n" for line in (*above, *ours)))
    return folder
