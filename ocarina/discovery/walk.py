"""Listing the files that may hold chords."""

import os
import stat
from collections import deque
from collections.abc import Iterator

from ocarina.kinds import kinds_for

_SKIPPED_STARTS = (".", "_", "#")
_BACKUP_ENDINGS = ("~", ".bak", ".old", ".orig", ".rej", ".save", ".swp", ".swo", ".tmp")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


def walk(root: str) -> Iterator[tuple[str, str, os.stat_result | OSError]]:
    """Each file's path, its name as a chord, and its status or why that cannot be had."""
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
            yield folder, prefix.rstrip("/") or ".", error
            continue
        if prefix and any(marker in entries for marker in _ENVIRONMENT_MARKERS):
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
            elif kinds_for(name):
                chord_name = prefix + (name.rpartition(".")[0] or name)
                try:
                    status = entry.stat()
                except OSError as error:
                    yield entry.path, chord_name, error
                    continue
                if stat.S_ISREG(status.st_mode):
                    yield entry.path, chord_name, status
