import csv
import pickle
from collections import Counter
from datetime import date, datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ocarina.runtime.core.now import BankDays
from ocarina.timing.moments import (
    Moment,
    advance,
    local_datetime,
    mark_at,
    moments,
    top_of_hour,
    wall_at,
)
from ocarina.timing.parse import parse_schedule
from ocarina.timing.schedule import DAY, HOUR, HOURLY
from ocarina.timing.times import iso, parse_time

UTC = ZoneInfo("UTC")
STOCKHOLM = ZoneInfo("Europe/Stockholm")
WEEKENDS = BankDays()
CHANGES = [
    ("Europe/Stockholm", "2026-03-29T01:00Z"),
    ("Europe/Stockholm", "2026-10-25T01:00Z"),
    ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
    ("Australia/Lord_Howe", "2026-10-03T15:30Z"),
    ("Pacific/Apia", "2011-12-30T10:00Z"),
    ("America/Santiago", "2024-04-07T03:00Z"),
    ("America/Santiago", "2024-09-08T04:00Z"),
    ("Asia/Kathmandu", "1985-12-31T18:30Z"),
    ("Antarctica/Troll", "2026-10-25T01:00Z"),
    ("Pacific/Chatham", "2026-04-04T14:00Z"),
]
SCHEDULES = [
    "hourly",
    "daily",
    "30 2 * * *",
    "*/20 * * * *",
    "45 1,2,23 * * *",
    "every 90 minutes",
    ["every 2 hours", "0 */2 * * *", "0 1-23/2 * * *"],
]


def cases(name):
    with (Path(__file__).parents[1] / "cases" / name).open() as file:
        return list(csv.reader(file, delimiter="\t"))[1:]


def between(text, zone, since, until, **options):
    mark = mark_at(parse_time(since, zone), zone)
    return moments(parse_schedule(text), zone, WEEKENDS, mark, parse_time(until, zone), **options)


def shown(found, zone, count=None):
    return [iso(moment.at, zone) for moment in islice(found, count)]


@pytest.mark.parametrize(("text", "name", "after", "expected"), cases("cron.tsv"))
def test_cron_cases(text, name, after, expected):
    zone = ZoneInfo(name)
    assert shown(between(text, zone, after, "2040-01-01"), zone, 4) == expected.split()


@pytest.mark.parametrize(("text", "after", "expected"), cases("quartz.tsv"))
def test_quartz_cases(text, after, expected):
    found = shown(between(text, UTC, after, "2040-01-01"), UTC, 4)
    assert found == [f"{time}+00:00" for time in expected.split()]


@pytest.mark.parametrize("text", ["30 2 * * *", "0 30 2 * * ?", "every day at 2:30"])
def test_a_fixed_time_runs_once_on_both_nights(text):
    (spring,) = between(text, STOCKHOLM, "2026-03-29", "2026-03-30")
    assert iso(spring.at, STOCKHOLM) == "2026-03-29T03:00:00+02:00"
    assert f"{local_datetime(spring.at, spring.wall, STOCKHOLM):%H:%M}" == "02:30"
    autumn = between(text, STOCKHOLM, "2026-10-25", "2026-10-26")
    assert shown(autumn, STOCKHOLM) == ["2026-10-25T02:30:00+02:00"]


def test_an_hourly_schedule_has_23_and_25_instants():
    assert len({m.at for m in between("hourly", STOCKHOLM, "2026-03-29", "2026-03-30")}) == 23
    autumn = list(between("hourly", STOCKHOLM, "2026-10-25", "2026-10-26"))
    assert len(autumn) == 25
    again = [local_datetime(m.at, m.wall, STOCKHOLM).isoformat() for m in autumn if m.repeated]
    assert again == ["2026-10-25T02:00:00+01:00"]


def test_a_change_of_zone_follows_the_same_rule():
    london, tokyo = ZoneInfo("Europe/London"), ZoneInfo("Asia/Tokyo")
    at = parse_time("2026-01-15T08:10Z", UTC)
    noon = parse_schedule("every day at noon")
    eastward = moments(noon, tokyo, WEEKENDS, mark_at(at, london), at + HOUR)
    assert [moment.at for moment in eastward] == [at + 1]
    westward = moments(noon, london, WEEKENDS, mark_at(at, tokyo), at + 30 * HOUR)
    assert shown(westward, london) == ["2026-01-16T12:00:00+00:00"]
    hourly = moments(HOURLY, london, WEEKENDS, mark_at(at, tokyo), at + HOUR)
    assert [moment.repeated for moment in hourly] == [True]


def test_a_mark_never_moves_back():
    mark = mark_at(1_800_000_000, UTC)
    assert advance(mark, mark.at - DAY, UTC) == mark
    assert not list(moments(HOURLY, UTC, WEEKENDS, mark, mark.at - DAY))


