"""Checking a point. Carbon never answers, so what it would drop must be caught here."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from ._wording import show

_MAX_PATH_BYTES = 3500  # With carbon's own folder before it, the file's path fits in 4096.
_MAX_PART_BYTES = 251  # With ".wsp", a file name fits in 255.
_PATH = re.compile(r"[^ ./;]+(?:\.[^ ./;]+)*")
_TAG = re.compile(r"[^ ;!^=]+=[^ ;~][^ ;]*")


def point(path: str, value: Any, timestamp: Any, tags: Mapping[str, Any] | None) -> dict[str, Any]:
    payload = {"path": _series(path, tags or {}), "value": _number(value, f"The value of {path}")}
    if timestamp is not None and timestamp != -1:  # -1 is carbon's word for now.
        payload["timestamp"] = _seconds(timestamp)
    return payload


def _series(path: str, tags: Mapping[str, Any]) -> str:
    name, *pairs = path.split(";") if isinstance(path, str) else [""]
    if not (_PATH.fullmatch(name) and name.isprintable()):
        raise ValueError(
            f"{show(path)} is not a Graphite path. Join words with single dots, "
            "without spaces or slashes, as in home.attic.temperature."
        )
    pairs += [f"{key}={value}" for key, value in tags.items()]
    for pair in pairs:
        if not (_TAG.fullmatch(pair) and pair.isprintable()):
            raise ValueError(
                f"{show(pair)} is not a Graphite tag. It needs a name without any of ;!^= "
                "and a value without ; or a leading ~, and neither may have spaces."
            )
    if any("=" in str(key) for key in tags):
        raise ValueError(f"A tag's name may not hold =, and one in {show(tags)} does.")
    series = ";".join([name, *sorted(pairs)])
    encoded = series.encode()
    longest_part = max(map(len, name.encode().split(b".")))
    if len(encoded) > _MAX_PATH_BYTES or longest_part > _MAX_PART_BYTES:
        raise ValueError(
            f"{show(series)} is too long for carbon's files: at most {_MAX_PART_BYTES} bytes "
            f"between dots, and {_MAX_PATH_BYTES} in all."
        )
    return series


def _number(value: Any, subject: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{subject} is {show(value)}, and Graphite needs a finite number.")
    return number


def _seconds(timestamp: Any) -> int:
    moment = timestamp.timestamp() if hasattr(timestamp, "timestamp") else timestamp
    seconds = _number(moment, "The timestamp")
    if not 1 <= seconds < 2**32:
        raise ValueError(
            f"The timestamp {show(timestamp)} is out of Graphite's range. "
            "Give a datetime or Unix seconds, not milliseconds."
        )
    return int(seconds)
