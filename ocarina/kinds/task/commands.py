"""From a task to the command that plays it, or that prepares for that."""

import os

from ocarina.kinds import Call
from ocarina.kinds.programs import find_program, program_variables
from ocarina.kinds.task import Task, containers, node
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.settings import Settings


def task_command(chord: Chord, call: Call) -> Command:
    task: Task = chord.spec
    folder = os.path.dirname(chord.path)
    variables = program_variables(chord, call)
    if task.argv is None:
        return containers.command(chord, call, variables.get("INPUT"))
    if task.has_packages and (install := node.install_command(folder, call)):
        return install
    argv = (find_program(task.argv[:1], folder, variables), *task.argv[1:])
    return Command(argv, folder, variables, ends_at_eof_line=True)


def check_programs(chord: Chord, settings: Settings) -> None:
    """Raises the ChordError that a run would end in for want of a program."""
    task: Task = chord.spec
    folder = os.path.dirname(chord.path)
    if task.argv is None:
        find_program(containers.ENGINES, folder, settings.installer_variables)
    elif task.has_packages:
        # The program itself may be one that they bring.
        find_program(("npm",), folder, settings.installer_variables)
    else:
        find_program(task.argv[:1], folder, settings.chord_variables())
