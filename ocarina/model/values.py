"""Readers of single values, shared by options and settings.

Each takes the value itself or its text, since settings and variables are only text, and
raises ValueError with the value and what was expected.
"""

from collections.abc import Callable
from typing import Any

from ocarina.runtime.core._wording import show


def text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError(f"expected some text, not {show(value)}.")
    return value.strip()


def one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if (choice := str(value).strip().lower()) not in choices:
            raise ValueError(f"{show(value)} is not one of {', '.join(choices)}.")
        return choice

    return read


def boolean(value: Any) -> bool:
    yes = ("true", "yes", "on", "1")
    return one_of(*yes, "false", "no", "off", "0")(value) in yes


def whole_number(least: int, most: int = 1_000_000) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        digits = str(value).strip()
        if not digits.isdecimal() or len(digits) > 100 or not least <= int(digits) <= most:
            raise ValueError(f"expected a whole number from {least} to {most}, not {show(value)}.")
        return int(digits)

    return read


def percentage(value: Any) -> float:
    number = str(value).strip().removesuffix("%").strip()
    if not number.replace(".", "", 1).isdecimal() or float(number) > 100:
        raise ValueError(f"expected a percentage from 0 to 100, not {show(value)}.")
    return float(number)


def duration(value: Any) -> float:
    from ocarina.timing.durations import parse_duration

    return parse_duration(value)


def positive_duration(value: Any) -> float:
    if not (seconds := duration(value)):
        raise ValueError("it must be longer than zero. For no limit, leave it out.")
    return seconds


def names(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(value.replace(",", " ").split())
    if not isinstance(value, list | tuple):
        raise ValueError(f"expected a list of names, not {show(value)}.")
    return tuple(map(text, value))


def http_url(value: Any) -> str:
    scheme, _, rest = text(value).partition("://")
    if scheme.lower() not in ("http", "https") or not rest.isprintable() or len(rest.split()) != 1:
        # The value is not shown, because such URLs are often secret.
        raise ValueError("expected a URL that starts with http:// or https:// and has no spaces.")
    return text(value)


def json_value(value: Any) -> Any:
    from ocarina.runtime.core._json import require_json

    require_json(value, "input")
    return value


def zone_name(value: Any) -> str:
    from ocarina.timing.zones import find_zone

    return find_zone(text(value)).key


def calendar_code(value: Any) -> str:
    return text(value).upper()
