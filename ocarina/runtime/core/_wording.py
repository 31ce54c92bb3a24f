"""Pieces of error messages."""

from collections.abc import Iterable


def show(value: object) -> str:
    shown = repr(value)
    return shown if len(shown) <= 80 else shown[:77] + "..."


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing if none is known."""
    import difflib

    spellings = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word[:80].lower(), spellings, n=1, cutoff=0)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
