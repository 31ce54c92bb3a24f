"""Python files with a `shouldRun` or a `chord` dict."""

import os

from ocarina.environments import Needs, interpreter_for
from ocarina.kinds import Call, Source
from ocarina.model.chord import Chord
from ocarina.model.command import Command


def read(source: Source) -> list[Chord]:
    from ocarina.kinds.python.reading import read_python_file

    return read_python_file(source)


def can_be_asked(chord: Chord) -> bool:
    return True


def needs_of(chord: Chord) -> Needs | None:
    return _needs(chord) if any(chord.spec) or chord.options.python else None


def _needs(chord: Chord) -> Needs:
    requirements, requires_python = chord.spec
    folder = os.path.dirname(chord.path)
    return Needs(chord.name, folder, requirements, chord.options.python, requires_python)


def command(chord: Chord, call: Call) -> Command:
    interpreter = interpreter_for(_needs(chord), call.settings)
    if isinstance(interpreter, Command):
        return interpreter
    return Command(
        argv=("_ocarina.python_chord", chord.path, call.settings.chords),
        cwd=os.path.dirname(chord.path),
        variables=call.settings.chord_variables(chord.options.expose_env),
        python=interpreter,
    )
