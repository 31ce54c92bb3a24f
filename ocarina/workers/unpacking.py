"""A worker's copies of chords. Each keeps its folder, so that an edit costs it no environment."""

import io
import json
import os
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from threading import Lock

from ocarina.discovery.walk import walk
from ocarina.environments.records import file_stem, signature
from ocarina.kinds import Source, read_chords
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.files import replace_file
from ocarina.model.options import Options
from ocarina.model.settings import Settings
from ocarina.workers.orders import WrittenOrder


class Copies:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = Lock()
        self._read: dict[str, tuple[object, list[Chord]]] = {}

    def holds(self, order: WrittenOrder) -> bool:
        """Whether its files are here, as they were sent."""
        folder = self._folder(order)
        digest, files = _manifests(folder).get(order.name, (None, {}))
        is_intact = all(signature(f"{folder}/{name}") == was for name, was in files.items())
        return digest == order.bundle and is_intact

    def prepare(self, order: WrittenOrder, bundle: bytes | None) -> tuple[Chord, Settings]:
        """The order's chord, and the settings to play it with. Raises ChordError.

        `bundle` is None if its files are here already, and empty if the broker has lost them.
        """
        if bundle == b"":
            raise ChordError("The broker no longer has the chord's files.", "environment")
        own, folder = self._settings, self._folder(order)
        general = {**own.sections.get("ocarina", {}), "chords": folder}
        settings = Settings(
            own.home,
            {**own.sections, "ocarina": general, "aws": order.aws},
            inherited=own.inherited,
            environment=own.environment,
        )
        settings.dotenv = {**own.dotenv, **order.variables}
        with self._lock:
            if bundle:
                _unpack(bundle, folder, order)
            if self._read.get(folder, ("",))[0] != (read_from := (order.bundle, order.aws)):
                self._read[folder] = read_from, _chords_in(order, settings)
            chords = self._read[folder][1]
        named = [chord for chord in chords if chord.name == order.name]
        for chord in named or [chord for chord in chords if chord.fault]:
            return chord._replace(options=Options(**order.options)), settings
        raise ChordError(f"The worker found no chord called {order.name!r} in {order.path}.")

    def _folder(self, order: WrittenOrder) -> str:
        return os.path.join(self._settings.var, "worker", "chords", file_stem(order.shelf))


def _chords_in(order: WrittenOrder, settings: Settings) -> list[Chord]:
    path = os.path.join(settings.chords, order.path)
    name = next((found[1] for found in walk(settings.chords) if found[0] == path), order.name)
    return read_chords(Source(path, name, settings))


def _manifests(folder: str) -> dict[str, tuple[str | None, dict[str, object]]]:
    """For each chord that has files in the folder, its bundle's digest and their signatures."""
    try:
        return dict(json.loads(Path(f"{folder}.json").read_bytes()))
    except (OSError, ValueError):
        return {}


def _unpack(bundle: bytes, folder: str, order: WrittenOrder) -> None:
    """Unchanged files are not touched, nor another chord's, nor those that a run has made."""
    manifests = _manifests(folder)
    _, before = manifests.pop(order.name, (None, {}))
    files: dict[str, object] = {}
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        needed = set(archive.namelist()).union(*(theirs for _, theirs in manifests.values()))
        for name in before.keys() - needed:
            with suppress(OSError):
                os.unlink(os.path.join(folder, name))
        for entry in archive.infolist():
            path, content = Path(folder, entry.filename), archive.read(entry)
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.rmtree(path)
            if not path.exists() or path.read_bytes() != content:
                replace_file(str(path), content)
            path.chmod(entry.external_attr >> 16)
            files[entry.filename] = signature(str(path))
    manifests[order.name] = order.bundle, files
    replace_file(f"{folder}.json", json.dumps(manifests).encode())
