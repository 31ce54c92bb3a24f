"""Which times run, merge, or are missed."""

import random
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.home import instant
from tests.support.simulation import Simulation


def test_a_new_chord_starts_at_the_top_of_the_hour(home):
    home.chord("job")
    sim = Simulation(home)
    sim.tick("2026-03-17T11:40", "2026-03-17T11:41", "2026-03-17T12:00")
    assert sim.told("job") == [("success", "17 11:00"), ("success", "17 12:00")]


def test_times_up_to_65_minutes_old_merge_and_older_ones_are_one_missed_row(home):
    home.chord("job")
    sim = Simulation(home)
    sim.tick("2026-03-17T08:00", "2026-03-17T13:05")
    spans = [(row.outcome, row.first_due, row.due) for row in sim.rows("job")[1:]]
    assert spans == [
        ("missed", instant("2026-03-17T09:00"), instant("2026-03-17T11:00")),
        ("success", instant("2026-03-17T12:00"), instant("2026-03-17T13:00")),
    ]


def test_misses_are_looked_for_31_days_back(home):
    home.chord("job")
    sim = Simulation(home)
    sim.tick("2026-01-01T00:00", "2026-06-01T00:00")
    assert sim.rows("job")[1].first_due == instant("2026-05-01T01:00")


def test_a_month_of_seconds_is_still_accounted_for(home):
    home.chord("job", when=None, schedule="every second")
    sim = Simulation(home)
    sim.tick("2026-03-01T00:00", "2026-03-30T00:00")
    rows = sim.rows("job")
    assert [row.outcome for row in rows] == ["success", "missed", "missed", "success"]
    assert [row.first_due for row in rows[1:]] == [row.due + 1 for row in rows[:-1]]


def test_a_tick_that_is_overtaken_repeats_nothing(home):
    home.chord("job")
    sim = Simulation(home)
    sim.tick("2026-03-17T08:00")
    slow = sim.begin("2026-03-17T12:00")
    sim.tick("2026-03-17T13:00")
    sim.finish(slow)
    sim.tick("2026-03-17T13:30")
    assert [outcome for outcome, _ in sim.told("job")] == ["success", "missed", "success"]


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_both_nights_of_a_clock_change(home, day, hours):
    home.chord("two", when="now.hour == 2")
    home.chord("hourly", when="now.isHourly()")
    home.chord("cron", when=None, schedule="30 2 * * *")
    sim = Simulation(home, "Europe/Stockholm")
    midnight = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo("Europe/Stockholm"))
    sim.hourly(midnight.isoformat(), hours)
    assert sim.told("two") == [("success", f"{day[-2:]} 02:00")]
    assert sim.told("cron") == [("success", f"{day[-2:]} 02:30")]
    assert [outcome for outcome, _ in sim.told("hourly")] == ["success"] * hours


def test_flying_west_repeats_only_hourly_chords_and_flying_east_loses_nothing(home):
    home.chord("nine", when="now.hour == 9")
    home.chord("hourly")
    sim = Simulation(home, "Europe/London")
    sim.hourly("2026-01-10T08:00", 3)
    sim.move_to("America/New_York")
    sim.hourly("2026-01-10T11:00", 20)
    assert sim.told("nine") == [("success", "10 09:00")]
    sim.move_to("Asia/Tokyo")
    sim.tick("2026-01-11T07:00")
    assert sim.told("nine")[1:] == [("success", "11 09:00")]
    assert len(sim.told("hourly")) == 24


def test_a_clock_set_back_goes_on_without_repeating(home):
    home.chord("job")
    sim = Simulation(home)
    sim.tick("2026-03-17T12:00")
    sim.hourly("2026-03-17T10:00", 4)
    assert [time for _, time in sim.told("job")] == ["17 12:00", "17 10:00", "17 11:00", "17 13:00"]


def test_a_jump_of_a_year_and_back_deletes_nothing_and_stops_nothing(home):
    home.chord("job")
    sim = Simulation(home)
    sim.session.settings.keep_days = 5
    sim.hourly("2026-03-17T00:00", 20)
    sim.tick("2027-03-17T20:00", "2026-03-17T21:00", "2026-03-17T22:00")
    assert [outcome for outcome, _ in sim.told("job")].count("success") == 23


