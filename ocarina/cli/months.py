"""A forecast drawn as months."""

import calendar
from collections.abc import Collection, Iterator
from datetime import date, timedelta

from ocarina.cli.render import Cell, Styled, side_by_side


def first_of_month(day: date, months_later: int = 0) -> date:
    year, month = divmod(12 * day.year + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def draw_months(first: date, last: date, marked: Collection[date]) -> None:
    months = []
    while first <= last:
        months.append(list(_month(first.replace(day=1), marked)))
        first = first_of_month(first, 1)
    side_by_side(months)


def _month(first: date, marked: Collection[date]) -> Iterator[Cell]:
    yield Styled(f"{first:%B %Y}", "bold")
    yield Styled("Mo Tu We Th Fr Sa Su ", "dim")
    for week in calendar.monthcalendar(first.year, first.month):
        yield [
            Styled(f"{day:2}*", "bold green")
            if day and first + timedelta(day - 1) in marked
            else Styled(f"{day or '':2} ")
            for day in week
        ]
