"""A chord's bundle: its own files, the libraries that it imports, and its local requirements."""

import ast
import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from ocarina.discovery.walk import ENVIRONMENT_MARKERS
from ocarina.kinds import Source, files_of, needs_of
from ocarina.kinds.python.syntax import parse
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings

MOST_BYTES = 32 * 2**20
MOST_FILES = 5000
_MADE_WHERE_IT_RUNS = ("__pycache__", "node_modules")


def pack(chord: Chord, settings: Settings) -> bytes:
    """A zip file, which is the same for the same content. Raises ChordError."""
    bundle, size = io.BytesIO(), 0
    try:
        with zipfile.ZipFile(bundle, "w") as archive:
            for path in sorted(_gather(chord, settings)):
                status = os.stat(path)
                if (size := size + status.st_size) > MOST_BYTES:
                    raise _too_much(f"{MOST_BYTES >> 20} MiB", path)
                entry = zipfile.ZipInfo(os.path.relpath(path, settings.chords))
                entry.external_attr = (0o700 if status.st_mode & 0o100 else 0o600) << 16
                with open(path, "rb") as file:
                    archive.writestr(entry, file.read())
    except (OSError, UnicodeError) as error:
        raise ChordError(f"Its files cannot be sent to a worker: {error}") from None
    return bundle.getvalue()


def _gather(chord: Chord, settings: Settings) -> set[str]:
    root = settings.chords
    if not _travels(chord.path, root):
        raise ChordError(f"{chord.path} is outside {root}, so it cannot be sent to a worker.")
    own = files_of(chord, settings)
    # A job's script may lie in another folder than its list, and imports from there.
    folders = tuple({root, *map(os.path.dirname, filter(os.path.isfile, [chord.path, *own]))})
    pending = [*own, *_local_requirements(chord)]
    files: set[str] = set()
    seen = set()
    while pending:
        path = os.path.normpath(pending.pop())
        if path in seen or not _travels(path, root):
            continue
        seen.add(path)
        if len(seen) > MOST_FILES:
            raise _too_much(f"{MOST_FILES:,} files and folders", path)
        if os.path.isdir(path):
            pending += _inside(path)
        elif os.path.isfile(path):
            files.add(path)
            if path.lower().endswith(".py"):
                pending += _imported_by(Source(path, "", settings), folders)
    return files


def _travels(path: str, root: str) -> bool:
    """Nothing hidden does, nor anything from outside the chords folder, which starts with `..`."""
    parts = os.path.relpath(path, root).split(os.sep)
    return not any(part.startswith(".") or part in _MADE_WHERE_IT_RUNS for part in parts)


def _inside(folder: str) -> list[str]:
    names = os.listdir(folder)
    if any(marker in names for marker in ENVIRONMENT_MARKERS):
        return []
    return [os.path.join(folder, name) for name in names]


def _local_requirements(chord: Chord) -> Iterator[str]:
    needs = needs_of(chord)
    if not needs or not needs.requirements:
        return
    from ocarina.environments.requirements import Requirements

    for line in needs.requirements:
        with suppress(ChordError):  # It may be a path that only the worker has.
            read = Requirements([line], needs.folder)
            for option, _, url in (its.partition(" file://") for its in read.lines):
                yield from [unquote(url)] if option == "--find-links" else []
            for path in read.watched:
                is_project = os.path.basename(path) == "pyproject.toml"
                yield os.path.dirname(path) if is_project else path


def _imported_by(source: Source, folders: tuple[str, ...]) -> Iterator[str]:
    try:
        content = source.content()
        tree = parse(source, content) if b"import" in content else ast.Pass()
    except ChordError:
        return  # If it is ever imported, that tells what is wrong with it.
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                for alias in names:
                    yield from _modules(alias.name, folders)
            case ast.ImportFrom(module=module, names=names, level=level):
                starts = (os.path.join(source.path, *[".."] * level),) if level else folders
                for alias in names:
                    name = f"{module}.{alias.name}" if module else alias.name
                    yield from _modules(name, map(os.path.normpath, starts))
            case ast.Call(
                func=ast.Name(id="import_module" | "__import__")
                | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield from _modules(name, folders)


def _modules(dotted: str, folders: Iterable[str]) -> Iterator[str]:
    """A package with an `__init__.py` comes whole. Of a plain folder, only the file does."""
    for path in folders:
        for part in dotted.split("."):
            path = os.path.join(path, part)
            if os.path.isfile(os.path.join(path, "__init__.py")):
                yield path
            elif os.path.isfile(f"{path}.py"):
                yield f"{path}.py"


def _too_much(limit: str, path: str) -> ChordError:
    return ChordError(
        f"A chord is sent to a worker with at most {limit}, and {path} goes past that. "
        "Keep bulky data on the worker, or in a folder whose name starts with a dot."
    )
