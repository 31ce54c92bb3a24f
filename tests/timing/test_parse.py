from datetime import UTC, datetime
from functools import partial
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ocarina.runtime.core.now import BankDays
from ocarina.timing.calendars import bank_year
from ocarina.timing.describe import describe
from ocarina.timing.moments import mark_at, moments
from ocarina.timing.parse import every, parse_quartz, parse_schedule
from ocarina.timing.times import iso, parse_time

SWEDEN = BankDays(partial(bank_year, "SE"))


def upcoming(schedule, count, zone=UTC):
    start = parse_time("2026-12-22 10:17", zone)
    found = moments(schedule, zone, SWEDEN, mark_at(start, zone), start + 10**10)
    return [iso(moment.at, zone)[:16] for moment in islice(found, count)]


@pytest.mark.parametrize(
    ("text", "cron"),
    [
        ("every hour", "0 * * * *"),
        ("  HOURLY\r\n", "0 * * * *"),
        ("@Hourly", "0 * * * *"),
        ("@midnight", "0 0 * * *"),
        ("every 24 hours", "0 0 * * *"),
        ("@weekly", "0 0 * * 0"),
        ("every week", "0 0 * * 7"),
        ("every month", "0 0 1 * *"),
        ("every 3 months", "0 0 1 */3 *"),
        ("@annually", "0 0 1 1 *"),
        ("every day at 9am", "0 9 * * *"),
        ("daily at 12am", "0 0 * * *"),
        ("each day at 12:05 PM", "5 12 * * *"),
        ("every weekday at 17:30", "30 17 * * mon-fri"),
        ("Weekdays, at 9am", "0 9 * * 1-5"),
        ("every weekend at noon", "0 12 * * SAT-SUN"),
        ("Every Monday and Thursday at 8:00", "0 8 * * 1,4"),
        ("on mondays, wed, and fridays", "0 0 * * 1,3,5"),
        ("every friday to monday", "0 0 0 * * FRI-MON"),
        ("every month on the 15th at 6pm", "0 18 15 * *"),
        ("last day of the month", "0 0 L * *"),
        ("last weekday of the month", "0 0 LW * *"),
        ("second tuesday of every month", "0 0 * * 2#2"),
        ("last friday of the month at 10:15:30", "30 15 10 ? * 6L"),
        ("0 0 12 * * 2", "0 12 * * TUE"),
        ("0 0 12 ? * 2", "0 12 * * MON"),
        ("0 0 12 * * 2 *", "0 12 * * MON"),
    ],
)
def test_two_ways_to_write_a_schedule_mean_the_same(text, cron):
    assert parse_schedule(text).rules == parse_schedule(cron).rules
    assert parse_schedule(text).text == text


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("every 90 minutes", "2026-12-22T11:45 2026-12-22T13:15"),
        ("every 1.5 hours", "2026-12-22T11:45 2026-12-22T13:15"),
        ("every hour", "2026-12-22T11:00 2026-12-22T12:00"),
        ("10 days", "2026-12-23T00:00 2027-01-02T00:00"),
        ("every other day at 9am", "2026-12-23T09:00 2026-12-25T09:00"),
        ("every 2 weeks", "2027-01-03T00:00 2027-01-17T00:00"),
        ("every 5 months", "2027-02-01T00:00 2027-07-01T00:00"),
        ("every 2 years", "2028-01-01T00:00 2030-01-01T00:00"),
        ("every bank day at 9:00", "2026-12-23T09:00 2026-12-28T09:00"),
        ("last bank day of the month at 16:00", "2026-12-30T16:00 2027-01-29T16:00"),
        ("first bank day of the month", "2027-01-04T00:00 2027-02-01T00:00"),
        ("every day at 9am and 5pm", "2026-12-22T17:00 2026-12-23T09:00"),
        (["0 9 * * *", "every day at 9am", "0 11 * * *"], "2026-12-22T11:00 2026-12-23T09:00"),
        ("0 0 29 2 *", "2028-02-29T00:00 2032-02-29T00:00"),
    ],
)
def test_times_in_a_zone_that_is_off_the_hour(value, expected):
    assert upcoming(parse_schedule(value), 2, ZoneInfo("Asia/Kathmandu")) == expected.split()