@pytest.mark.parametrize(
    ("name", "time", "top"),
    [
        ("Asia/Kathmandu", "2026-01-01T10:59:59+05:45", "2026-01-01T10:00:00+05:45"),
        ("Europe/Stockholm", "2026-10-25T02:30+02:00", "2026-10-25T02:00:00+02:00"),
        ("Europe/Stockholm", "2026-10-25T02:30+01:00", "2026-10-25T02:00:00+01:00"),
        ("Europe/Stockholm", "2026-03-29T03:00+02:00", "2026-03-29T03:00:00+02:00"),
        ("Australia/Lord_Howe", "2026-10-04T02:40+11:00", "2026-10-04T02:30:00+11:00"),
        ("Australia/Lord_Howe", "2026-04-05T01:40+10:30", "2026-04-05T01:00:00+11:00"),
    ],
)
def test_the_top_of_the_hour_is_local(name, time, top):
    zone = ZoneInfo(name)
    assert iso(top_of_hour(parse_time(time, zone), zone), zone) == top


def test_the_ends_of_a_vast_window_are_found_without_walking_it():
    window = ("* * * * * ?", STOCKHOLM, "2026-01-01", "9000-01-01")
    assert shown(between(*window), STOCKHOLM, 1) == ["2026-01-01T00:00:01+01:00"]
    newest = between(*window, newest_first=True)
    assert shown(newest, STOCKHOLM, 1) == ["9000-01-01T00:00:00+01:00"]


def test_a_schedule_survives_the_cache():
    schedule = parse_schedule(["0 0 9 LW * ? 2030", "every 90 minutes"])
    assert {pickle.loads(pickle.dumps(schedule))} == {schedule}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    change=st.sampled_from(CHANGES),
    text=st.sampled_from(SCHEDULES),
    cuts=st.lists(
        st.integers(-3 * HOUR, 3 * HOUR) | st.sampled_from([-1, 0, 1, HOUR - 1, HOUR]), max_size=6
    ),
)
def test_a_window_gives_the_same_however_it_is_cut_or_walked(change, text, cuts):
    zone, schedule = ZoneInfo(change[0]), parse_schedule(text)
    at = parse_time(change[1], zone)
    assert wall_at(at, zone) != wall_at(at - 1, zone) + 1
    mark, end = mark_at(at - DAY, zone), at + DAY
    whole = list(moments(schedule, zone, WEEKENDS, mark, end))
    assert all(a[:2] < b[:2] for a, b in pairwise(whole))
    assert list(moments(schedule, zone, WEEKENDS, mark, end, newest_first=True)) == whole[::-1]
    pieces = []
    for until in [*sorted(at + cut for cut in cuts), end]:
        pieces += moments(schedule, zone, WEEKENDS, mark, until)
        mark = advance(mark, until, zone)
        assert mark == mark_at(until, zone)
    assert pieces == whole


@pytest.mark.parametrize(("name", "time"), CHANGES)
@pytest.mark.parametrize(("text", "period"), [("*/15 * * * *", 900), ("0 */2 * * *", 7200)])
def test_it_agrees_with_watching_the_clock_each_minute(name, time, text, period):
    zone = ZoneInfo(name)
    start = parse_time(time, zone) - DAY
    expected, highest = [], wall_at(start, zone)
    for at in range(start + 60, start + 2 * DAY + 1, 60):
        wall = wall_at(at, zone)
        expected += [Moment(at, w) for w in range(highest + 60, wall + 1, 60) if w % period == 0]
        if wall <= highest and wall % period == 0 and period <= HOUR:
            expected.append(Moment(at, wall, repeated=True))
        highest = max(highest, wall)
    found = moments(parse_schedule(text), zone, WEEKENDS, mark_at(start, zone), start + 2 * DAY)
    assert list(found) == expected


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    name=st.sampled_from(sorted(available_timezones())),
    year=st.integers(1975, 2040),
    time=st.sampled_from(["0:00", "1:45", "2:00", "2:30", "23:00"]),
)
@example(name="Pacific/Apia", year=2011, time="2:00")
@example(name="America/Santiago", year=2024, time="0:00")
@example(name="America/Santiago", year=2024, time="23:00")
@example(name="Australia/Lord_Howe", year=2026, time="1:45")
def test_a_year_of_hourly_ticks_gives_a_daily_time_once_a_day(name, year, time):
    zone, schedule = ZoneInfo(name), parse_schedule(f"every day at {time}")
    mark = mark_at(int(datetime(year - 1, 12, 30, tzinfo=UTC).timestamp()), zone)
    runs = Counter()
    for until in range(mark.at + HOUR + 7, mark.at + 371 * DAY, HOUR):
        for moment in moments(schedule, zone, WEEKENDS, mark, until):
            runs[local_datetime(moment.at, moment.wall, zone).date()] += 1
        mark = advance(mark, until, zone)
    assert {runs[date(year, 1, 1) + timedelta(days=n)] for n in range(366)} == {1}
