"""Each chord's `core.state`. It is a file of its own, so that it outlives a corrupt ledger."""

import json
import os
import zlib
from contextlib import suppress
from typing import Any

from ocarina.model.errors import ChordError
from ocarina.model.files import replace_file
from ocarina.model.settings import Settings

_LONGEST_STEM = 200


class States:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def load(self, chord: str) -> dict[str, Any]:
        path = self._path(chord)
        try:
            with open(path, "rb") as file:
                return dict(json.load(file))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise ChordError(
                f"Its state in {path} cannot be read: {error}. "
                "Mend the file, or remove it to start from an empty state."
            ) from None

    def save(self, chord: str, state: dict[str, Any]) -> None:
        with suppress(ChordError):
            if json.dumps(self.load(chord)) == json.dumps(state):
                return
        self._settings.var_folder("state")
        replace_file(self._path(chord), json.dumps(state).encode(), durable=True)

    def forget(self, chord: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(chord))

    def _path(self, chord: str) -> str:
        # The checksum parts names that differ only in case, or beyond the cut.
        stem = "".join(c if c.isascii() and c.isalnum() else "-" for c in chord[:_LONGEST_STEM])
        name = f"{stem}-{zlib.crc32(chord.encode()):08x}.json"
        return os.path.join(self._settings.var, "state", name)
