"""Retries, postponing and `after`."""

import pytest

from ocarina.engine.settling import retry_delay
from ocarina.model.options import Options

NOTE = "open('log', 'a').write(core.run.name + ' ')\n"
AT = "2026-03-17T11:00"


def test_a_waiting_retry_holds_up_no_other_chord(home):
    home.chord("a", NOTE + "assert core.run.attempt == 3", retries=5, retryDelay=1)
    home.chord("b", NOTE)
    assert home.tick(AT).stderr == ""
    assert home.read("log") == "a b a a "
    assert home.outcomes("a") == ["failed_retry", "failed_retry", "success"]


def test_a_distant_retry_survives_for_a_later_tick(home):
    body = "assert core.run.now.hour == 11; raise OSError"
    home.chord("a", body, when="now.hour == 11", retries=1, retryDelay="30m")
    home.tick(AT)
    home.tick("2026-03-17T11:10")
    assert home.outcomes("a") == ["failed_retry", "waiting"]
    home.tick("2026-03-17T12:00", status=1)
    last = home.history()[-1]
    assert (last["attempt"], last["outcome"]) == (2, "failed_final")
    assert last["error"]["message"].startswith("OSError")


def test_the_delay_doubles_up_to_an_hour():
    assert [retry_delay(Options(), n) for n in (1, 2, 3, 9, 10, 1000)] == [
        10,
        20,
        40,
        2560,
        3600,
        3600,
    ]


def test_a_chord_that_keeps_failing_rests_for_longer_and_longer(home):
    home.chord("a", "assert os.path.exists('fixed')", postponeAfter=2)
    told = "".join(home.tick(f"2026-03-17T{hour:02}:00", status=None).stderr for hour in range(7))
    assert [outcome[0] for outcome in home.outcomes("a")] == list("ffsfssf")
    assert told.count("a is postponed") == 1
    home.write("fixed", "")
    for hour in (11, 12):
        home.tick(f"2026-03-17T{hour}:00")
    assert home.outcomes("a")[-2:] == ["success", "success"]


def test_the_share_of_failures_counts_once_there_are_twenty_runs(home):
    home.chord("a", "assert core.run.now.hour % 4 != 1", postponeAbove=20, catchUp="all")
    home.tick("2026-03-17T00:00")
    home.tick("2026-03-17T23:00", status=1)
    assert home.outcomes("a").index("skipped") == 22


def test_a_pipeline_runs_in_one_tick_whatever_the_names(home):
    home.chord("z-extract", NOTE + "return 1")
    home.chord("y-left", NOTE + "return core.run.upstream", when=None, after="z-extract")
    home.chord("y-right", NOTE + "return 2", when=None, after="z-extract")
    home.chord("a-join", NOTE + "return core.run.upstream", when=None, after=["y-left", "y-right"])
    home.tick(AT)
    assert home.read("log") == "z-extract y-left y-right a-join "
    assert home.history()[-1]["result"] == {"y-left": {"z-extract": 1}, "y-right": 2}


@pytest.mark.parametrize(
    ("body", "ran", "skipped"),
    [("pass", {"done", "next", "last"}, set()), ("1 / 0", {"done", "failure"}, {"next", "last"})],
)
def test_followers_follow_the_outcome_that_they_name(home, body, ran, skipped):
    home.chord("parent", body, retries=1, retryDelay=0)
    home.chord("next", NOTE, when=None, after="parent")
    home.chord("last", NOTE, when=None, after="next")
    for on in ("done", "failure"):
        home.chord(on, NOTE, when=None, after={"name": "parent", "on": on})
    told = home.tick(AT, status=int(bool(skipped))).stderr
    assert sorted(home.read("log").split()) == sorted(ran)
    reasons = {row["chord"]: row["reason"] for row in home.history() if row["reason"]}
    assert reasons.keys() == skipped
    assert "skipped" not in told


