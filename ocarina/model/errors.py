"""Errors that are shown to the user as a sentence, never as a traceback."""

from collections.abc import Iterable


class OcarinaError(Exception):
    """Bad usage, settings or ledger. The text names the cause and the fix."""


class ChordError(Exception):
    """One chord cannot be loaded or played. The others go on."""

    def __init__(self, message: str, kind: str = "load") -> None:
        super().__init__(message)
        self.kind = kind


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing if none is known."""
    import difflib

    spellings = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), spellings, n=1, cutoff=0)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
