"""The systemd user unit that keeps `ocarina serve` running for a home."""

import glob
import os
import zlib
from collections.abc import Sequence

from ocarina.model.errors import OcarinaError
from ocarina.model.files import replace_file

_UNIT = """\
{mark}
# Keep changes, such as another port, in a drop-in: systemctl --user edit NAME

[Unit]
Description=Ocarina, the script scheduler
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Restart=always
RestartSec=5
# TERM goes to Ocarina alone, which gives running chords their grace period.
KillMode=mixed
TimeoutStopSec=90
# A chord that runs out of memory must not take the scheduler with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


def make_unit(argv: Sequence[str], home: str) -> str:
    for word in argv:
        if not word.isprintable():
            raise OcarinaError(
                f"{word!r} has a character that a unit file cannot hold. "
                "Rename the folder, or name it through a symlink."
            )
    program, *arguments = argv
    # Variables are expanded in the arguments, but not in the program's path.
    words = [program, *(word.replace("$", "$$") for word in arguments)]
    return _UNIT.format(mark=_mark(home), command=" ".join(map(_quoted, words)))


def write(unit: str, home: str) -> str:
    """Returns the path. The first home gets the plain name, and no other unit is overwritten."""
    plain, own = _paths(home)
    path = _installed(home) or (own if os.path.lexists(plain) else plain)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    replace_file(path, unit.encode(), mode=0o644)
    return path


def remove(home: str) -> str | None:
    """Removes the unit and the links that enable it. Returns its name, if there was one."""
    if not (path := _installed(home)):
        return None
    folder, name = os.path.split(path)
    for file in (*glob.glob(f"{glob.escape(folder)}/*.wants/{name}"), path):
        os.unlink(file)
    return name


def _installed(home: str) -> str | None:
    for path in filter(os.path.isfile, _paths(home)):
        with open(path, encoding="utf-8", errors="replace") as file:
            if _mark(home) in file.read().splitlines():
                return path
    return None


def _paths(home: str) -> tuple[str, str]:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    stem = os.path.join(config, "systemd", "user", "ocarina")
    return (
        f"{stem}.service",
        f"{stem}-{zlib.crc32(os.fsencode(os.path.realpath(home))):08x}.service",
    )


def _mark(home: str) -> str:
    return f"# Written by `ocarina install --systemd` for {os.path.realpath(home)!r}."


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"' if set(word) & set(" \"'\\;") else escaped
