"""Ticks that overlap, hang or die."""

import os
import signal

import psutil

from tests.support.home import is_running, wait_for

HOLD = """
    print(os.getpid(), file=open(core.run.name + ".pids", "a"), flush=True)
    print("holding")
    while not os.path.exists("go"):
        time.sleep(0.02)
"""


def holding(home, name, *arguments, **options):
    """Starts Ocarina, and returns it and the chord's pid once the chord is under way."""
    tick = home.start(*arguments, **options)
    return tick, int(wait_for(lambda: home.read(f"{name}.pids")))


def test_twenty_ticks_at_once_run_each_chord_once(home):
    note = "open('log', 'a').write(core.run.name + ' ')"
    for number in range(5):
        home.chord(f"plain{number}", note)
    home.chord("asked", note, when="bool(now)")
    ticks = [home.start(at="2026-03-17T11:00") for _ in range(20)]
    assert [tick.communicate() for tick in ticks] == [("", "")] * 20
    assert sorted(home.read("log").split()) == ["asked", *(f"plain{n}" for n in range(5))]
    assert len(home.history()) == 6


def test_a_hung_chord_is_skipped_and_stops_no_other(home):
    home.chord("a", HOLD)
    home.chord("b")
    first, _ = holding(home, "a", at="2026-03-17T11:00")
    told = home.tick("2026-03-17T12:01").stderr
    assert (home.outcomes("a"), home.outcomes("b")) == (["running", "skipped"], ["success"])
    assert "a was skipped" in told
    assert "a is taking long" in told
    assert "stop a" in told
    assert "taking long" not in home.tick("2026-03-17T13:00").stderr
    home.write("go", "")
    assert first.wait() == 0
    assert home.outcomes("b") == ["success", "success"]


def test_a_run_in_the_way_of_a_follower_hands_over_when_it_ends(home):
    home.chord("child", HOLD, when=None, after="parent")
    home.chord("parent")
    first, _ = holding(home, "child", at="2026-03-17T11:00")
    home.tick("2026-03-17T12:00")
    assert home.outcomes("child") == ["running", "waiting"]
    home.write("go", "")
    assert first.wait() == 0
    assert home.outcomes("child") == ["success", "success"]


def test_run_waits_its_turn(home):
    home.chord("a", HOLD)
    holding(home, "a")
    manual = home.start("run", "a")
    wait_for(lambda: home.outcomes("a") == ["running", "waiting"])
    home.write("go", "")
    assert manual.wait() == 0
    assert home.outcomes("a") == ["success", "success"]


def test_a_killed_tick_ends_its_run_and_the_next_takes_over(home):
    home.chord("a", HOLD, when="now.hour == 11")
    home.chord("b", when="now.hour == 11")
    tick, pid = holding(home, "a", at="2026-03-17T11:00")
    wait_for(lambda: home.history("a")[0]["output"])
    tick.kill()
    wait_for(lambda: not is_running(pid))
    assert "a was interrupted" in home.tick("2026-03-17T12:00", status=1).stderr
    a, b = home.history()
    assert (a["error"]["kind"], a["output"], b["outcome"]) == (
        "interrupted",
        "holding\n",
        "success",
    )
    assert not os.listdir(home.path / "var" / "runs")


def test_a_tick_does_not_stay_for_the_distant_retry_of_a_vanished_run(home):
    home.chord("a", HOLD, retries=1, retryDelay="1h")
    tick, _ = holding(home, "a", at="2026-03-17T11:00")
    tick.kill()
    tick.wait()
    home.start(at="2026-03-17T11:01").wait(30)
    assert home.outcomes("a") == ["failed_retry", "waiting"]


def test_a_run_that_outlives_tick_and_parent_is_ended_by_the_next_tick(home):
    home.chord("a", HOLD, when="now.hour == 11")
    tick, pid = holding(home, "a", at="2026-03-17T11:00")
    tick.send_signal(signal.SIGSTOP)
    psutil.Process(pid).parent().kill()
    tick.kill()
    tick.wait()
    assert is_running(pid)
    home.tick("2026-03-17T12:00", status=1)
    assert not is_running(pid)
    assert home.history()[0]["error"]["kind"] == "interrupted"


def test_a_run_that_ended_unseen_keeps_its_success(home):
    home.chord("a", HOLD + "    core.state['done'] = True\n    return 5", retries=3)
    tick, pid = holding(home, "a", at="2026-03-17T11:00")
    tick.send_signal(signal.SIGSTOP)
    home.write("go", "")
    wait_for(lambda: not psutil.pid_exists(pid))
    tick.kill()
    tick.wait()
    home.tick("2026-03-17T11:30")
    assert [(row["outcome"], row["result"]) for row in home.history()] == [("success", 5)]


def test_a_run_whose_main_never_began_is_played_by_the_next_tick(home):
    home.chord("a")
    die = (
        "import os, ocarina.player.player as p; p.Player.start = lambda *_: os.kill(os.getpid(), 9)"
    )
    home.tick("2026-03-17T11:00", prelude=die, status=-9)
    assert home.outcomes("a") == ["running"]
    home.tick("2026-03-17T11:01")
    assert home.outcomes("a") == ["success"]


def test_what_a_dead_tick_left_waiting_is_missed_after_a_day(home):
    home.chord("a", HOLD, when="now.day == 17 and now.hour == 11")
    home.chord("b", when="now.day == 17 and now.hour == 11")
    tick, _ = holding(home, "a", at="2026-03-17T11:00")
    tick.kill()
    tick.wait()
    home.tick("2026-03-18T12:00", status=1)
    assert home.outcomes("b") == ["missed"]


def test_term_ends_the_run_cleanly_and_leaves_the_rest_to_the_next_tick(home):
    home.chord("a", HOLD)
    home.chord("b")
    tick, pid = holding(home, "a", at="2026-03-17T11:00")
    tick.terminate()
    assert tick.wait() == 1
    assert not is_running(pid)
    assert "SIGTERM" in home.history("a")[0]["error"]["message"]
    home.tick("2026-03-17T11:01")
    assert home.outcomes("b") == ["success"]


def test_a_killed_warm_parent_costs_only_the_run_in_hand(home):
    home.chord("a", HOLD)
    home.chord("b")
    tick, pid = holding(home, "a")
    psutil.Process(pid).parent().kill()
    assert tick.wait() == 1
    assert not is_running(pid)
    assert (home.outcomes("a"), home.outcomes("b")) == (["failed_final"], ["success"])


def test_parallel_chords_play_at_once_in_whole_marked_lines(home):
    home.configure(ocarina={"parallel": 2})
    meet = """
        print("half", end="", flush=True)
        open(core.run.name + ".here", "w")
        while not (os.path.exists("a.here") and os.path.exists("b.here")):
            time.sleep(0.01)
        print(" and half")
    """
    for name in "ab":
        home.chord(name, meet, timeout=60)
    shown = home.run("--debug").stdout
    assert sorted(shown.splitlines()) == ["a | half and half", "b | half and half"]
