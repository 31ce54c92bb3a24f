"""Which days the banks are open, from a calendar given as plain data."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from contextlib import suppress
from typing import TypedDict

ROLLS = ("preceding", "following", "nearest")
_LONGEST_CLOSURE = 62


class BankYear(TypedDict):
    """One year of a calendar, as JSON. Dates are written 2026-12-25."""

    holidays: dict[str, str]
    """Each holiday's date and name."""
    weekend: list[int]
    """The weekdays on which banks are closed. Monday is 1."""
    working: list[str]
    """The dates on which banks are open despite the weekend."""


_WEEKENDS_ONLY = BankYear(holidays={}, weekend=[6, 7], working=[])


def days_in_month(year: int, month: int) -> int:
    # Importing `calendar` for this would slow every tick.
    return 31 if month == 12 else (dt.date(year, month + 1, 1) - dt.date(year, month, 1)).days


class BankDays:
    """A calendar that loads each year when first asked. Without one, only weekends close."""

    def __init__(self, load_year: Callable[[int], BankYear] | None = None) -> None:
        self._load_year = load_year
        self._years: dict[int, BankYear] = {}
        self._holidays: dict[dt.date, str | None] = {}
        self._positions: dict[dt.date, tuple[int, ...]] = {}
        self._stand_ins: dict[tuple[dt.date, str], frozenset[int]] = {}

    def is_open(self, date: dt.date) -> bool:
        """Whether banks are open on that date."""
        return bool(self.positions(date))

    def holiday_name(self, date: dt.date) -> str | None:
        """The name of that date's holiday. A plain weekend has none."""
        if date not in self._holidays:
            self._holidays[date] = self._year(date.year)["holidays"].get(date.isoformat())
        return self._holidays[date]

    def positions(self, date: dt.date) -> tuple[int, ...]:
        """A bank day's place in its month, from the start and from the end: (1, -21).

        Empty if banks are closed.
        """
        if date not in self._positions:
            self._number_month(date)
        return self._positions[date]

    def stands_in_for(self, date: dt.date, roll: str) -> frozenset[int]:
        """The days of a month, from 1 to 31, whose closest bank day is that date."""
        days = self._stand_ins.get((date, roll))
        if days is None:
            days = self._stand_ins[date, roll] = frozenset(
                day for rolled in self._rolled_to(date, roll) for day in _day_numbers(rolled)
            )
        return days

    def around(self, year: int) -> BankDays:
        """A copy that holds that year and its neighbours as data, and so can be pickled."""
        years = {}
        for near in (year - 1, year, year + 1):
            with suppress(ValueError, KeyError):
                years[near] = self._year(near)
        return BankDays(years.__getitem__)

    def _year(self, year: int) -> BankYear:
        if year not in self._years:
            self._years[year] = self._load_year(year) if self._load_year else _WEEKENDS_ONLY
        return self._years[year]

    def _number_month(self, date: dt.date) -> None:
        year = self._year(date.year)
        month = [date.replace(day=day + 1) for day in range(days_in_month(date.year, date.month))]
        open_days = [
            day
            for day in month
            if day.isoformat() not in year["holidays"]
            and (day.isoweekday() not in year["weekend"] or day.isoformat() in year["working"])
        ]
        places = {day: (index + 1, index - len(open_days)) for index, day in enumerate(open_days)}
        self._positions.update({day: places.get(day, ()) for day in month})

    def _rolled_to(self, date: dt.date, roll: str) -> list[dt.date]:
        if not self.is_open(date):
            return []
        after = self._closure(date, 1) if roll != "following" else []
        before = self._closure(date, -1) if roll != "preceding" else []
        if roll == "nearest":
            # The middle day of a closure is a tie, which goes back.
            after, before = after[: (len(after) + 1) // 2], before[: len(before) // 2]
        return [date, *after, *before]

    def _closure(self, date: dt.date, direction: int) -> list[dt.date]:
        """The unbroken row of closed days beside a date, nearest first."""
        closed = []
        for distance in range(1, _LONGEST_CLOSURE):
            day = date + dt.timedelta(days=direction * distance)
            if self.is_open(day):
                break
            closed.append(day)
        return closed


def _day_numbers(date: dt.date) -> range:
    """A month's last day also answers to the numbers past it."""
    is_last = date.day == days_in_month(date.year, date.month)
    return range(date.day, 32 if is_last else date.day + 1)
