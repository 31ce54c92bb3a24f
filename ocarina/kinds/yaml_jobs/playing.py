"""What the commands of both formats share."""

import os

from ocarina.environments import Needs, interpreter_for, own_interpreter
from ocarina.kinds import Call
from ocarina.model.chord import Chord
from ocarina.model.command import Command


def needs_of_file(chord: Chord) -> Needs | None:
    if not (chord.spec["requirements"] or chord.options.python):
        return None
    folder = os.path.dirname(chord.path)
    return Needs(chord.spec["owner"], folder, chord.spec["requirements"], chord.options.python)


def runtime_command(
    chord: Chord, call: Call, needs: Needs | None, argv: tuple[str, ...], cwd: str
) -> Command:
    """Runs a module of `runtime/_ocarina`, or first prepares the interpreter for it."""
    interpreter = interpreter_for(needs, call.settings) if needs else own_interpreter()
    if isinstance(interpreter, Command):
        return interpreter
    variables = call.settings.chord_variables(chord.options.expose_env)
    return Command(argv, cwd, variables, interpreter)