def test_a_clock_that_was_ahead_cancels_no_later_run_and_doubles_none(home):
    home.chord("daily", when="now.hour == 10", catchUp="latest")
    home.chord("monthly", oncePer="month")
    sim = Simulation(home)
    sim.tick("2026-03-17T10:00", "2026-04-06T13:00", "2026-03-17T11:00", "2026-03-18T10:00")
    assert [time for _, time in sim.told("daily")] == ["17 10:00", "06 10:00", "18 10:00"]
    runs = [time for outcome, time in sim.told("monthly") if outcome == "success"]
    assert runs == ["17 10:00", "06 13:00"]


def test_a_backlog_of_catch_up_runs_stays_within_a_hundred(home):
    home.chord("job", when=None, schedule="* * * * *", catchUp="all")
    sim = Simulation(home)
    sim.tick(*(f"2026-03-17T{hour}:00" for hour in range(10, 14)), play=False)
    assert [outcome for outcome, _ in sim.told("job")] == ["missed"] * 81 + ["waiting"] * 100


def test_history_is_kept_for_keep_days_but_never_fewer_than_ten_rows(home):
    home.chord("hourly")
    home.chord("daily", when="now.isMidnight()")
    sim = Simulation(home)
    sim.session.settings.keep_days = 2
    sim.hourly("2026-03-01T00:00", 24 * 14 + 1)
    assert len(sim.rows("hourly")) == 49
    assert len(sim.rows("daily")) == 10


def test_the_mark_moves_on_during_a_pause(home):
    home.chord("job", catchUp="all")
    sim = Simulation(home)
    sim.tick("2026-03-17T08:00")
    sim.session.pauses().pause(["job"])
    sim.tick("2026-03-17T09:00")
    sim.session.pauses().resume(["job"], instant("2026-03-17T14:30"))
    sim.tick("2026-03-17T15:00")
    assert sim.told("job") == [("success", "17 08:00"), ("success", "17 15:00")]


def test_the_mark_waits_while_a_chord_is_broken(home):
    home.write("job.py", "def shouldRun(now:")
    sim = Simulation(home)
    sim.tick("2026-03-17T09:00", "2026-03-17T09:30")
    home.chord("job", when="now.hour == 9")
    sim.session.refresh()
    sim.tick("2026-03-17T10:00")
    assert sim.told("job") == [("failed_final", "17 09:00"), ("success", "17 09:00")]


def test_catch_up_latest_runs_once_for_the_newest_missed_time(home):
    home.chord("job", when="now.hour == 9", catchUp="latest")
    sim = Simulation(home)
    sim.tick("2026-03-13T18:00", "2026-03-16T08:00")
    assert sim.told("job") == [("success", "15 09:00")]


def test_catch_up_all_runs_the_newest_hundred_oldest_first(home):
    home.chord("job", catchUp="all")
    sim = Simulation(home)
    sim.tick("2026-03-01T00:00", "2026-03-06T00:00")
    _, missed, *runs = sim.rows("job")
    assert (missed.outcome, missed.due) == ("missed", instant("2026-03-01T20:00"))
    assert [run.due for run in runs] == [missed.due + 3600 * n for n in range(1, 101)]


def test_once_per_day_takes_the_first_chance_whenever_the_machine_wakes(home):
    home.chord("pay", when="now.isClosestBankDay(25)", oncePer="day")
    sim = Simulation(home)
    sim.tick("2026-04-23T18:00")
    sim.hourly("2026-04-24T14:10", 12)
    assert sim.told("pay") == [("success", "24 14:00")]


def test_once_per_with_catch_up_makes_up_for_each_period_once(home):
    home.chord("job", when="now.isMorning()", oncePer="day", catchUp="all")
    sim = Simulation(home)
    sim.tick("2026-03-01T06:00", "2026-03-03T12:00", "2026-03-03T13:00")
    assert [time for _, time in sim.told("job")] == ["01 06:00", "02 05:00", "03 05:00"]


