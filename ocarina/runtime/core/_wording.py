"""Pieces of error messages."""

from collections.abc import Iterable


def show(value: object) -> str:
    shown = repr(value)
    return shown if len(shown) <= 80 else shown[:77] + "..."


def did_you_mean(word: str, known: Iterable[str], *, if_close: bool = False) -> str:
    """A sentence that names the nearest known word, or nothing if none is known.

    `if_close` is for a word that is as likely a wrong guess as a slip of the finger.
    """
    import difflib

    spellings = {name.lower(): name for name in known}
    cutoff = 0.7 if if_close else 0
    nearest = difflib.get_close_matches(word[:80].lower(), spellings, n=1, cutoff=cutoff)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
