"""Reading a `.env` file. Its values are secret, so no error shows any part of a line."""

import io
import re

from dotenv.parser import Original, parse_stream

from ocarina.model.edited_file import read_edited_file
from ocarina.model.errors import OcarinaError

_NAME = re.compile(r"[\w.-]+")


def read_dotenv(path: str) -> dict[str, str]:
    # `dotenv_values` runs this same parser, but only logs the lines that it skips.
    variables = {}
    for name, value, original, failed in parse_stream(io.StringIO(read_edited_file(path))):
        if name is None and not failed:
            continue
        if name is None or value is None or not _NAME.fullmatch(name):
            raise OcarinaError(
                f"{path}, line {_first_line(original)}: expected NAME=value. Close every quote, "
                "put nothing but a comment after it, and start a comment with #."
            )
        variables[name] = value
    return variables


def _first_line(original: Original) -> int:
    """The parser counts the blank lines before an entry as part of it."""
    text = original.string
    return original.line + text.count("\n", 0, len(text) - len(text.lstrip()))
