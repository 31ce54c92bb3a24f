"""Options written as JSON, in a script's comment or a task's file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ocarina.kinds import Source
from ocarina.model.errors import did_you_mean
from ocarina.model.options import READERS, OptionError
from ocarina.runtime.core._wording import show


class JsonObject:
    """The object that a text starts with. Its faults name their lines in the file."""

    def __init__(self, source: Source, text: str, first_line: int = 1) -> None:
        self._source, self._text, self._first_line = source, text, first_line
        start = len(text) - len(text.lstrip())
        try:
            with self.locating_faults():
                value, end = json.JSONDecoder(object_pairs_hook=_unique).raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise source.error(
                self._line_at(error.pos),
                f"this is not JSON ({error.msg}). Use double quotes, and no comments or "
                'trailing commas, as in {"schedule": "daily"}.',
            ) from None
        except (RecursionError, ValueError):
            raise source.error(
                first_line, "the JSON is nested too deeply, or has too long a number."
            ) from None
        if not isinstance(value, dict):
            raise source.error(first_line, 'expected an object, such as {"schedule": "daily"}.')
        self._members: dict[str, Any] = value
        self.rest = text[end:]
        """What follows the object."""
        self.last_line = self._line_at(end)

    @contextmanager
    def locating_faults(self) -> Iterator[None]:
        """Turns an OptionError into a ChordError with the line of its key."""
        try:
            yield
        except OptionError as error:
            raise self._source.error(self._line_of(error.key), str(error)) from None

    def options(self, *own_keys: str) -> dict[str, Any]:
        """The members under their proper keys, which may be written in any letter case."""
        proper = {key.lower(): key for key in (*READERS, *own_keys)}
        for key in self._members:
            if key.lower() not in proper:
                hint = did_you_mean(key, proper.values())
                raise OptionError(key, f"unknown option {show(key)}.{hint}")
        return _unique([(proper[key.lower()], value) for key, value in self._members.items()])

    def _line_of(self, key: object) -> int:
        written = json.dumps(key, ensure_ascii=False)
        found = re.search(rf"{re.escape(written)}\s*:", self._text, re.IGNORECASE)
        return self._line_at(found.start() if found else 0)

    def _line_at(self, position: int) -> int:
        return self._first_line + self._text.count("\n", 0, position)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for key, value in pairs:
        if key in members:
            raise OptionError(key, f"{key!r} is given twice. Keep one.")
        members[key] = value
    return members
