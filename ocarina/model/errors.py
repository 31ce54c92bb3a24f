"""Errors that are shown to the user as a sentence, never as a traceback."""

from ocarina.runtime.core._wording import did_you_mean

__all__ = ["ChordError", "OcarinaError", "did_you_mean"]


class OcarinaError(Exception):
    """Bad usage, settings or ledger. The text names the cause and the fix."""


class ChordError(Exception):
    """One chord cannot be loaded or played. The others go on."""

    def __init__(self, message: str, kind: str = "load") -> None:
        super().__init__(message)
        self.kind = kind
