"""`Now`: the time that a chord is asked about."""

from __future__ import annotations

import datetime as dt
from typing import TYPE_CHECKING, Literal, NoReturn

from ._wording import did_you_mean, show
from .bank_days import ROLLS, BankDays, BankYear, days_in_month

__all__ = ["ATTRIBUTES", "DAY_NAMES", "PREDICATES", "WEEKDAYS", "BankDays", "BankYear", "Now"]

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
WEEKDAYS = {
    spelling.lower(): number
    for number, name in enumerate(DAY_NAMES, start=1)
    for spelling in (name, name[:3])
}


class Now:
    """A local time, with questions to ask about it. It cannot be changed."""

    year: int
    month: int
    """January is 1."""
    day: int
    """The day of the month."""
    hour: int
    """From 0 to 23."""
    minute: int
    weekday: int
    """Monday is 1 and Sunday is 7."""
    day_name: str
    """In English, such as "Monday"."""
    yday: int
    """The day of the year. 1 January is 1."""
    nbr_of_days_in_month: int
    date: dt.date
    datetime: dt.datetime
    """With its time zone."""
    _bank_days: BankDays

    def __init__(self, moment: dt.datetime, bank_days: BankDays) -> None:
        date = moment.date()
        vars(self).update(
            year=moment.year,
            month=moment.month,
            day=moment.day,
            hour=moment.hour,
            minute=moment.minute,
            weekday=date.isoweekday(),
            day_name=DAY_NAMES[date.weekday()],
            yday=(date - dt.date(date.year, 1, 1)).days + 1,
            nbr_of_days_in_month=days_in_month(date.year, date.month),
            date=date,
            datetime=moment,
            _bank_days=bank_days,
        )

    def isHourly(self) -> bool:
        """Always true."""
        return True

    def isDaily(self) -> bool:
        """True at hour 23."""
        return self.hour == 23

    def isWeekly(self) -> bool:
        """True at hour 23 on Sunday."""
        return self.hour == 23 and self.weekday == 7

    def isMonthly(self) -> bool:
        """True at hour 23 on the month's last day."""
        return self.hour == 23 and self.isLastDayOfMonth()

    def isDay(self, name: str) -> bool:
        """True all that weekday: "Monday" or "mon", in any letter case."""
        weekday = WEEKDAYS.get(name.lower()) if isinstance(name, str) else None
        if weekday is None:
            hint = did_you_mean(name, DAY_NAMES) if isinstance(name, str) else ""
            raise ValueError(
                f"isDay takes a weekday's English name, in full or as three letters, "
                f"not {show(name)}.{hint}"
            )
        return weekday == self.weekday

    def isWeekDay(self) -> bool:
        """True from Monday to Friday, holidays included."""
        return self.weekday <= 5

    def isWeekend(self) -> bool:
        """True on Saturday and Sunday."""
        return self.weekday >= 6

    def isMidnight(self) -> bool:
        """True at hour 0."""
        return self.hour == 0

    def isMorning(self) -> bool:
        """True at hours 5 to 7."""
        return 5 <= self.hour <= 7

    def isEvening(self) -> bool:
        """True at hours 18 to 22."""
        return 18 <= self.hour <= 22

    def isWorkingHours(self) -> bool:
        """True at hours 9 to 16 from Monday to Friday, holidays included."""
        return self.weekday <= 5 and 9 <= self.hour <= 16

    def isBankDay(self) -> bool:
        """True all day when banks are open, by the chord's calendar."""
        return self._bank_days.is_open(self.date)

    def isHoliday(self) -> bool:
        """True all day on a named holiday of the chord's calendar. A plain weekend is none."""
        return self._bank_days.holiday_name(self.date) is not None

    def isLastDayOfMonth(self) -> bool:
        """True all day on the month's last day."""
        return self.day == self.nbr_of_days_in_month

    def isNthBankDay(self, n: int) -> bool:
        """True all day on the month's nth bank day. 1 is the first and -1 the last."""
        if type(n) is not int or not 1 <= abs(n) <= 31:
            raise ValueError(
                f"isNthBankDay takes a whole number from 1 (the first bank day) to 31, "
                f"or from -1 (the last) to -31, not {show(n)}."
            )
        return n in self._bank_days.positions(self.date)

    def isClosestBankDay(
        self, day: int, roll: Literal["preceding", "following", "nearest"] = "preceding"
    ) -> bool:
        """True all day on that day of the month if banks are open, else on the bank day before.

        That may be in the previous month. A day past the month's end means its last day.
        With `roll="following"` it is the bank day after, and with `"nearest"` the closer
        of the two, where a tie goes back.
        """
        if type(day) is not int or not 1 <= day <= 31:
            raise ValueError(
                f"isClosestBankDay takes a day of the month, a whole number from 1 to 31, "
                f"not {show(day)}."
            )
        if roll not in ROLLS:
            raise ValueError(
                f"isClosestBankDay takes 'preceding', 'following' or 'nearest' as its roll, "
                f"not {show(roll)}."
            )
        return day in self._bank_days.stands_in_for(self.date, roll)

    def __repr__(self) -> str:
        return f"Now({self.datetime.isoformat()})"

    def __reduce__(self) -> tuple[type[Now], tuple[dt.datetime, BankDays]]:
        return Now, (self.datetime, self._bank_days.around(self.year))

    def _refuse_change(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(
            f"now.{name} cannot be changed. For another time, calculate with now.datetime."
        )

    # Hidden from type checkers, which would otherwise accept every misspelling.
    if not TYPE_CHECKING:
        __setattr__ = __delattr__ = _refuse_change

        def __getattr__(self, name: str) -> NoReturn:
            hint = "" if name.startswith("_") else did_you_mean(name, ATTRIBUTES | PREDICATES)
            raise AttributeError(f"now has no attribute {show(name)}.{hint}")


ATTRIBUTES = frozenset(name for name in Now.__annotations__ if not name.startswith("_"))
PREDICATES = frozenset(name for name in vars(Now) if name.startswith("is"))
