import pytest

from tests.support.home import wait_for

COUNTS = "core.state['n'] = core.state.get('n', 0) + 1\nreturn core.state['n']"
CRASH = """
import os, {module}
def crash(*_, **__): os._exit(9)
{module}.{name} = crash
"""
HOLDS_AFTER_DISCOVERY = """
import os, time, ocarina.engine.passes as passes
Tick = passes.Tick
def held(session, *arguments):
    open(session.settings.chords + "/.held", "w").write("x")
    while not os.path.exists(session.settings.chords + "/.go"):
        time.sleep(0.02)
    return Tick(session, *arguments)
passes.Tick = held
"""


def at(time):
    return f"2027-03-01T{time}"


def results(home, chord):
    return [(row["due"][11:13], row["result"]) for row in home.history(chord)]


@pytest.fixture
def ran(home):
    home.chord("a", COUNTS)
    home.tick(at("10:00"))
    return home


def test_history_state_and_pause_follow_and_no_time_runs_twice(ran):
    ran.run("pause", "a", "--until", at("12:00"), at=at("10:05"))
    ran.run("mv", "a", "deep/b.py", at=at("10:10"))
    for time in ("10:20", "11:00", "12:00"):
        ran.tick(at(time))
    assert results(ran, "deep/b") == [("10", 1), ("12", 2)]
    assert not (ran.chords / "a.py").exists()
    assert ran.sql("SELECT chord FROM marks") == [("deep/b",)]


def test_it_names_the_chords_that_run_after_the_old_name(ran):
    ran.chord("child", when=None, after="a")
    assert "child runs after 'a'" in ran.run("mv", "a", "b").stderr


@pytest.mark.parametrize(
    ("new", "complaint"),
    [
        ("other", "already a chord"),
        ("library", "already there"),
        ("../out", "cannot name a chord"),
        ("/absolute", "cannot name a chord"),
        ("_hidden", "would never run"),
        ("node_modules/a", "would never run"),
    ],
)
def test_a_refused_name_changes_nothing(ran, new, complaint):
    ran.chord("other", when=None)
    ran.write("library.py", "x = 1")
    assert complaint in ran.run("mv", "a", new, status=2, at=at("10:10")).stderr
    ran.tick(at("11:00"))
    assert results(ran, "a") == [("10", 1), ("11", 2)]


def test_a_task_is_renamed_with_its_whole_folder(home):
    home.write("a/task.json", '{"schedule": "hourly", "command": "cat beside"}')
    home.write("a/beside", "EOF: 7\n")
    home.tick(at("10:00"))
    assert "into itself" in home.run("mv", "a", "a/b", status=2).stderr
    assert not home.run("mv", "a", "deep/b.2", at=at("10:10")).stderr
    home.tick(at("10:20"))
    home.tick(at("11:00"))
    assert results(home, "deep/b.2") == [("10", 7), ("11", 7)]


def test_a_running_chord_is_not_renamed(home):
    home.chord("a", "time.sleep(60)")
    home.start()
    wait_for(lambda: home.outcomes("a") == ["running"])
    assert "a is running" in home.run("mv", "a", "b", status=2).stderr


def test_two_histories_are_joined_only_on_request(home):
    home.chord("a", "sys.exit(1)")
    home.chord("b", "sys.exit(1)")
    home.tick(status=1)
    (home.chords / "b.py").unlink()
    assert "--merge" in home.run("mv", "a", "b", status=2).stderr
    home.run("mv", "a", "b", "--merge")
    metrics = home.run("metrics").stdout
    assert 'failures_total{job_id="b",job_name="b"} 2' in metrics
    assert 'seconds_count{job_id="b",job_name="b"} 2' in metrics


def test_a_name_inside_a_shared_file_is_edited_by_hand_and_the_rest_follows(home):
    text = "jobs:\n  - name: {}\n    schedule: '0 * * * *'\n    command: echo hi\n"
    home.write("jobs.yaml", text.format("a"))
    home.tick(at("10:00"))
    old = home.json("status")[0]["chord"]
    new = old[:-1] + "b"
    assert "Change the name there yourself" in home.run("mv", old, new, status=2).stderr
    home.write("jobs.yaml", text.format("b"))
    home.run("mv", old, new, at=at("10:10"))
    home.tick(at("10:20"))
    assert home.outcomes(new) == ["success"] and not home.outcomes(old)


@pytest.mark.parametrize("step", ["_move_chord_file", "walk", "_move_rows"])
def test_a_crash_halfway_neither_doubles_a_run_nor_loses_state(ran, step):
    crash = CRASH.format(module="ocarina.engine.renaming", name=step)
    ran.run("mv", "a", "b", prelude=crash, status=9, at=at("10:10"))
    ran.tick(at("10:20"))
    ran.tick(at("11:00"))
    ran.run("mv", "a", "b", "--merge", at=at("11:10"))
    ran.tick(at("12:00"))
    assert results(ran, "b") == [("10", 1), ("11", 2), ("12", 3)]


def test_a_tick_that_found_the_old_file_leaves_its_time_to_the_new_name(ran):
    stale = ran.start(at=at("11:00"), prelude=HOLDS_AFTER_DISCOVERY)
    wait_for(lambda: ran.read(".held"))
    ran.run("mv", "a", "b", at=at("11:00:01"))
    ran.write(".go")
    assert stale.communicate(timeout=30) == ("", "")
    ran.tick(at("11:01"))
    assert results(ran, "b") == [("10", 1), ("11", 2)]
    assert not ran.outcomes("a")
