"""One module for each kind of chord. A kind turns a file into Chords, and a Chord into a Command.

Its module has `read(source) -> list[Chord]` and `command(chord, call) -> Command`, and is
imported only when a file has changed or a chord is to be played. It may also have its own
`remarks`, `can_be_asked`, `needs_of` and `files_of`, which are not asked about a chord that
could not be read.
"""

import importlib
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings

if TYPE_CHECKING:
    from ocarina.environments import Needs

MAX_FILE_BYTES = 4 * 2**20
TASK_FILE = "task.json"
TASK_COMPANIONS = ("package.json", "Dockerfile")
"""The other files that decide what a task folder runs."""

KIND_BY_SUFFIX = {".py": "python", ".yaml": "yaml_jobs", ".yml": "yaml_jobs"}


class Source(NamedTuple):
    """A file that may hold chords."""

    path: str
    name: str
    """Its path from the chords folder, without the suffix. For a task, its folder's."""
    settings: Settings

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
    if file_name == TASK_FILE:
        return ("task",)
    kind = KIND_BY_SUFFIX.get(os.path.splitext(file_name)[1].lower())
    return ("script", kind) if kind else ("script",)


def read_chords(source: Source, kinds: Iterable[str] = ()) -> list[Chord]:
    """The chords in a file, without running any of it. One that cannot be read is a broken one."""
    for kind in kinds or kinds_for(os.path.basename(source.path)):
        try:
            chords: list[Chord] = _module(kind).read(source)
        except ChordError as error:
            return [Chord(source.name, kind, source.path, fault=str(error))]
        except OSError:
            raise
        except Exception as error:  # However odd one file is, the others must run.
            fault = str(source.error(None, f"it cannot be read. {type(error).__name__}: {error}"))
            return [Chord(source.name, kind, source.path, fault=fault)]
        if chords:
            return chords
    return []


def command_for(chord: Chord, call: Call) -> Command:
    """The chord's command, or one that must prepare for it first. Raises ChordError."""
    if chord.fault:
        raise ChordError(chord.fault)
    command: Command = _module(chord.kind).command(chord, call)
    return command


def remarks(chord: Chord, settings: Settings) -> list[str]:
    """What its owner should know that does not make it broken, such as a missing program."""
    answer = _optional(chord, "remarks")
    return answer(chord, settings) if answer and not chord.fault else []


def can_be_asked(chord: Chord) -> bool:
    """Whether its command, given a request with "questions", loads the code and plays nothing."""
    answer = _optional(chord, "can_be_asked")
    return bool(answer and not chord.fault and answer(chord))


def needs_of(chord: Chord) -> "Needs | None":
    """What its Python environment must hold. None if it has none of its own."""
    answer = _optional(chord, "needs_of")
    return answer(chord) if answer else None


def files_of(chord: Chord, settings: Settings) -> list[str]:
    """The files and folders that another machine needs to play it."""
    answer = _optional(chord, "files_of")
    return answer(chord, settings) if answer else [chord.path]


def environment_owners(chords: Iterable[Chord]) -> set[str]:
    """The names under which these chords' environments are kept."""
    owners = set()
    for chord in chords:
        if needs := needs_of(chord):
            owners.add(needs.owner)
        if chord.fault:
            owners.update(_possible_owners(chord))
    return owners


def _possible_owners(broken: Chord) -> list[str]:
    """Its own name, and its file's: the jobs of one file may share an environment."""
    parts = broken.path.split("/")
    paths = ("/".join(parts[start:]) for start in range(1, len(parts)))
    return [broken.name, f"{broken.name}{os.path.splitext(broken.path)[1]}", *paths]


def _optional(chord: Chord, function: str) -> Any:
    if chord.fault and chord.spec is None:
        return None
    return getattr(_module(chord.kind), function, None)


def _module(kind: str) -> Any:
    return importlib.import_module(f"{__name__}.{kind}")
