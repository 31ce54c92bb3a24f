import shutil
from pathlib import Path
from zoneinfo import TZPATH, ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.timing.times import iso, parse_time
from ocarina.timing.zones import find_zone, machine_zone

STOCKHOLM = ZoneInfo("Europe/Stockholm")


@pytest.mark.parametrize("name", ["America/New_York", "america/new_york", " AMERICA/NEW YORK "])
def test_a_zone_is_found_in_any_letter_case(name):
    assert find_zone(name).key.lower() == "america/new_york"


@pytest.mark.parametrize("name", ["Europe/Stokholm", "stockholm"])
def test_an_unknown_zone_gets_the_nearest_name(name):
    with pytest.raises(ValueError, match="Did you mean 'Europe/Stockholm'"):
        find_zone(name)


@pytest.mark.parametrize("name", ["", "Europe", "../UTC", "zone.tab", "a\0b", "x" * 300])
def test_what_is_no_zone_is_refused(name):
    with pytest.raises(ValueError, match="not a time zone"):
        find_zone(name)


def test_the_machines_zone_follows_tz_on_each_call(monkeypatch):
    for value in ("Asia/Tokyo", ":Europe/Stockholm"):
        monkeypatch.setenv("TZ", value)
        assert machine_zone().key == value.lstrip(":")


def test_a_copied_zone_file_gets_its_name_back(monkeypatch, tmp_path):
    original = next(path for folder in TZPATH if (path := Path(folder, "Asia/Kabul")).exists())
    monkeypatch.setenv("TZ", str(shutil.copy(original, tmp_path / "localtime")))
    assert machine_zone().key == "Asia/Kabul"


def test_a_zone_that_cannot_be_told_names_the_setting(monkeypatch):
    monkeypatch.setenv("TZ", "Nowhere/Land")
    with pytest.raises(ValueError, match=r"TZ='Nowhere/Land'\. Set `timezone`"):
        machine_zone()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-17 11:00:00", "2026-03-17T11:00:00+01:00"),
        (" 2026-03-17t10:00z\n", "2026-03-17T11:00:00+01:00"),
        ("20260317T110000.9", "2026-03-17T11:00:00+01:00"),
        ("2026-03-17 05:00-05:00", "2026-03-17T11:00:00+01:00"),
        ("2026-W12-2", "2026-03-17T00:00:00+01:00"),
        ("2026-10-25 02:30", "2026-10-25T02:30:00+02:00"),
        ("2026-03-29 02:30", "2026-03-29T03:30:00+02:00"),
    ],
)
def test_a_time_is_local_unless_it_has_an_offset(text, expected):
    assert iso(parse_time(text, STOCKHOLM), STOCKHOLM) == expected


@pytest.mark.parametrize(
    "text",
    ["", "tomorrow", "2026-02-30", "03/04/2026", "2026-03-17+01:00", "0001-01-01", "9999-12-31"],
)
def test_a_time_that_cannot_be_read_is_refused(text):
    with pytest.raises(ValueError, match=r"ISO 8601|out of range"):
        parse_time(text, STOCKHOLM)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.datetimes().map(str) | st.just("2026-03-17"), st.text("0129:+-TZ .\0", max_size=7))
def test_any_text_is_a_time_that_reads_back_or_a_clear_error(start, rest):
    try:
        at = parse_time(start + rest, STOCKHOLM)
    except ValueError as error:
        assert "ISO 8601" in str(error) or "out of range" in str(error)
    else:
        assert parse_time(iso(at, STOCKHOLM), STOCKHOLM) == at