def test_other_formats_get_quartz_numbers_and_intervals():
    assert parse_quartz("0 0 12 * * 2").rules == parse_schedule("0 12 * * MON").rules
    assert upcoming(every(5400), 2) == ["2026-12-22T10:30", "2026-12-22T12:00"]
    with pytest.raises(ValueError, match="6 or 7 fields"):
        parse_quartz("0 12 * * 2")
    for bad in (0, -5, 1.5, True, 10**12):
        with pytest.raises(ValueError, match="an interval must be"):
            every(bad)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("61 * * * *", "the minute cannot be '61'. Use numbers from 0 to 59"),
        ("0 22-2 * * *", "rising ranges"),
        ("0 0 ? * MON", "With 5 fields"),
        ("* * * *", "not 4"),
        ("0 9 * * * /bin/true", "the weekday cannot be"),
        ("0 0 30 2 *", "never fire"),
        ("0 0 0 31W 4 ?", "never fire"),
        ("0 0 0 29 2 ? 2027", "never fire"),
        ("0 0 0 ? * 0", "from 1 to 7"),
        ("0 0 0 ? * 2#6", "the weekday cannot be"),
        ("0 0 0 ? * MON-FRI/2", "ignores a step"),
        ("0 */90 * * * ?", "steps that fit"),
        ("0 0 0 1 * MON 2030", "exactly one"),
        ("0 0 0 ? * ?", "exactly one"),
        ("0 0 0 1 1 ? 2100", "the year cannot be"),
        ("0 0 0 1 1 ? 2030-2028", "the year cannot be"),
        ("@reboot", "ocarina run"),
        ("@dayly", "Did you mean '@daily'"),
        ("every mondy at 9am", "Did you mean 'monday'"),
        ("every second tuesday", "not understood"),
        ("twice a day", "'twice' is not understood"),
        ("every day except sunday", "'except' is not understood"),
        ("every day at 9", "'9' is not a time of day"),
        ("every day at 13pm", "not a time of day"),
        ("every day at 24:00", "not a time of day"),
        ("every day at 9am sharp", "not a time of day"),
        ("every hour at 9:15", "needs whole days"),
        ("every 0 minutes", "from one second"),
        ("every 500ms", "whole number"),
        ("every 11 years", "to ten years"),
        ("every 5", "no unit"),
        ("6th monday of the month", "no month has"),
        ("", "must be text"),
        (3600, "must be text"),
        (None, "must be text"),
        ([["hourly"]], "must be text"),
        ([], "1 to 100 items"),
        (["hourly"] * 101, "1 to 100 items"),
        pytest.param("1," * 10_000 + "1 * * * *", "longer than", id="long"),
    ],
)
def test_what_is_not_understood_is_an_error_that_says_why(value, message):
    with pytest.raises(ValueError, match=message):
        parse_schedule(value)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("* * * * *", "every minute"),
        ("@hourly", "every hour"),
        ("*/90 * * * *", "every hour"),
        ("15 */2 * * *", "every 2 hours at minute 15"),
        ("*/15 9-17 * * 1-5", "every 15 minutes during hours 9 to 17, every weekday"),
        ("0/4 * * * * ?", "every 4 seconds"),
        ("30 */20 * * * ?", "at second 30 of minutes 0, 20 and 40"),
        ("0 16 1,15 * FRI", "on the 1st and 15th of the month and every Friday at 16:00"),
        ("0 16 1-31 * FRI", "every day at 16:00"),
        ("0 15 10 L-2 * ?", "on the 3rd last day of the month at 10:15"),
        ("0 0 9 15W * ?", "on the weekday nearest the 15th of the month at 09:00"),
        ("0 0 6 1 1 ? 2027-2028", "on the 1st of January in 2027 and 2028 at 06:00"),
        ("0 0 6 ? 6-8 6L", "on the last Friday of June to August at 06:00"),
        ("every second", "every second"),
        ("every 90 minutes", "every 90 minutes"),
        ("every 2 weeks", "every 2 weeks on Sunday at 00:00"),
        ("every bank day at 9am and 5pm", "every bank day at 09:00 and 17:00"),
        (
            ["every mon and thu at 8:00", "7200s"],
            "every Monday and Thursday at 08:00; every 2 hours",
        ),
    ],
)
def test_a_schedule_is_described_in_words(value, words):
    assert describe(parse_schedule(value)) == words


def cron_field(low, high, *extras):
    number = st.integers(low, high)
    span = st.tuples(number, number).map(lambda ends: f"{min(ends)}-{max(ends)}")
    stepped = st.builds("{}/{}".format, span | st.just("*"), st.integers(1, high))
    term = number.map(str) | span | stepped | st.sampled_from(["*", *extras])
    return st.lists(term, min_size=1, max_size=2).map(",".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.tuples(
        cron_field(0, 59),
        cron_field(0, 23),
        cron_field(1, 29, "L", "LW"),
        cron_field(1, 12, "FEB", "mar-jun"),
        cron_field(0, 7, "SUN", "5L", "1#2"),
    ).map(" ".join)
)
def test_five_fields_give_the_times_that_cronsim_gives(text):
    expected = list(islice(CronSim(text, datetime(2026, 12, 22, 10, 17, tzinfo=UTC)), 8))
    assume(len(expected) == 8)
    assert upcoming(parse_schedule(text), 8) == [f"{time:%Y-%m-%dT%H:%M}" for time in expected]


WORDS = st.sampled_from(
    [
        *("every", "every other", "on the", "at", "and", "to", "of the month", "last", "2nd"),
        *("day", "bank day", "weekday", "monday", "week", "months", "hours", "daily", "@daily"),
        *("0th", "0", "1", "90", "9am", "17:30", "²", "\0"),
    ]
)
PIECES = st.sampled_from([*"**??/-,#LW01579²", "31", "MON", "FEB", "2030"])
FIELDS = st.sampled_from("*1") | st.lists(PIECES, min_size=1, max_size=4).map("".join)


@settings(derandomize=True, deadline=None, max_examples=800)
@given(
    st.text(max_size=30)
    | st.lists(WORDS, max_size=5).map(" ".join)
    | st.lists(FIELDS, min_size=5, max_size=7).map(" ".join)
)
def test_any_text_is_a_schedule_with_a_description_or_a_clear_error(text):
    for parse in (parse_schedule, parse_quartz):
        try:
            schedule = parse(text)
        except ValueError as error:
            assert " is not a schedule: " in str(error)
            assert str(error).endswith((".", "?"))
        else:
            assert describe(schedule)
