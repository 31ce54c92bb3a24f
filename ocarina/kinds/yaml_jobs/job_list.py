"""Playing a job of a `jobList:` file, and making a file for a new one."""

import json
import os
import stat
from typing import Any

from ocarina.environments import Needs
from ocarina.kinds import MAX_FILE_BYTES, Call, Source
from ocarina.kinds.programs import program_variables
from ocarina.kinds.yaml_jobs.playing import needs_of_file, runtime_command
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.errors import ChordError, did_you_mean
from ocarina.model.files import replace_file
from ocarina.model.settings import Settings


def command(chord: Chord, call: Call) -> Command:
    spec = chord.spec
    if action := spec.get("action"):
        if problem := _problem_with(action):
            raise ChordError(f"{chord.path}: actionFile: {action} {problem}")
        argv: tuple[str, ...] = ("_ocarina.action", action, call.settings.chords)
        if action.endswith(".java"):
            argv = ("_ocarina.java_action", action, os.path.dirname(__file__))
        found = runtime_command(chord, call, needs_of(chord), argv, os.path.dirname(action))
        is_program = not action.endswith(".py")
        return found._replace(variables=program_variables(chord, call)) if is_program else found
    messages = os.path.join(call.folder, "to-send.json")  # Too long for a command line.
    replace_file(messages, json.dumps(spec["messages"]).encode())
    argv = ("_ocarina.sending_job", spec["service"], spec["destination"], messages)
    return runtime_command(chord, call, None, argv, call.folder)


def can_be_asked(chord: Chord) -> bool:
    return True


def needs_of(chord: Chord) -> Needs | None:
    return needs_of_file(chord) if chord.spec.get("action", "").endswith(".py") else None


def remarks(chord: Chord, settings: Settings) -> list[str]:
    return list(chord.spec["remarks"])


def files_of(chord: Chord, settings: Settings) -> list[str]:
    return [chord.path, *filter(None, [chord.spec.get("action")])]


def file_for_job(job: dict[str, Any], settings: Settings) -> tuple[str, bytes]:
    """Checks a job that came from outside. Returns its name, and a file for the chords folder.

    It may not have chord options, which could name any interpreter, variable or URL.
    """
    import yaml

    from ocarina.kinds.yaml_jobs.job_list_format import JOB_KEYS, LIST
    from ocarina.kinds.yaml_jobs.reading import read_content
    from ocarina.runtime.core._json import require_json
    from ocarina.runtime.core._wording import show

    try:
        require_json(job, "The job")
    except ValueError as error:
        raise ChordError(str(error)) from None
    for key in job:
        if key not in JOB_KEYS:
            raise ChordError(f"A new job has no key {show(key)}.{did_you_mean(key, JOB_KEYS)}")
    given = {key: value for key, value in job.items() if value not in (None, "")}
    content = yaml.safe_dump({LIST: [given]}, encoding="utf-8", allow_unicode=True, sort_keys=False)
    if len(content) > MAX_FILE_BYTES:
        raise ChordError(f"The job is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    source = Source(os.path.join(settings.chords, "new.yaml"), "new", settings)
    try:
        (chord,) = read_content(source, content)
        if chord.fault:
            raise ChordError(chord.fault)
    except ChordError as error:
        # The file and line would mean nothing to whoever sent it.
        raise ChordError(str(error).removeprefix(source.path).partition(": ")[2]) from None
    if action := chord.spec.get("action"):
        if not os.path.realpath(action).startswith(os.path.realpath(settings.chords) + os.sep):
            raise ChordError("actionFile: it must lie inside the chords folder.")
        if problem := _problem_with(action):
            raise ChordError(f"actionFile: it {problem}")
    return chord.name, content


def _problem_with(action: str) -> str | None:
    if not os.path.isfile(action):
        return "is not there. Correct the path, which starts at the list's folder."
    if os.stat(action).st_mode & stat.S_IWOTH:
        return "can be changed by any user of this machine. Run chmod o-w on it."
    if not action.endswith((".py", ".java")) and not os.access(action, os.X_OK):
        return "is no .py or .java file, and is not executable. Run chmod +x on it."
    return None
