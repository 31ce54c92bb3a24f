import os
import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from freezegun import freeze_time
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina import testing
from tests.support.home import CHECKOUT
from tests.support.wheels import make_wheel, only_wheels_in, without_installer_settings

STOCKHOLM = ZoneInfo("Europe/Stockholm")


def test_now_knows_its_zone_and_calendar():
    now = testing.now_at("2027-12-23T08:00Z", timezone="Europe/Stockholm", calendar="se")
    assert (now.hour, now.isClosestBankDay(25)) == (9, True)
    assert not testing.now_at("2027-12-23 09:00").isClosestBankDay(25)
    assert testing.now_at(datetime(2027, 7, 1, 9, tzinfo=STOCKHOLM)).hour == 9
    with pytest.raises(ValueError, match="QQ"):
        testing.now_at(calendar="QQ")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.datetimes(datetime(2000, 1, 1), datetime(2090, 1, 1)))
def test_now_agrees_with_freezegun(frozen):
    with freeze_time(frozen.replace(microsecond=0)):
        assert testing.now_at().datetime == datetime.now(UTC)
        assert testing.now_at().hour == datetime.now().hour


def test_the_repeated_hour_keeps_its_offset_under_freezegun():
    with freeze_time("2027-10-31 01:30"):
        assert testing.now_at(timezone="Europe/Stockholm").datetime.utcoffset() == timedelta(
            hours=1
        )


def test_a_frozen_clock_sets_the_time_of_a_run_but_does_not_stop_its_timeout(home):
    dated = home.chord("dated", "return str(core.run.now.date)")
    stuck = home.chord("stuck", "time.sleep(40)", timeout=0.2)
    with freeze_time("2031-05-04 12:00"):
        assert testing.run(dated).result == "2031-05-04"
        assert testing.run(stuck, check=False).error.kind == "timeout"


@pytest.mark.parametrize("when", ["now.hour == 2", "now.hour == int('2')"])
def test_due_times_follow_the_homes_settings_and_match_its_ticks(home, when):
    home.configure(ocarina={"timezone": "Europe/Stockholm"})
    file = home.chord("deep/two", when=when)
    due = [t.isoformat() for t in testing.due_times(file, "2027-03-27 02:00", "2027-03-29 02:00")]
    assert due == ["2027-03-27T02:00:00+01:00", "2027-03-28T03:00:00+02:00"]
    for time in due:
        home.tick(time)
    assert [row["due"] for row in home.history()] == due


def test_a_run_is_given_its_facts_and_leaves_the_home_alone(home):
    home.write(".env", "REAL_SECRET=of the home")
    home.write("tools.py", "def double(n): return 2 * n")
    body = """
        core.state["n"] = tools.double(core.state["n"])
        core.report.sendMail("me@example.org", "Hello", "there")
        print("out")
        run = core.run
        return [run.name, run.now.hour, run.input, run.attempt, run.upstream, run.rehearsal,
                run.last_success.year, os.getenv("REAL_SECRET"), os.getenv("TOKEN")]
    """
    file = home.chord("a/b", body, top="import tools")
    played = testing.run(
        file,
        "2027-03-25 09:00",
        state={"n": 2},
        input=[1],
        upstream={"up": 3},
        attempt=2,
        last_success="2020-01-01",
        variables={"TOKEN": "fake"},
    )
    assert played.result == ["a/b", 9, [1], 2, {"up": 3}, False, 2020, None, "fake"]
    assert (played.state, played.output) == ({"n": 4}, "out\n")
    assert [report[:3] for report in played.reports] == [
        ("email", "me@example.org", {"subject": "Hello", "body": "there"})
    ]
    assert not (home.path / "var").exists()


def test_a_failure_fails_the_test_and_keeps_the_old_state(home):
    file = home.chord("bad", "core.state['n'] = 2; 1 / 0")
    with pytest.raises(AssertionError, match=r"ZeroDivisionError.*line 7"):
        testing.run(file)
    played = testing.run(file, state={"n": 1}, check=False)
    assert (played.error.type, played.state) == ("ZeroDivisionError", {"n": 1})


def test_what_is_no_working_chord_says_why(home):
    with pytest.raises(FileNotFoundError):
        testing.run(home.chords / "absent.py")
    with pytest.raises(testing.BrokenChord, match="holds no chord"):
        testing.run(home.write("library.py", ""))
    with pytest.raises(testing.BrokenChord, match="Monday"):
        testing.due_times(home.chord("a", when="now.isDay('Mondy')"), "2027-01-01", "2027-01-02")


def test_requirements_are_installed(home, tmp_path, monkeypatch):
    for name in os.environ.keys() - without_installer_settings().keys():
        monkeypatch.delenv(name)
    make_wheel(tmp_path / "wheels", "ocarina_test_tune", "3.1")
    file = home.chord(
        "song",
        "return ocarina_test_tune.__version__",
        top="import ocarina_test_tune\nrequirements = ['ocarina_test_tune']",
    )
    assert testing.run(file, variables=only_wheels_in(tmp_path / "wheels")).result == "3.1"


def test_scripts_and_jobs_run_too(home):
    script = home.write("hello.sh", "#!/bin/sh\n# chord: {}\necho $INPUT\n")
    assert testing.run(script, input=5).output == "5\n"
    jobs = home.write(
        "jobs.yaml",
        """
        jobs:
          - {id: one, command: echo 1, schedule: daily}
          - {id: two, command: echo 2, schedule: daily}
        """,
    )
    assert testing.run(jobs, name="two").output == "2\n"


USERS_TESTS = """
import core.report, pytest
import greeter
from ocarina import testing

def test_with_the_fixture(chord_run, monkeypatch):
    monkeypatch.setattr(greeter, "fetch", lambda: "mocked")
    chord_run.state["n"] = 1
    greeter.main()
    assert chord_run.reports[0].payload["title"] == "mocked"
    assert chord_run.state == {"n": 2}

def test_at_a_given_time():
    with testing.pretend_run("2027-12-24 09:00", calendar="SE") as run:
        assert run.now.isHoliday()
        greeter.main()
    assert (len(run.reports), run.state) == (1, {"n": 1})

def test_outside_a_run_nothing_is_sent():
    with pytest.raises(RuntimeError, match="ocarina.testing"):
        core.report.send("lost")
"""


def test_the_plug_in_lets_a_users_tests_import_and_call_a_chord(home):
    body = "core.report.send(fetch()); core.state['n'] = core.state.get('n', 0) + 1"
    home.chord("greeter", body, top="import core.report\ndef fetch(): return 'real'")
    (home.path / "test_greeter.py").write_text(USERS_TESTS)
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    plugin = project["entry-points"]["pytest11"]["ocarina"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", plugin, "-o", "pythonpath=chords"],
        env=home.variables | {"PYTHONPATH": str(CHECKOUT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        cwd=home.path,
        text=True,
        capture_output=True,
    )
    assert "3 passed" in done.stdout, done.stdout + done.stderr
