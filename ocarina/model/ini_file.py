"""The syntax of `main.ini`: its entries with their line numbers, and quotes and comments."""

import configparser
import re
from collections.abc import Iterator
from typing import NamedTuple

from ocarina.model.edited_file import read_edited_file

NO_SECTION = "\0"

_HEADER = r"\[\s*(?P<header>[^\W\d](?: *+[\w.-])*+|\0)\s*\]\s*([#;].*)?$"
_STARTS_ENTRY = re.compile(rf"{_HEADER}|[\w.-]+\s*(=|:(\s|$))")
_KEY = re.compile(r"(\w(?: *+[\w.-])*+)\s*[=:]")
_QUOTED = re.compile(r"""(?:"([^"]*)"|'([^']*)'|\u201c([^\u201d]*)\u201d)(?:\s+[#;].*)?""")
_EXACT = re.compile(r'"""(.*?)"""(?:\s+[#;].*)?')
_COMMENT = re.compile(r"(^|\s)[#;].*")
_SPACED_COMMENT = re.compile(r"(^|\s)[#;]+(\s.*|$)")
_QUOTES = "\"'\u201c\u201d"
_OUTER_QUOTE = re.compile(rf"(?<![^\s,])[{_QUOTES}]|[{_QUOTES}](?![^\s,])")


class Entry(NamedTuple):
    line: int
    section: str
    key: str
    value: str


class _Parser(configparser.RawConfigParser):
    """Puts its line number before each key, which also keeps both of a repeated key."""

    SECTCRE = re.compile(_HEADER)
    # Any line is an entry, whose key keeps its = or :. So a bad line stops nothing.
    OPTCRE = re.compile(r"(?P<option>[^=:]*[=:]?)(?P<vi>)(?P<value>.*)")

    def __init__(self) -> None:
        self.line = 0
        # No header can hold a newline, so [DEFAULT] is a section like any other.
        super().__init__(strict=False, default_section="\n")

    def optionxform(self, optionstr: str) -> str:
        return f"{self.line} {optionstr}"

    def counted(self, lines: list[str]) -> Iterator[str]:
        yield f"[{NO_SECTION}]"
        for number, line in enumerate(lines, 1):
            self.line = number
            # An indented key is a key, where configparser would add it to the value above.
            yield line.lstrip() if _STARTS_ENTRY.match(line.lstrip()) else line


def read_ini(path: str) -> tuple[list[Entry], list[int]]:
    """The file's entries in order, and the numbers of the lines that are none."""
    parser = _Parser()
    parser.read_file(parser.counted(read_edited_file(path).split("\n")))
    entries, unreadable = [], []
    for section in parser.sections():
        for numbered, value in parser.items(section):
            line, _, written = numbered.partition(" ")
            if key := _KEY.fullmatch(written):
                entries.append(Entry(int(line), section, key[1], value.strip()))
            else:
                unreadable.append(int(line))
    return sorted(entries), sorted(unreadable)


def plain(written: str) -> str:
    """A value in which neither quotes nor a spaced `#` or `;` could mean anything."""
    if (inside := _unquoted(written)) is not None:
        return inside.strip()
    value = _COMMENT.sub("", written).rstrip()
    if value != value.strip(_QUOTES):
        raise ValueError("a quote is not closed. Remove it.")
    return value


def words(written: str) -> str:
    """A list of names or addresses, on one line or several."""
    found: list[str] = []
    for line in written.split("\n"):
        comment = _COMMENT.search(line)
        if comment and re.match(r"\s;\s*(pushover\b|\w+:\S)", comment[0], re.IGNORECASE):
            raise ValueError(
                "what follows the ; could be a comment or one more item. "
                "Put spaces between items, and start a comment with #."
            )
        found.append(_OUTER_QUOTE.sub("", _COMMENT.sub("", line)).strip())
    return "\n".join(filter(None, found))


def free_text(written: str) -> str:
    """A path or a name, such as `Job #1`. A comment needs a space after its mark too."""
    inside = _unquoted(written)
    return _SPACED_COMMENT.sub("", written).rstrip() if inside is None else inside


def variable(written: str) -> str:
    """A variable's value. Quotes go, as in a crontab, but it may be a password."""
    inside = _unquoted(written)
    return password(written) if inside is None else inside


def password(written: str) -> str:
    """A value that may hold anything, so nothing is removed on a guess."""
    if exact := _EXACT.fullmatch(written):
        return exact[1]
    if _QUOTED.fullmatch(written) or re.fullmatch(r"""(["']).*\1""", written):
        doubt = "the quotes could be part of the value or not. Remove them"
    elif _SPACED_COMMENT.search(written):
        doubt = "its end could be a comment or part of the value. Give a comment its own line"
    else:
        return written
    raise ValueError(f'{doubt}, or write the exact value between three quotes: """value""".')


def is_comment(text: str) -> bool:
    return not _COMMENT.sub("", text).strip()


def _unquoted(written: str) -> str | None:
    match = _EXACT.fullmatch(written) or _QUOTED.fullmatch(written)
    return "".join(match.groups("")) if match else None