def test_a_join_waits_for_parents_that_run_at_different_times(home):
    home.chord("early", when="now.hour == 9")
    home.chord("often")
    home.chord("join", when=None, after=["early", "often"])
    for hour in (8, 9, 10):
        home.tick(f"2026-03-17T{hour:02}:00")
    assert [row["due"][11:16] for row in home.history("join")] == ["09:00"]


def test_a_join_never_mixes_this_hour_with_a_cue_left_from_the_last(home):
    home.chord("a", "assert core.run.now.hour != 11; return core.run.now.hour")
    home.chord("b-join", "return core.run.upstream", when=None, after=["a", "c"])
    home.chord("c", "return core.run.now.hour")
    home.tick(AT, status=1)
    home.tick("2026-03-17T12:00")
    assert [row["result"] for row in home.history("b-join")] == [None, {"a": 12, "c": 12}]


def test_a_chord_with_both_runs_on_either_but_once_when_they_coincide(home):
    home.chord("a", "return 1", when="now.hour in (9, 11)")
    home.chord("b", "return core.run.upstream", when="now.hour in (10, 11)", after="a")
    for hour in (9, 10, 11):
        home.tick(f"2026-03-17T{hour:02}:00")
    assert [row["result"] for row in home.history("b")] == [{"a": 1}] * 3


def test_a_child_that_was_broken_when_its_parent_ran_runs_once_it_is_mended(home):
    home.chord("a", "return 7", when="now.hour == 11")
    home.write("b.py", "chord = {'after': 'a'}\ndef main(:")
    home.tick(AT, status=1)
    home.chord("b", "return core.run.upstream", when=None, after="a")
    for hour in (12, 13):
        home.tick(f"2026-03-17T{hour}:00")
    assert [row["result"] for row in home.history("b")] == [None, {"a": 7}]


def test_a_broken_parent_leaves_its_child_skipped(home):
    home.write("a.py", "def shouldRun(now:")
    home.chord("b", when=None, after="a")
    home.tick(AT, status=1)
    assert home.outcomes("b") == ["skipped"]


def test_a_child_runs_when_the_parent_that_it_waited_for_is_passed_over(home):
    home.chord("a", when="now.hour == 12")
    home.chord("b", "1 / 0", postponeAfter=1)
    home.chord("c", when=None, after=["a", {"name": "b", "on": "done"}])
    home.tick("2026-03-17T11:10", status=1)
    home.tick("2026-03-17T12:00")
    assert home.outcomes("c") == ["success"]


def test_a_failure_is_heard_of_when_a_pause_cancels_its_retry(home):
    home.chord("a", "1 / 0", retries=1, retryDelay="30m")
    home.tick(AT)
    home.run("pause", "a", at="2026-03-17T11:01")
    assert "ZeroDivisionError" in home.tick("2026-03-17T12:00").stderr


def dues(home, chord):
    return [row["due"][8:13] for row in home.history(chord) if row["outcome"] == "success"]


def test_once_per_counts_after_and_own_timing_together(home):
    home.chord("a", when="now.hour != 9")
    home.chord("b", when="now.hour in (9, 12)", after="a", oncePer="day")
    for time in ("17T10", "17T11", "17T12", "18T09", "18T11", "19T11"):
        home.tick(f"2026-03-{time}:10")
    assert dues(home, "b") == ["17T10", "18T09", "19T11"]


def test_once_per_gives_a_backfilled_day_one_run_and_today_no_second(home):
    home.chord("a")
    home.chord("b", when=None, after="a", oncePer="day")
    home.tick(AT)
    for hour in (10, 11):
        home.tick(AT, "--live", "--tweak", f"2026-03-16T{hour}:00")
    home.tick("2026-03-17T12:00")
    assert dues(home, "b") == ["17T11", "16T10"]


def test_a_paused_child_keeps_its_chance(home):
    home.chord("a")
    home.chord("b", when=None, after="a", oncePer="month")
    home.run("pause", "b", "--until", "30m", at=AT)
    home.tick(AT)
    home.tick("2026-03-17T12:00")
    assert dues(home, "b") == ["17T12"]
