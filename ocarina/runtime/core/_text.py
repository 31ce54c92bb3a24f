"""Text on its way into a message."""

from __future__ import annotations


def encodable(text: str) -> str:
    """Without the lone surrogates that an undecodable file name leaves, which no protocol takes."""
    return text.encode(errors="replace").decode()


def require_text(value: object, name: str) -> str:
    """Numbers, exceptions and the like become text. None and bytes are surely mistakes."""
    if value is None:
        raise TypeError(f"{name} is None. Give it some text.")
    if isinstance(value, (bytes, bytearray)):
        raise TypeError(f"{name} is bytes. Decode it first, as in {name}.decode().")
    return encodable(str(value))


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
