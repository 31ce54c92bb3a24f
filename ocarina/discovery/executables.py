"""Finding programs that lie among the chords, but that nothing runs."""

import os
import re
from collections.abc import Collection
from contextlib import suppress

from ocarina.discovery.walk import walk
from ocarina.kinds import KIND_BY_SUFFIX, MAX_FILE_BYTES, TASK_FILE, files_of
from ocarina.model.chord import Chord
from ocarina.model.settings import Settings

_SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")
_PROGRAM_STARTS = (b"#!", b"\xef\xbb\xbf#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_CHORD_COMMENT = rb"(?mi)^[^\w\n]*(#|//)[ \t]*chord\s*[:=]\s*\{"


def is_named_like_code(path: str) -> bool:
    name = os.path.basename(path)
    return name == TASK_FILE or name.lower().endswith((*KIND_BY_SUFFIX, *_SCRIPT_SUFFIXES))


def find_idle(settings: Settings, chords: Collection[Chord]) -> list[str]:
    chord_files = {chord.path for chord in chords}
    used = chord_files.union(*(files_of(chord, settings) for chord in chords))
    programs = [
        path
        for path, _, status, _ in walk(settings.chords)
        if path not in used and not isinstance(status, OSError) and _is_program(path, status)
    ]
    words: set[bytes] = set()
    for path in chord_files if programs else ():
        words.update(re.findall(rb"[\w.\x80-\xff-]+", _start_of(path, MAX_FILE_BYTES)))
    modules = {part for word in words for part in word.split(b".")}

    def is_named(path: str) -> bool:
        name = os.fsencode(os.path.basename(path))
        return name in words or (name.endswith(b".py") and name[:-3] in modules)

    return sorted(path for path in programs if not is_named(path))


def _is_program(path: str, status: os.stat_result) -> bool:
    """The execute bit is not enough, as some file systems give it to every file."""
    is_script = path.lower().endswith(_SCRIPT_SUFFIXES)
    if status.st_mode & 0o111:
        return is_script or _start_of(path, 5).startswith(_PROGRAM_STARTS)
    # One that was meant as a chord, but lacks its #! line, or has its comment too low or amiss.
    return is_script and bool(re.search(_CHORD_COMMENT, _start_of(path, MAX_FILE_BYTES)))


def _start_of(path: str, size: int) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(size)
    return b""
