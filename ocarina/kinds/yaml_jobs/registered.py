"""Playing a job of a `jobs:` file: a registered function, or a command."""

import os

from ocarina.environments import Needs
from ocarina.kinds import Call
from ocarina.kinds.programs import find_program, program_variables, remarks_from
from ocarina.kinds.yaml_jobs.playing import needs_of_file, runtime_command
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings

_MODULE_VARIABLE = "PY_SCHEDULER_JOBS_MODULE"


def command(chord: Chord, call: Call) -> Command:
    folder = os.path.dirname(chord.path)
    if chord.spec["argv"]:
        variables = program_variables(chord, call)
        return Command((_program(chord, variables), *chord.spec["argv"][1:]), folder, variables)
    assert chord.job_name
    module = _module(chord, call.settings)
    if not module:
        raise ChordError(
            f"{chord.path}: no module is named that registers {chord.job_name!r}. "
            f"Add `jobs_register_module: company.jobs` to the file, or set {_MODULE_VARIABLE}."
        )
    argv = ("_ocarina.registered_job", module, chord.job_name, chord.path, call.settings.chords)
    return runtime_command(chord, call, needs_of(chord), argv, folder)


def can_be_asked(chord: Chord) -> bool:
    return not chord.spec["argv"]


def needs_of(chord: Chord) -> Needs | None:
    return None if chord.spec["argv"] else needs_of_file(chord)


def remarks(chord: Chord, settings: Settings) -> list[str]:
    found = list(chord.spec["remarks"])
    if chord.spec["argv"]:
        found += remarks_from(lambda: _program(chord, settings.chord_variables()))
    return found


def files_of(chord: Chord, settings: Settings) -> list[str]:
    """The file, and whatever of its module's package or its command lies among the chords."""
    folder = os.path.dirname(chord.path)
    if argv := chord.spec["argv"]:
        words = " ".join(argv).split()
        paths = [os.path.normpath(os.path.join(folder, word.strip("'\""))) for word in words]
        paths = [p for p in paths if p.startswith(settings.chords + os.sep) and os.path.isfile(p)]
    else:
        top = _module(chord, settings).partition(".")[0]
        roots = (folder, settings.chords) if top else ()
        paths = [os.path.join(root, top + suffix) for root in roots for suffix in ("", ".py")]
    return list(dict.fromkeys([chord.path, *filter(os.path.exists, paths)]))


def _program(chord: Chord, variables: dict[str, str]) -> str:
    return find_program(chord.spec["argv"][:1], os.path.dirname(chord.path), variables)


def _module(chord: Chord, settings: Settings) -> str:
    return chord.spec["module"] or settings.chord_variables().get(_MODULE_VARIABLE, "").strip()
