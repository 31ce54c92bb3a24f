"""Files in `var/cache`. One that is missing, damaged or out of date costs only time."""

import os
import pickle
import sys
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

import ocarina
from ocarina.model.files import replace_file
from ocarina.model.settings import Settings

_PACKAGES_THAT_SHAPE_CACHES = ("discovery", "kinds", "model", "timing", "runtime/core")


class Cache:
    def __init__(self, settings: Settings, name: str, valid_for: object) -> None:
        self._settings = settings
        self._path = os.path.join(settings.var, "cache", name)
        self._seed = zlib.crc32(ascii((_code_stamp(), valid_for)).encode())

    def load(self) -> Any:
        try:
            with open(self._path, "rb") as file:
                checksum, content = file.read(4), file.read()
        except OSError:
            return None
        return pickle.loads(content) if content and checksum == self._checksum(content) else None

    def save(self, value: Any) -> None:
        content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with suppress(OSError):
            self._settings.var_folder("cache")
            replace_file(self._path, self._checksum(content) + content)

    def _checksum(self, content: bytes) -> bytes:
        """Starts from what the content is valid for, so a stale file fails as a damaged one."""
        return zlib.crc32(content, self._seed).to_bytes(4)


@cache
def _code_stamp() -> object:
    """Changes with any upgrade of Ocarina or Python, also by `git pull`."""
    pending = [os.path.join(ocarina.__path__[0], name) for name in _PACKAGES_THAT_SHAPE_CACHES]
    stamps = []
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.name.endswith(".py"):
                    stamps.append(entry.stat().st_ctime_ns)
                elif entry.is_dir() and entry.name != "__pycache__":
                    pending.append(entry.path)
    return sys.version, sum(stamps)
