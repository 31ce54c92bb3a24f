"""What the checks look at."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ocarina.discovery.walk import walk
from ocarina.engine import wording
from ocarina.engine.checks.python_file import PythonFile, read_python
from ocarina.engine.forecast import is_imported
from ocarina.engine.health import Health, health
from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.settings import Settings


class Cron(NamedTuple):
    """What the user's crontab says of this home."""

    schedule: str | None = None
    """The time fields of its line, if it has one."""
    argv: tuple[str, ...] = ()
    every_minute: bool = False
    other_homes: tuple[str, ...] = ()


class Survey:
    def __init__(
        self,
        session: Session,
        shell: Settings,
        cron: Cron,
        names: Sequence[str] = (),
        on_progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        """With `names`, it covers those chords and not the home."""
        self.session = session
        self.settings = session.settings
        """As a tick under cron has them."""
        self.shell = shell
        """The same, with this shell's variables laid over cron's."""
        self.cron = cron
        self.on_progress = on_progress
        self.now = int(time.time())
        self.is_whole = not names
        self.broken: set[str] = set()
        """The chords that have an error so far."""
        self._files: dict[str, PythonFile | None] = {}
        self.chords = list(session.chords.values())
        self.libraries = self._all_libraries
        """The paths of Python files that are no chord, by the name that they would have as one."""
        if names:
            meant = {name: self._library_called(name) for name in names}
            chosen = {session.chord(name).name for name, library in meant.items() if not library}
            self.chords = [chord for chord in self.chords if chord.name in chosen]
            self.libraries = {n: path for n, path in self.libraries.items() if n in meant.values()}

    @property
    def settings_file(self) -> str:
        return self.settings.path("config/main.ini")

    @cached_property
    def files(self) -> list[tuple[str, str, os.stat_result]]:
        """The path, name and status of all that discovery looks at."""
        found = (entry[:3] for entry in walk(self.settings.chords))
        return [(path, name, its) for path, name, its in found if not isinstance(its, OSError)]

    @cached_property
    def health(self) -> Health:
        return health(self.session, every_minute=self.cron.every_minute)

    def command(self, *arguments: str) -> str:
        return f"`{wording.command(self.session, *arguments)}`"

    def sound_chords(self) -> list[Chord]:
        return [chord for chord in self.chords if chord.name not in self.broken]

    def is_loaded_here(self, chord: Chord) -> bool:
        """A worker has its own packages and programs, of which this machine's say nothing."""
        return chord.name not in self.broken and (not chord.options.worker or is_imported(chord))

    def local_chords(self) -> list[Chord]:
        return list(filter(self.is_loaded_here, self.chords))

    def python(self, path: str) -> PythonFile | None:
        if path not in self._files:
            self._files[path] = read_python(path, self.settings)
        return self._files[path]

    def python_chords(self) -> Iterator[tuple[Chord, PythonFile]]:
        for chord in self.chords:
            if chord.kind == "python" and not chord.fault and (file := self.python(chord.path)):
                yield chord, file

    def with_libraries(self, file: PythonFile) -> list[PythonFile]:
        """The file, and those in the chords folder that it imports, however indirectly."""
        folders = (os.path.dirname(file.path), self.settings.chords)
        reached = [file]
        for importer in reached:
            for path in importer.local_imports(folders):
                if (library := self.python(path)) and library not in reached:
                    reached.append(library)
        return reached

    @cached_property
    def _all_libraries(self) -> dict[str, str]:
        of_chords = {chord.path for chord in self.session.chords.values()}
        return {
            name: path
            for path, name, _ in self.files
            if path.endswith(".py") and path not in of_chords
        }

    def _library_called(self, given: str) -> str | None:
        """A file whose `shouldRun` is misspelt is no chord, but its owner thinks that it is."""
        if given in self.session.chords:
            return None
        paths = (os.path.abspath(given), os.path.join(self.settings.chords, given))
        found = (n for n, path in self._all_libraries.items() if n == given or path in paths)
        return next(found, None)
