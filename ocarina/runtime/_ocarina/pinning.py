"""Keeps a process on the code that it began with, while an upgrade replaces or removes the files.

Much is imported late, such as all that words and sends an alert. Reading the sources ahead takes
a small part of the time that importing them would.
"""

from __future__ import annotations

import os
import sys
import types
from functools import cache
from importlib import machinery, util


class _HeldSource(machinery.SourceFileLoader):
    """Bytecode on disk is used only if its stamp is that of the held source."""

    def __init__(self, name: str, path: str) -> None:
        super().__init__(name, path)
        with open(path, "rb", buffering=0) as file:
            self._modified = os.fstat(file.fileno()).st_mtime
            self._source = file.readall()

    def path_stats(self, path: str) -> dict[str, float]:
        return {"mtime": self._modified, "size": len(self._source)}

    def get_data(self, path: str) -> bytes:
        return self._source if path == self.path else super().get_data(path)

    def set_data(self, path: str, data: object, *, _mode: int = 0o666) -> None:
        if os.path.exists(self.path):  # Otherwise this would bring a removed folder back.
            super().set_data(path, data, _mode=_mode)  # type: ignore[arg-type]


class _Finder:
    def __init__(self) -> None:
        self._loaders: dict[str, _HeldSource] = {}

    def hold(self, package: str, folder: str) -> None:
        for entry in list(os.scandir(folder)):
            if entry.name.endswith(".py") and not entry.name.startswith("."):
                name = f"{package}.{entry.name[:-3]}".removesuffix(".__init__")
                if name not in sys.modules:
                    self._loaders[name] = _HeldSource(name, entry.path)
            elif entry.name != "__pycache__" and entry.is_dir():
                self.hold(f"{package}.{entry.name}", entry.path)

    def find_spec(self, name: str, *_: object, **__: object) -> machinery.ModuleSpec | None:
        if loader := self._loaders.get(name):
            return util.spec_from_file_location(name, loader.path, loader=loader)
        return None


@cache
def pin(package: types.ModuleType) -> None:
    """From now on, its modules are imported as they are now."""
    finder = _Finder()
    finder.hold(package.__name__, package.__path__[0])
    sys.meta_path.insert(0, finder)
