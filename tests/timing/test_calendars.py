from datetime import date
from functools import partial

import pytest

from ocarina.runtime.core.now import BankDays
from ocarina.timing.calendars import bank_year


@pytest.mark.parametrize(
    ("code", "day", "is_open"),
    [
        ("se", "2026-06-19", False),  # Midsummer Eve
        ("SE", "2026-04-30", True),  # a half day
        ("LU", "2026-12-24", True),  # a half day
        ("GB", "2026-04-06", False),
        ("gb-sct", "2026-01-02", False),
        ("GB-ENG", "2026-01-02", True),
        ("US", "2026-07-03", True),  # the Federal Reserve moves no Saturday holiday
        ("US", "2026-10-12", False),
        ("XNYS", "2026-07-03", False),
        ("DE-BY", "2026-12-24", False),
        ("DK", "2026-05-15", False),
        ("NO", "2026-12-24", False),
        ("CH", "2026-04-03", False),
        ("CA", "2026-10-12", False),
        ("AU", "2026-06-08", False),
        ("BR", "2026-02-17", False),
        ("BR", "2026-12-24", True),  # a half day
        ("JP", "2026-01-02", False),
        ("EG", "2026-02-08", True),  # a Sunday
        ("EG", "2026-02-06", False),  # a Friday
        ("CN", "2024-02-04", True),  # a working Sunday
        ("SA", "2013-03-07", False),  # a Thursday, before the weekend moved
        ("SA", "2013-11-07", True),
        ("XSTO", "2014-06-20", False),  # before the market's own list starts
    ],
)
def test_a_calendar_holds_the_days_on_which_banks_close(code, day, is_open):
    assert BankDays(partial(bank_year, code)).is_open(date.fromisoformat(day)) is is_open


def test_holidays_have_english_names_in_any_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "sv")
    bank_days = BankDays(partial(bank_year, "SE"))
    assert bank_days.holiday_name(date(2026, 12, 25)) == "Christmas Day"
    assert bank_days.holiday_name(date(2026, 12, 27)) is None


@pytest.mark.parametrize(
    ("code", "year", "message"),
    [
        ("Sweden", 2026, "Did you mean 'SE'"),
        ("GB-ENK", 2026, "Did you mean 'GB-ENG'"),
        ("XFEDD", 2026, "Did you mean 'XFED'"),
        ("SE-", 2026, "not a calendar"),
        ("", 2026, "not a calendar"),
        ("utils", 2026, "not a calendar"),
        ("SE", 2101, "covers 1953 to 2100, not 2101"),
        ("XECB", 1998, "not 1998"),
        ("IN", 2090, "incomplete for 2090"),
    ],
)
def test_an_unknown_calendar_or_year_is_an_error(code, year, message):
    with pytest.raises(ValueError, match=message):
        bank_year(code, year)
