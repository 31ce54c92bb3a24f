"""Lengths of time, read and written."""

from ocarina.runtime.core._wording import show
from ocarina.timing.schedule import DAY, HOUR, MINUTE

LONGEST = 3660 * DAY

_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
_SPELLINGS = {
    spelling: seconds
    for seconds, spellings in {
        0.001: "ms millisecond milliseconds",
        1: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
_LONGEST_TEXT = 100


def parse_duration(value: object) -> float:
    """Seconds, from a number of them or from text such as "1h30m" or "2 days"."""
    seconds = _read(value) if isinstance(value, str) else value
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds >= 0:
        raise ValueError(
            f"{show(value)} is not a duration. Use a number of seconds, zero or more, "
            "or text such as '90s', '1h30m' or '2 days'."
        )
    if seconds > LONGEST:
        raise ValueError(f"{show(value)} is too long a duration. Use ten years at most.")
    return float(seconds)


def _read(text: str) -> float | None:
    import re

    if len(text) > _LONGEST_TEXT:
        return None
    text = " ".join(text.lower().split())
    if re.fullmatch(_NUMBER, text):
        return float(text)
    part = rf"({_NUMBER}) ?([a-z]+)"
    if not re.fullmatch(rf"{part}(?:,? ?(?:(?<= )and )?{part})*", text):
        return None
    parts = [(float(count), _SPELLINGS.get(unit, 0)) for count, unit in re.findall(part, text)]
    units = {unit for _, unit in parts}
    if 0 in units or len(units) < len(parts):
        return None
    return round(sum(count * unit for count, unit in parts), 6)


def format_duration(seconds: float) -> str:
    """Short, in the two largest units: "1h 30m", "2.5s", "350ms"."""
    if (milliseconds := round(max(seconds, 0) * 1000)) < 1000:
        return f"{milliseconds}ms" if milliseconds else "0s"
    if seconds < 10:
        return f"{round(seconds, 1):g}s"
    counts = _split(round(seconds) * 1000)
    largest = next(index for index, (count, _) in enumerate(counts) if count)
    return " ".join(f"{count:g}{unit[0]}" for count, unit in counts[largest : largest + 2] if count)


def friendly_duration(seconds: float) -> str:
    """In words, to the millisecond: "22.345 seconds", "1 minute, 1 second"."""
    counts = _split(round(max(seconds, 0) * 1000))
    words = (f"{count:g} {unit}{'' if count == 1 else 's'}" for count, unit in counts if count)
    return ", ".join(words) or "0 seconds"


def _split(milliseconds: int) -> list[tuple[float, str]]:
    counts: list[tuple[float, str]] = []
    for unit, size in _UNITS.items():
        count, rest = divmod(milliseconds, size * 1000)
        counts.append((milliseconds / 1000 if size == 1 else count, unit))
        milliseconds = rest
    return counts