def test_each_chord_has_its_own_zone_and_calendar(home):
    home.chord("se", when="now.isClosestBankDay(25) and now.hour == 9", calendar="se")
    home.chord("ny", when=None, schedule="every bank day at 9:00", timezone="America/New_York")
    sim = Simulation(home)
    sim.hourly("2026-12-23T00:00", 24)
    assert [row.due for row in sim.rows("se")] == [instant("2026-12-23T09:00")]
    assert [row.due for row in sim.rows("ny")] == [instant("2026-12-23T14:00")]


def test_a_waiting_run_merges_with_the_next_time(home):
    home.chord("job")
    sim = Simulation(home)
    sim.tick("2026-03-17T08:00", play=False)
    sim.tick("2026-03-17T09:00")
    (row,) = sim.rows("job")
    assert (row.outcome, row.due - row.first_due) == ("success", 3600)


def test_a_live_tick_loses_a_row_that_it_keeps_waiting_for_six_hours(home):
    home.chord("job", when="now.hour == 8")
    sim = Simulation(home)
    sim.tick("2026-03-17T08:00", play=False)
    sim.tick("2026-03-17T13:59")
    assert sim.told("job") == [("waiting", "17 08:00")]
    sim.tick("2026-03-17T14:00")
    assert sim.told("job") == [("success", "17 08:00")]


@pytest.mark.parametrize(
    "zone", ["America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Casablanca"]
)
def test_a_year_of_hourly_ticks_runs_a_daily_chord_once_a_day(home, zone):
    for hour in (0, 2, 23):
        home.chord(f"at{hour}", when=f"now.hour == {hour}")
    sim = Simulation(home, zone)
    sim.hourly(datetime(2026, 1, 1, tzinfo=ZoneInfo(zone)).isoformat(), 365 * 24)
    for hour in (0, 2, 23):
        rows = sim.rows(f"at{hour}")
        assert {row.outcome for row in rows} == {"success"}
        assert [row.wall // 86400 - rows[0].wall // 86400 for row in rows] == list(range(365))


def test_a_year_of_unreliable_ticks_accounts_for_each_due_time_exactly_once(home):
    zone = ZoneInfo("America/New_York")
    home.chord("hourly")
    home.chord("two", when="now.hour == 2", catchUp="latest")
    home.chord("one", when=None, schedule="30 1 * * *", catchUp="all")
    home.chord("ninety", when=None, schedule="every 90 minutes")
    sim, chance = Simulation(home, zone.key), random.Random(7)
    start, end = (int(datetime(year, 1, 1, tzinfo=zone).timestamp()) for year in (2026, 2027))
    sim.tick(start)
    hour, stuck = start, None
    while (hour := hour + 3600 * chance.choice([1] * 200 + [2] * 10 + [5, 70])) < end:
        at = hour + chance.choice([0, 1, 2, chance.randrange(3000)])
        roll = chance.random()
        if roll < 0.05:
            for tick in [sim.begin(at), sim.begin(at + 1)][::-1]:
                sim.finish(tick)
        else:
            sim.tick(at, play=roll > 0.08)
        if roll > 0.99 and not stuck:
            stuck = _hang(sim, "hourly", at + 3600)
            hour += 3600
        elif stuck and roll < 0.3:
            sim.ledger.queue.pass_over(stuck, "failed_final", "It hung.", at)
            stuck = None
    sim.tick(end - 1)

    days = [datetime.fromtimestamp(start + 86400 * n + 43200, zone) for n in range(365)]
    expected = {
        "hourly": range(start, end, 3600),
        "ninety": range(start + -start % 5400, end, 5400),
        "two": [day.replace(hour=2).timestamp() for day in days],
        "one": [day.replace(hour=1, minute=30).timestamp() for day in days],
    }
    for name, times in expected.items():
        times, rows = set(times), sim.rows(name)
        assert all({row.first_due, row.due} <= times for row in rows)
        covered = Counter(at for row in rows for at in range(row.first_due, row.due + 1, 1800))
        assert {covered[at] for at in times} == {1}
    assert {"success", "missed", "skipped"} <= {row.outcome for row in sim.rows("hourly")}
    assert {row.outcome for row in sim.rows("one")} == {"success"}


def _hang(sim, name, at):
    sim.tick(at, play=False)
    return sim.ledger.queue.start(sim.ledger.queue.waiting(name)[0], at)
