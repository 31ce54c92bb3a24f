"""Importing a user's files: always from source, and never hiding an installed module."""

from __future__ import annotations

import importlib.util
import os
import sys
import types
from importlib import machinery


class _SourceLoader(machinery.SourceFileLoader):
    """Ignores bytecode, whose stamp misses an edit of the same size within one second."""

    def get_code(self, fullname: str) -> types.CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def offer_libraries(folder: str, root: str) -> None:
    """Makes the files beside a chord, and those under the chords folder, importable."""

    def find_in(entry: str) -> machinery.FileFinder:
        inside = os.path.join(os.path.abspath(entry), "").startswith(os.path.join(root, ""))
        if not inside or "site-packages" in entry[len(root) :] or not os.path.isdir(entry):
            raise ImportError
        return machinery.FileFinder(
            entry,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (_SourceLoader, machinery.SOURCE_SUFFIXES),
        )

    sys.path_hooks.insert(0, find_in)
    # Last on the path, so that a chord called email.py hides nothing.
    sys.path.extend(dict.fromkeys((folder, root)))


def import_file(path: str) -> types.ModuleType:
    """Imports it under its own name if that is free, so that its functions can be pickled."""
    name = os.path.splitext(os.path.basename(path))[0]
    if not _finds(name, path):
        name, os.environ["OCARINA_CHORD"] = "__chord__", path
    spec = importlib.util.spec_from_file_location(name, path, loader=_SourceLoader(name, path))
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.argv = [path]
    execute_file(path, vars(module))
    return module


def execute_file(path: str, namespace: dict[str, object]) -> None:
    namespace["__file__"] = path
    exec(_SourceLoader("", path).get_code(""), namespace)


def _finds(name: str, path: str) -> bool:
    """Whether `import name` would give the file at `path`."""
    if "." in name or name in sys.modules:
        return False
    found = importlib.util.find_spec(name)
    return found is not None and found.origin == path
