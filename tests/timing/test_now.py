import calendar
import csv
import json
import pickle
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.runtime.core.now import ATTRIBUTES, PREDICATES, BankDays, Now
from ocarina.timing.calendars import bank_year

with (Path(__file__).parents[1] / "cases/bank-days.tsv").open() as cases:
    BANK_CASES = list(csv.reader(cases, delimiter="\t"))[1:]


@cache
def banks(code):
    return BankDays(None if code == "none" else partial(bank_year, code))


def now(text, code="none"):
    return Now(datetime.fromisoformat(str(text)).replace(tzinfo=UTC), banks(code))


def around(day, reach):
    return [day + timedelta(days=n) for n in range(-reach, reach + 1)]


def test_attributes_describe_the_local_time():
    moment = now("2028-02-29 13:45")
    assert {name: getattr(moment, name) for name in ATTRIBUTES} == {
        "year": 2028,
        "month": 2,
        "day": 29,
        "hour": 13,
        "minute": 45,
        "weekday": 2,
        "day_name": "Tuesday",
        "yday": 60,
        "nbr_of_days_in_month": 29,
        "date": date(2028, 2, 29),
        "datetime": datetime(2028, 2, 29, 13, 45, tzinfo=UTC),
    }
    assert len(PREDICATES) == 16


@pytest.mark.parametrize(
    ("predicate", "days", "hours"),
    [
        ("isHourly", range(25, 32), range(24)),
        ("isDaily", range(25, 32), [23]),
        ("isWeekly", [31], [23]),
        ("isMonthly", [31], [23]),
        ("isWeekDay", range(25, 30), range(24)),
        ("isWeekend", [30, 31], range(24)),
        ("isMidnight", range(25, 32), [0]),
        ("isMorning", range(25, 32), [5, 6, 7]),
        ("isEvening", range(25, 32), range(18, 23)),
        ("isWorkingHours", range(25, 30), range(9, 17)),
        ("isBankDay", range(26, 30), range(24)),
        ("isHoliday", [25], range(24)),
        ("isLastDayOfMonth", [31], range(24)),
    ],
)
def test_predicates_in_a_week_that_starts_with_a_holiday(predicate, days, hours):
    week = [now(f"2026-05-{d} {h:02}:00", "XFED") for d in range(25, 32) for h in range(24)]
    found = [(moment.day, moment.hour) for moment in week if getattr(moment, predicate)()]
    assert found == [(day, hour) for day in days for hour in hours]


def test_weekly_and_monthly_differ():
    assert now("2026-05-24 23:00").isWeekly()
    assert not now("2026-05-24 23:00").isMonthly()
    assert now("2026-04-30 23:00").isMonthly()
    assert not now("2026-04-30 23:00").isWeekly()


@pytest.mark.parametrize("name", ["Monday", "MONDAY", "mon"])
def test_a_weekday_may_be_short_and_in_any_case(name):
    assert now("2026-05-25").isDay(name)
    assert not now("2026-05-26").isDay(name)


@pytest.mark.parametrize(("code", "month", "day", "expected"), BANK_CASES)
def test_closest_bank_day_cases(code, month, day, expected):
    days = around(date.fromisoformat(expected), 15)
    assert [str(d) for d in days if now(d, code).isClosestBankDay(int(day))] == [expected]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    code=st.sampled_from(["none", "SE", "GB-ENG", "CN", "IL", "JP"]),
    year=st.integers(2024, 2027),
    month=st.integers(1, 12),
    roll=st.sampled_from(["preceding", "following", "nearest"]),
)
def test_each_day_of_each_month_has_exactly_one_closest_bank_day(code, year, month, roll):
    for day in range(1, 32):
        target = date(year, month, min(day, calendar.monthrange(year, month)[1]))
        near = around(target, 14)
        side = {"preceding": near[:15], "following": near[14:], "nearest": near}[roll]
        expected = min(filter(banks(code).is_open, side), key=lambda d: (abs(d - target), d))
        assert [d for d in near if now(d, code).isClosestBankDay(day, roll)] == [expected]


@pytest.mark.parametrize(("n", "days"), [(1, [2]), (3, [7]), (-1, [30]), (-2, [29]), (21, [])])
def test_bank_days_are_counted_from_either_end(n, days):
    assert [d for d in range(1, 32) if now(f"2026-01-{d:02}", "SE").isNthBankDay(n)] == days


@pytest.mark.parametrize(
    ("predicate", "arguments", "message"),
    [
        ("isDay", ["Mondy"], "Did you mean 'Monday'"),
        ("isDay", [1], "not 1"),
        ("isNthBankDay", [0], "not 0"),
        ("isNthBankDay", [True], "not True"),
        ("isClosestBankDay", [0], "not 0"),
        ("isClosestBankDay", [32], "not 32"),
        ("isClosestBankDay", ["25"], "not '25'"),
        ("isClosestBankDay", [25, "next"], "not 'next'"),
    ],
)
def test_bad_arguments_are_refused_even_when_banks_are_closed(predicate, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(now("2026-05-24"), predicate)(*arguments)


def test_a_misspelt_name_gets_the_nearest_one():
    with pytest.raises(AttributeError, match="Did you mean 'isWeekDay'"):
        now("2026-05-24").isWeekday()


def test_now_cannot_be_changed():
    moment = now("2026-05-24 09:00")
    with pytest.raises(AttributeError, match="cannot be changed"):
        moment.hour = 3
    with pytest.raises(AttributeError, match="cannot be changed"):
        del moment.hour
    assert moment.hour == 9


def test_now_takes_its_calendar_to_another_process():
    loader = BankDays(lambda year: json.loads(json.dumps(bank_year("SE", year))))
    copy = pickle.loads(pickle.dumps(Now(datetime(2026, 12, 30, tzinfo=UTC), loader)))
    assert copy.isClosestBankDay(1)


def test_a_year_is_loaded_once_and_only_when_needed():
    asked = []
    bank_days = BankDays(lambda year: asked.append(year) or bank_year("SE", year))
    assert Now(datetime(2026, 6, 1, tzinfo=UTC), bank_days).isWeekDay()
    assert asked == []
    for day in around(date(2026, 7, 2), 182):
        Now(datetime(day.year, day.month, day.day), bank_days).isClosestBankDay(1, "nearest")
    assert sorted(asked) == [2025, 2026, 2027]
