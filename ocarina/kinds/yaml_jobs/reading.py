"""From a file's nodes to its chords. A mistake in one job breaks only that job."""

import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from yaml import MappingNode, Node, SequenceNode

from ocarina.kinds import Source
from ocarina.kinds.yaml_jobs import job_list_format, recognising, registered_format
from ocarina.kinds.yaml_jobs.document import parse
from ocarina.kinds.yaml_jobs.fields import Fields, Mistake
from ocarina.model import values
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.runtime.core._wording import show

MAX_NAME_LENGTH = 200
_BREAKS_AND_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028\u2029]"

_FILE_KEYS = (
    "python",
    "requirements",
    job_list_format.LIST,
    registered_format.LIST,
    *registered_format.FILE_KEYS,
)


def read_file(source: Source, start: str) -> list[Chord]:
    try:
        return read_content(source, source.content())
    except ChordError:
        if recognising.seems_meant_as_jobs(start):
            raise
        return []


def read_content(source: Source, content: bytes) -> list[Chord]:
    chords: list[Chord] = []
    try:
        for root in parse(source, content):
            if isinstance(root, MappingNode):
                file = Fields(root, "the file")
                if file.get(job_list_format.LIST):
                    chords += _read_list(source, file, job_list_format)
                if _has_registered_jobs(file):
                    chords += _read_list(source, file, registered_format)
                elif not chords and "jobs_register_module" in file:
                    _remarks_on_keys(source, file)  # `jobs` may be misspelled.
            elif root.value:
                raise Mistake(root, "expected `jobs:` or `jobList:`, with its colon.")
    except Mistake as mistake:
        raise source.error(mistake.line, str(mistake)) from None
    return chords


def _has_registered_jobs(file: Fields) -> bool:
    if not (node := file.get(registered_format.LIST)):
        return False
    if any(sign in file for sign in recognising.SIGNS_IN_A_FILE):
        return True
    if isinstance(node, SequenceNode):
        return any(map(_looks_like_a_job, node.value))
    return _looks_like_a_job(node, needs_name=True)  # Its dash is missing.


def _looks_like_a_job(node: Node, needs_name: bool = False) -> bool:
    with suppress(Mistake):
        job = Fields(node, "a job")
        if any(sign in job for sign in recognising.SIGNS_IN_A_JOB):
            return not needs_name or "id" in job or "name" in job
        if "id" in job and "name" in job:
            known = registered_format.JOB_KEYS
            return all(_nearly(key, known) for key in job.others(known))
    return False


def _nearly(key: Node, known: Sequence[str]) -> str | None:
    return next(iter(get_close_matches(key.value[:80].lower(), known, n=1, cutoff=0.8)), None)


def _read_list(source: Source, file: Fields, form: Any) -> list[Chord]:
    """`form` is a module with `LIST`, `KIND`, `read_shared` and `read_job`."""
    shared: Chord | Mistake
    try:
        shared = form.read_shared(source, file, _shared(source, file, form.KIND))
    except Mistake as mistake:
        shared = mistake
    chords: dict[str, Chord] = {}
    first_lines: dict[str, int] = {}
    for position, node in enumerate(file.items(form.LIST), 1):
        name = f"{source.name} (job {position})"
        try:
            job = Fields(node, "a job")
            name = _name_of(job)
            if name in first_lines:
                raise Mistake(
                    node,
                    f"two chords are called {name!r}: this job and the one on line "
                    f"{first_lines[name]}. Rename one, and put a name with a # in quotes.",
                )
            first_lines[name] = node.start_mark.line + 1
            if isinstance(shared, Mistake):
                raise shared.with_traceback(None)
            chords[name] = _with_options(
                job, form.read_job(source, job, shared._replace(name=name))
            )
            shared = shared._replace(spec={**shared.spec, "remarks": ()})  # Said once a file.
        except Mistake as mistake:
            fault = str(source.error(mistake.line, str(mistake)))
            chords[name] = Chord(name, "yaml_jobs", source.path, fault=fault)
    return list(chords.values())


def _with_options(job: Fields, chord: Chord) -> Chord:
    spec = dict(chord.spec)
    if "python" in job:
        spec["owner"] = chord.name
    declared = {**chord.declared, **job.options()}
    if not (declared.get("schedule") or declared.get("after")):
        spec["remarks"] += (f"{chord.name} has no schedule, so it runs only on demand.",)
    return chord._replace(declared=declared, spec=spec)


def _shared(source: Source, file: Fields, kind: str) -> Chord:
    """What each job of the file starts from. The spec is plain data, as it is cached."""
    spec = {
        "owner": f"{source.name}.{source.path.rpartition('.')[2]}",
        "requirements": file.read("requirements", _requirements) or (),
        "remarks": _remarks_on_keys(source, file),
    }
    return Chord("", kind, source.path, file.options(["python"]), spec)


def _remarks_on_keys(source: Source, file: Fields) -> tuple[str, ...]:
    """Other keys may hold anchors, but one that is nearly ours is a slip."""
    remarks = []
    for key in file.others(_FILE_KEYS)[:100]:
        if near := _nearly(key, _FILE_KEYS):
            raise Mistake(key, f"the file has no key {show(key.value)}. Did you mean {near!r}?")
        if not key.value.startswith(("x-", ".", "_")):
            place = f"{source.path}, line {key.start_mark.line + 1}"
            remarks.append(f"{place}: the key {show(key.value)} has no effect.")
    return tuple(remarks)


def _name_of(job: Fields) -> str:
    name = job.word("id", _name) or job.word("name", _name)
    if not name:
        raise job.mistake("name", "this job has none. Add one.")
    return name


def _name(value: Any) -> str:
    name = values.text(value)
    if len(name) > MAX_NAME_LENGTH or re.search(_BREAKS_AND_CONTROLS, name):
        raise ValueError(f"{show(name)} must be one line of {MAX_NAME_LENGTH} characters at most.")
    return name


def _requirements(value: Any) -> tuple[str, ...]:
    lines = value.splitlines() if isinstance(value, str) else value
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise ValueError('it must be a list, such as ["requests>=2"].')
    return tuple(line for line in map(str.strip, lines) if line and not line.startswith("#"))
