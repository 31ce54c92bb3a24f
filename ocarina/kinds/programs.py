"""What chords that are programs have in common: finding the program, and giving it input."""

import json
import os
import shutil
from collections.abc import Callable, Mapping

from ocarina.kinds import Call
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError

# Linux refuses to start a process that has a variable of more than 128 KiB.
MAX_INPUT_BYTES = 127 * 1024


def find_program(names: tuple[str, ...], folder: str, variables: Mapping[str, str]) -> str:
    """The first of these that a process in `folder` would find."""
    search = variables.get("PATH", os.defpath)
    path = os.pathsep.join(os.path.join(folder, part) for part in search.split(os.pathsep))
    for name in names:
        if found := shutil.which(os.path.join(folder, name) if "/" in name else name, path=path):
            return found
    if "/" not in names[0]:
        cause = (
            f"is not installed, or not on the PATH {search}. Install it, or set PATH under "
            "[environment] in config/main.ini."
        )
    elif os.path.isfile(os.path.join(folder, names[0])):
        cause = "is not executable. Run chmod +x on it."
    else:
        cause = "is not there. Install it, or correct the path."
    raise ChordError(f"The program {' or '.join(names)} {cause}", "environment")


def remarks_from(look: Callable[[], object]) -> list[str]:
    try:
        look()
    except ChordError as error:
        return [str(error)]
    return []


def program_variables(chord: Chord, call: Call) -> dict[str, str]:
    """The chord's environment, with its input as JSON in INPUT."""
    variables = call.settings.chord_variables(chord.options.expose_env)
    variables.pop("INPUT", None)
    if call.input is not None:
        encoded = json.dumps(call.input, ensure_ascii=False, separators=(",", ":"))
        content = encoded.encode(errors="backslashreplace")
        if len(content) > MAX_INPUT_BYTES:
            raise ChordError(
                f"The input is {len(content):,} bytes as JSON, and INPUT holds at most "
                f"{MAX_INPUT_BYTES:,}. Put the data in a file, and pass its name."
            )
        variables["INPUT"] = os.fsdecode(content)
    return variables
