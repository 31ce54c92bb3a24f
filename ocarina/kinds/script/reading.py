"""Reading the first lines of a script."""

import os
import re
from itertools import takewhile
from typing import Any

from ocarina.kinds import Source
from ocarina.kinds.json_options import JsonObject
from ocarina.kinds.script import BOM
from ocarina.model.chord import Chord
from ocarina.model.options import parse_options

FIRST_LINES = 50
_FIRST_BYTES = 256 * 1024
_COMMENT = re.compile(r"\s*(?:#+|//+)(.*)")
_CHORD_COMMENT = re.compile(r"\s*(?:#+|//+)\s*chord\s*:\s*(.*)", re.IGNORECASE)
_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "mksh", "zsh", "csh", "tcsh", "fish", "busybox")


def read_script(source: Source) -> list[Chord]:
    with open(source.path, "rb") as file:
        start = file.read(_FIRST_BYTES)
    lines = start.removeprefix(BOM).decode(errors="surrogateescape").split("\n")
    if any(map(_CHORD_COMMENT.match, lines[0].split("\r"))):
        raise source.error(1, "its lines end in CR alone, so it is all one line. Save it with LF.")
    comments = [
        (number, found[1])
        for number, line in enumerate(lines[:FIRST_LINES], 1)
        # In a Python file, a comment without braces may be a remark on its `chord` dict.
        if (found := _CHORD_COMMENT.match(line))
        and (found[1].startswith("{") or not source.path.endswith(".py"))
    ]
    if not comments:
        return []
    if len(comments) > 1:
        raise source.error(comments[1][0], "this is a second `chord:` comment. Join the two.")
    number, text = comments[0]
    words, program = _interpreter(source, lines[0])
    language = os.path.basename(program or words[0])
    if start.startswith(BOM) and not language.startswith("python"):
        raise source.error(
            1, f"it starts with a byte order mark, which {language} cannot read. Save it without."
        )
    if language in _SHELLS and any(line.endswith("\r") for line in lines[:number]):
        raise source.error(
            1,
            f"it has Windows line endings (CRLF), which {language} takes for part of each "
            "command. Save it with LF, or run dos2unix on it.",
        )
    declared = _options(source, number, text, lines[number:])
    return [Chord(source.name, "script", source.path, declared, (words, program))]


def _interpreter(source: Source, line: str) -> tuple[tuple[str, ...], str | None]:
    """The words of the `#!` line, and the program that they ask `env` to find, if that is plain."""
    words = line[2:].split()
    if not words or "\0" in line:
        raise source.error(1, "the #! line names no program. Write, for example, #!/bin/sh.")
    if os.path.basename(words[0]) != "env" or len(words) == 1:
        return tuple(words), None
    if words[1] != "-S":
        return tuple(words), _plain(words[1])
    # `env -S` splits its argument itself, with rules of its own for quotes.
    split = line[2:].split(None, 2)[2:]
    return (*words[:2], *map(str.strip, split)), _plain(words[2]) if split else None


def _plain(word: str) -> str | None:
    return word if re.fullmatch(r"[\w/][\w/.+-]*", word) else None


def _options(source: Source, number: int, text: str, below: list[str]) -> dict[str, Any]:
    """The object may go on in the comment lines below."""
    more = [found[1] for found in takewhile(bool, map(_COMMENT.match, below)) if found]
    written = JsonObject(source, "\n".join([text, *more]), number)
    after = written.rest.partition("\n")[0].strip()
    if after and not _COMMENT.match(after):
        raise source.error(written.last_line, "more text follows the closing brace. Remove it.")
    with written.locating_faults():
        return parse_options(written.options())
