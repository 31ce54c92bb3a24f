"""Folders with a `task.json`, which run a command, a Node package or a container."""

import os
from typing import NamedTuple

from ocarina.kinds import Call, Source
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.settings import Settings


class Task(NamedTuple):
    argv: tuple[str, ...] | None
    """None for a container."""
    has_packages: bool = False
    """Whether its `package.json` asks for anything to be installed."""


def read(source: Source) -> list[Chord]:
    from ocarina.kinds.task.reading import read_task

    return [read_task(source)]


def command(chord: Chord, call: Call) -> Command:
    from ocarina.kinds.task.commands import task_command

    return task_command(chord, call)


def remarks(chord: Chord, settings: Settings) -> list[str]:
    from ocarina.kinds.programs import remarks_from
    from ocarina.kinds.task.commands import check_programs

    return remarks_from(lambda: check_programs(chord, settings))


def files_of(chord: Chord, settings: Settings) -> list[str]:
    return [os.path.dirname(chord.path)]
