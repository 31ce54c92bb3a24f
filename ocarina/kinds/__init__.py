"""One module for each kind of chord. A kind turns a file into Chords, and a Chord into a Command.

Its module has `read(source) -> list[Chord]` and `command(chord, call) -> Command`, and is
imported only when a file has changed or a chord is to be played.
"""

import importlib
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings

MAX_FILE_BYTES = 4 * 2**20

_KINDS_BY_SUFFIX = {".py": ("python",)}


class Source(NamedTuple):
    """A file that may hold chords."""

    path: str
    name: str
    """Its path from the chords folder, without the suffix."""

    def content(self) -> bytes:
        with open(self.path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ChordError(
                f"{self.path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB. "
                "If it holds no chord, start its name with _."
            )
        return content

    def error(self, line: int | None, cause: str) -> ChordError:
        return ChordError(f"{self.path}, line {line}: {cause}" if line else f"{self.path}: {cause}")


class Call(NamedTuple):
    """What a kind may need to make the command for one run."""

    settings: Settings
    folder: str
    """The run's folder."""
    input: Any = None


def kinds_for(file_name: str) -> tuple[str, ...]:
    """The kinds that may find chords in a file of that name, in the order to try them."""
    return _KINDS_BY_SUFFIX.get(file_name[file_name.rfind(".") :], ())


def read_chords(source: Source) -> list[Chord]:
    """The chords in a file, without running any of it. One that cannot be read is a broken one."""
    for kind in kinds_for(os.path.basename(source.path)):
        try:
            chords: list[Chord] = _module(kind).read(source)
        except ChordError as error:
            return [Chord(source.name, kind, source.path, fault=str(error))]
        if chords:
            return chords
    return []


def command_for(chord: Chord, call: Call) -> Command:
    """The chord's command, or one that must prepare for it first. Raises ChordError."""
    if chord.fault:
        raise ChordError(chord.fault)
    command: Command = _module(chord.kind).command(chord, call)
    return command


def environment_owners(chords: Iterable[Chord]) -> set[str]:
    """The names under which these chords' environments are kept."""
    return {chord.name for chord in chords}


def _module(kind: str) -> Any:
    return importlib.import_module(f"{__name__}.{kind}")
