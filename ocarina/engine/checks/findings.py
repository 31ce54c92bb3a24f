"""What a check has to say."""

import re
from typing import Literal, NamedTuple, get_args

from ocarina.model.chord import Chord

Level = Literal["error", "warning", "note", "ok"]
LEVELS: tuple[Level, ...] = get_args(Level)


class Finding(NamedTuple):
    level: Level
    """An error will not work, a warning is probably not what was meant, and a note is a fact."""
    check: str
    """A short name for this sort of finding, which programs may rely on."""
    message: str
    """The cause and the fix."""
    chord: str | None = None
    file: str | None = None
    line: int | None = None


def from_text(level: Level, check: str, text: str, chord: str | None, file: str) -> Finding:
    """For a sentence that may name `file` and a line, as the tick's own errors do."""
    place = re.escape(file)
    found = re.match(rf"{place}(?:, line (\d+))?: ", text) or re.search(
        rf" \({place}, line (\d+)\)", text
    )
    if not found:
        return Finding(level, check, text, chord, file)
    message = text[: found.start()] + text[found.end() :]
    if message.partition(" ")[0].isalpha() and message.partition(" ")[0].islower():
        message = message[0].upper() + message[1:]
    return Finding(level, check, message, chord, file, int(found[1]) if found[1] else None)


def line_of_option(chord: Chord, key: str) -> int | None:
    """Where the key is written; in a file of jobs, where the job is named."""
    if _is_a_job(chord):
        return line_of_job(chord)
    return _only_line(chord.path, rf"\b{key}['\"]?\s*:")


def line_of_job(chord: Chord) -> int | None:
    if not _is_a_job(chord):
        return None
    value = rf":\s*['\"]?{re.escape(chord.name)}['\"]?\s*([,}}#]|$)"
    return _only_line(chord.path, rf"\bid{value}") or _only_line(chord.path, rf"\bname{value}")


def _is_a_job(chord: Chord) -> bool:
    return chord.path.lower().endswith((".yaml", ".yml"))


def _only_line(path: str, pattern: str) -> int | None:
    try:
        with open(path, errors="replace", encoding="utf-8") as file:
            lines = [number for number, line in enumerate(file, 1) if re.search(pattern, line)]
    except OSError:
        return None
    return lines[0] if len(lines) == 1 else None
