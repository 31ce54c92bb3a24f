"""Ocarina's line in the user's crontab. Every other line is kept byte for byte."""

import os
import pwd
import re
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ocarina.model.errors import OcarinaError

MARK = "# added by ocarina install"
CRON_PATH = "/usr/bin:/bin"
HOURLY = "0 * * * *"
EVERY_MINUTE = "* * * * *"

# Nothing is expanded, a # is part of the value, and only a pair of quotes round it all is removed.
VARIABLE = re.compile(r"""(["']?)([^\s=#*@"'][^\s="']*)\1\s*=\s*(["']?)(.*?)\3""")


class InstalledLine(NamedTuple):
    text: str
    home: str
    every_minute: bool
    argv: tuple[str, ...]


def make_line(argv: Sequence[str], *, every_minute: bool) -> str:
    for word in argv:
        if "\n" in word or "\r" in word or "\\" in word:
            raise OcarinaError(
                f"{word!r} has a line break or a backslash, which cron would not pass on. "
                "Rename the folder, or name it through a symlink."
            )
    # cron ends a command at a bare %, and drops the backslash before the shell sees it.
    command = shlex.join(argv).replace("%", r"\%")
    return f"{EVERY_MINUTE if every_minute else HOURLY} {command} {MARK}"


def installed_lines() -> list[InstalledLine]:
    """One for each home that cron ticks."""
    return list(filter(None, map(_ours, _read_if_possible())))


def installed_line(home: str | None = None) -> InstalledLine | None:
    """The line for `home`, or without one the first of ours."""
    return next((line for line in installed_lines() if home is None or _is_for(line, home)), None)


def add(line: str, home: str) -> bool:
    """Makes `line` the only one for `home`, and tells whether that changed anything."""
    before = read_lines()
    after = _without(before, home)
    places = [place for place, old in enumerate(before) if _is_for(_ours(old), home)]
    # It stays where it was, under the same MAILTO and PATH.
    after.insert(places[0] if places else len(after), line)
    return _write_if_changed(before, after)


def remove(home: str) -> bool:
    """Removes the line for `home`, and tells whether there was one."""
    before = read_lines()
    return _write_if_changed(before, _without(before, home))


def cron_variables(home: str | None = None) -> dict[str, str]:
    """The environment that cron gives a tick: its own few, and those set above our line."""
    variables = {"SHELL": "/bin/sh", "PATH": CRON_PATH}
    with suppress(KeyError):  # A container's user may have only a number.
        user = pwd.getpwuid(os.getuid())
        variables.update(HOME=user.pw_dir, LOGNAME=user.pw_name)
    for line in _read_if_possible():
        ours = _ours(line)
        if ours and (home is None or _is_for(ours, home)):
            break
        if setting := VARIABLE.fullmatch(line.strip()):
            variables[setting[2]] = setting[4]
    return variables


def _ours(line: str) -> InstalledLine | None:
    text = line.strip()
    if text.startswith("#") or not text.endswith(MARK):
        return None
    try:
        words = shlex.split(text.removesuffix(MARK).replace(r"\%", "%"))
        home = words[words.index("--home") + 1]
    except (ValueError, IndexError):
        return None
    fields = 1 if text.startswith("@") else 5
    return InstalledLine(text, home, words[:5] == EVERY_MINUTE.split(), tuple(words[fields:]))


def _is_for(line: InstalledLine | None, home: str) -> bool:
    return line is not None and os.path.realpath(line.home) == os.path.realpath(home)


def _without(lines: list[str], home: str) -> list[str]:
    return [line for line in lines if not _is_for(_ours(line), home)]


def _read_if_possible() -> list[str]:
    try:
        return read_lines()
    except OcarinaError:
        return []


def read_lines() -> list[str]:
    listed = _crontab("-l")
    if listed.returncode == 0:
        text = os.fsdecode(listed.stdout)
        return text.removesuffix("\n").split("\n") if text else []
    complaint = os.fsdecode(listed.stderr).strip()
    # To take any other failure for an empty crontab would be to overwrite the real one.
    if re.search("no crontab for|can't open .*No such file", complaint):
        return []
    raise OcarinaError(f"Your crontab cannot be read, so it was left alone: {complaint}")


def _write_if_changed(before: list[str], after: list[str]) -> bool:
    if after == before:
        return False
    written = _crontab("-", os.fsencode("".join(f"{line}\n" for line in after)))
    if written.returncode:
        complaint = os.fsdecode(written.stderr).strip()
        raise OcarinaError(f"crontab refused the change, and kept what it had: {complaint}")
    return True


def _crontab(argument: str, content: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    variables = {**os.environ, "LC_ALL": "C"}
    try:
        return subprocess.run(
            ["crontab", argument], input=content, capture_output=True, env=variables
        )
    except OSError as error:
        raise OcarinaError(
            f"`crontab` cannot be run: {error.strerror}. Install cron (on Debian: apt install "
            "cron), or give the command from `ocarina install --print` to another scheduler."
        ) from error
