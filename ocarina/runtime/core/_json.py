"""Telling whether a value would come back from JSON as it went in."""

from __future__ import annotations

from typing import Any

from ._wording import show

MAX_DEPTH = 100
_MOST_BITS = 13_288


def require_json(value: Any, where: str) -> None:
    """Raises ValueError, naming the part, if JSON would refuse or alter `value`."""
    path: list[object] = []
    if cause := _fault(value, path):
        where += "".join(f"[{show(step)}]" for step in path)
        raise ValueError(
            f"{where[:60]}... {cause}" if len(path) > MAX_DEPTH else f"{where} {cause}"
        )


def _fault(value: Any, path: list[object]) -> str | None:
    """Leaves in `path` the keys that lead to the fault."""
    if len(path) > MAX_DEPTH:
        return f"is nested more than {MAX_DEPTH} deep, or holds itself."
    if isinstance(value, (dict, list)):
        is_dict = isinstance(value, dict)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if is_dict and not isinstance(key, str):
                return f"has the key {show(key)}, which JSON would turn into text. Use str(key)."
            path.append(key)
            if cause := _fault(item, path):
                return cause
            path.pop()
    elif isinstance(value, float) and value - value != 0:
        return f"is {value!r}, which JSON cannot hold. Use None or text."
    elif isinstance(value, int) and value.bit_length() > _MOST_BITS:
        return "is a number of more than 4,000 digits. Use text."
    elif not (value is None or isinstance(value, (str, int, float))):
        return (
            f"is a {type(value).__name__}, which JSON cannot keep as it is. "
            "Use a list, dict, text, number, bool or None."
        )
    return None
