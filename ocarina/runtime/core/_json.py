"""Telling whether a value would come back from JSON as it went in."""

from __future__ import annotations

from typing import Any

MAX_DEPTH = 100
_MOST_BITS = 13_288


def require_json(value: Any, where: str, depth: int = 0) -> None:
    """Raises ValueError, naming the part, if JSON would refuse or alter `value`."""
    if depth > MAX_DEPTH:
        raise ValueError(f"{where[:60]}... is nested more than {MAX_DEPTH} deep, or holds itself.")
    if isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise ValueError(
                    f"{where} has the key {key!r}, which JSON would turn into text. Use str(key)."
                )
            require_json(item, f"{where}[{key!r}]", depth + 1)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            require_json(item, f"{where}[{index}]", depth + 1)
    elif isinstance(value, float) and value - value != 0:
        raise ValueError(f"{where} is {value!r}, which JSON cannot hold. Use None or text.")
    elif isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise ValueError(f"{where} is a number of more than 4,000 digits. Use text.")
    elif not (value is None or isinstance(value, (str, int, float))):
        raise ValueError(
            f"{where} is a {type(value).__name__}, which JSON cannot keep as it is. "
            "Use a list, dict, text, number, bool or None."
        )
