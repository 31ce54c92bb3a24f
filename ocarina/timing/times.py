"""Instants as ISO 8601 text."""

from datetime import datetime, tzinfo

from ocarina.runtime.core._wording import show

# Leaves room to look ahead before `datetime` ends, in 9999.
_YEARS = range(1970, 9001)


def parse_time(text: str, zone: tzinfo) -> int:
    """Unix seconds. Without an offset the time is local, and the first of a repeated pair."""
    written = " ".join(text.upper().split())
    try:
        moment = datetime.fromisoformat(written)
        # Python takes any character for the T, and so reads 2026-03-17+01:00 as one o'clock.
        if ":" in written.replace("T", " ").partition(" ")[0]:
            raise ValueError(written)
    except ValueError:
        raise ValueError(
            f"{show(text)} is not a date and time that exists in ISO 8601. "
            "Write it as '2026-03-17 11:00:00' or '2026-03-17T11:00+01:00'."
        ) from None
    if moment.year not in _YEARS:
        raise ValueError(
            f"{show(text)} is out of range. Use a year from {_YEARS[0]} to {_YEARS[-1]}."
        )
    return int(moment.replace(tzinfo=moment.tzinfo or zone, microsecond=0).timestamp())


def iso(at: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(at, zone).isoformat(timespec="seconds")
