"""`core.run`, read from the request that the runner wrote."""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache
from typing import Any

from . import _folder
from .now import BankDays, Now


class CurrentRun:
    @property
    def name(self) -> str:
        """The chord's name, such as `money/payday`."""
        return str(_folder.request()["name"])

    @property
    def now(self) -> Now:
        """The time that this run is for, which after a catch-up or retry is not the clock's."""
        return now_at(_folder.request()["now"])

    @property
    def attempt(self) -> int:
        """1, then 2 for the first retry."""
        return int(_folder.request()["attempt"])

    @property
    def input(self) -> Any:
        """What the trigger gave, else the `input` option."""
        return _folder.request()["input"]

    @property
    def last_success(self) -> datetime | None:
        """When the last successful run began."""
        text = _folder.request()["last_success"]
        return _in_zone(text) if text else None

    @property
    def rehearsal(self) -> bool:
        """True under `--tweak`, where nothing is sent or saved."""
        return bool(_folder.request()["rehearsal"])

    @property
    def upstream(self) -> dict[str, Any]:
        """The result of each chord that this one runs `after`, by name."""
        return dict(_folder.request()["upstream"])


def now_at(text: str) -> Now:
    return Now(_in_zone(text), _bank_days(_folder.path(_folder.REQUEST)))


def _in_zone(text: str) -> datetime:
    """The local time in `text`, even one that the clocks skipped, in the chord's zone."""
    from zoneinfo import ZoneInfo

    moment = datetime.fromisoformat(text)
    try:
        zoned = moment.replace(tzinfo=ZoneInfo(_folder.request()["zone"] or ""))
    except (KeyError, ValueError):
        return moment  # This interpreter lacks the zone, but the offset is right.
    return zoned if zoned.utcoffset() == moment.utcoffset() else zoned.replace(fold=1)


@lru_cache(maxsize=1)
def _bank_days(_request_path: str) -> BankDays:
    years = _folder.request()["bank_years"]

    def load_year(year: int) -> Any:
        if isinstance(years[str(year)], str):
            raise ValueError(years[str(year)])
        return years[str(year)]

    return BankDays(load_year if years else None)
