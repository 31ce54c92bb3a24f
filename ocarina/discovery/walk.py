"""Listing the files that may hold chords."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from ocarina.kinds import TASK_COMPANIONS, TASK_FILE
from ocarina.model.errors import OcarinaError

_SKIPPED_STARTS = (".", "_", "#")
_BACKUP_ENDINGS = ("~", ".bak", ".old", ".orig", ".rej", ".save", ".swp", ".swo", ".tmp")
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")

Companions = tuple[tuple[str, os.stat_result], ...]
"""What else has a say in a file's chords: for a task, its folder and some files in it."""
Found = tuple[str, str, os.stat_result | OSError, Companions]
"""A file's path, its name as a chord, its status or why that cannot be had, and its companions."""


def walk(root: str) -> Iterator[Found]:
    pending = deque([(root, "")])
    visited = set()
    while pending:
        folder, prefix = pending.popleft()
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            yield folder, prefix.rstrip("/") or ".", error, ()
            continue
        if prefix and TASK_FILE in entries and not os.path.isdir(entries[TASK_FILE].path):
            yield _task(folder, prefix.rstrip("/"), status)
            continue
        if prefix and any(marker in entries for marker in ENVIRONMENT_MARKERS):
            continue
        for name in sorted(entries):
            if name.startswith(_SKIPPED_STARTS) or name.endswith(_BACKUP_ENDINGS):
                continue
            entry = entries[name]
            if not name.isascii():
                name = os.fsencode(name).decode(errors="replace")
            if entry.is_dir(follow_symlinks=False):
                if name != "node_modules":
                    pending.appendleft((entry.path, f"{prefix}{name}/"))
            elif entry.is_symlink() and os.path.isdir(entry.path):
                # Links come last, so a folder that is also reached directly keeps its own name.
                if name != "node_modules":
                    pending.append((entry.path, f"{prefix}{name}/"))
            else:
                chord_name = prefix + (name.rpartition(".")[0] or name)
                try:
                    status = entry.stat()
                except OSError as error:
                    yield entry.path, chord_name, error, ()
                    continue
                if stat.S_ISREG(status.st_mode):
                    yield entry.path, chord_name, status, ()


def check_name(name: str) -> None:
    """Raises OcarinaError unless a file for a chord of that name would be found."""
    for part in name.split("/"):
        if not part.strip() or part in (".", "..") or not part.isprintable():
            raise OcarinaError(
                f"{name!r} cannot name a chord. Give a path inside the chords folder, "
                "such as backup or money/payday."
            )
        if part.startswith(_SKIPPED_STARTS) or part == "node_modules":
            raise OcarinaError(
                f"{name!r} would never run, because node_modules and names that start with "
                f"{' '.join(_SKIPPED_STARTS)} are skipped. Choose another name."
            )


def status_of(path: str) -> os.stat_result | OSError:
    try:
        status = os.stat(path)
    except OSError as error:
        return error
    return status if stat.S_ISREG(status.st_mode) else OSError(0, "it is not a plain file")


def _task(folder: str, name: str, folder_status: os.stat_result) -> Found:
    companions = [(folder, folder_status)]
    for file_name in TASK_COMPANIONS:
        with suppress(OSError):
            companions.append((path := f"{folder}/{file_name}", os.stat(path)))
    path = f"{folder}/{TASK_FILE}"
    return path, name, status_of(path), tuple(companions)
