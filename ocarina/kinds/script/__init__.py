"""Scripts in any language, with a `#!` line and a `# chord:` comment."""

import os

from ocarina.kinds import Call, Source
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.settings import Settings

BOM = b"\xef\xbb\xbf"
_UTF16_STARTS = (b"\xff\xfe#\0!\0", b"\xfe\xff\0#\0!")


def read(source: Source) -> list[Chord]:
    # Every changed file comes here, data included, so most must cost only their first bytes.
    with open(source.path, "rb", buffering=0) as file:
        start = file.read(6)
    if start.startswith(_UTF16_STARTS):
        raise source.error(1, "this script is saved as UTF-16. Save it as UTF-8.")
    if not start.removeprefix(BOM).startswith(b"#!"):
        return []
    from ocarina.kinds.script.reading import read_script

    return read_script(source)


def command(chord: Chord, call: Call) -> Command:
    from ocarina.kinds.programs import program_variables

    variables = program_variables(chord, call)
    argv = (*_interpreter(chord, variables), chord.path)
    return Command(argv, os.path.dirname(chord.path), variables)


def remarks(chord: Chord, settings: Settings) -> list[str]:
    from ocarina.kinds.programs import remarks_from

    return remarks_from(lambda: _interpreter(chord, settings.chord_variables()))


def _interpreter(chord: Chord, variables: dict[str, str]) -> tuple[str, ...]:
    """The `#!` line is followed here, not by the kernel, so no execute bit is needed."""
    from ocarina.kinds.programs import find_program

    (first, *arguments), program = chord.spec
    folder = os.path.dirname(chord.path)
    if program:
        find_program((program,), folder, variables)
    return (find_program((first,), folder, variables), *arguments)
