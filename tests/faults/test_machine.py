"""The machine changes under a home: it is moved, upgraded, restarted, or its clock is wrong."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.witness import add_job, alerts, at, runs
from tests.support.home import instant, is_running, wait_for
from tests.support.pythons import python_or_skip
from tests.support.wheels import make_wheel, only_wheels_in

NEEDS_REED = "requirements = ['reed']\nimport reed"
HANGS = """
open("pids", "w").write(f"{os.getpid()} {os.getppid()}")
time.sleep(600)
"""
ANOTHER_BOOT = "import ocarina.engine.presence as p; p._boot = lambda: 'another'"


@pytest.fixture
def wheels(home, tmp_path):
    make_wheel(tmp_path / "wheels", "reed")
    home.variables |= only_wheels_in(tmp_path / "wheels")


def cut_the_power(home):
    """Kills a tick and its run so that none of them notices. Returns the run's folder."""
    tick = home.start(at=at("11:00"))
    pids = [tick.pid, *map(int, wait_for(lambda: home.read("pids")).split())]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in pids:
            os.kill(pid, number)
    wait_for(lambda: not any(map(is_running, pids)))
    (folder,) = home.path.glob("var/runs/*")
    return folder


def test_a_moved_home_goes_on_where_it_was(home, tmp_path, wheels):
    home.variables["TMPDIR"] = str(tmp_path)
    add_job(home, top=NEEDS_REED, then="assert reed.__file__.startswith(os.environ['HOME'])")
    add_job(home, name="paused")
    home.run("pause", "paused", at=at("09:00"))
    home.tick(at("10:00"))
    home.chord("hanging", HANGS, when="now.hour == 11")
    cut_the_power(home)
    home.path = home.path.rename(tmp_path / "new hôme")
    home.variables |= dict.fromkeys(("HOME", "OCARINA_HOME"), str(home.path))
    assert home.tick(at("11:01"), status=1).stdout == "run 2\n"
    assert (runs(home), runs(home, "paused")) == ([at("10:00"), at("11:00")], [])
    assert (home.outcomes("job"), home.outcomes("hanging")) == (["success"] * 2, ["failed_final"])


def test_an_environment_follows_its_python_through_an_upgrade(home, tmp_path, wheels):
    (python := tmp_path / "python3").symlink_to(python_or_skip("3.9"))
    add_job(home, top=NEEDS_REED, then="print(sys.version_info[1])", python=str(python))
    assert home.tick(at("10:00")).stdout == "run 1\n9\n"
    python.unlink()
    python.symlink_to(os.path.realpath(sys.executable))
    assert home.tick(at("11:00")).stdout == f"run 2\n{sys.version_info[1]}\n"


def test_environments_follow_ocarinas_own_python(home, tmp_path, wheels):
    (tmp_path / "old/bin").mkdir(parents=True)
    (tmp_path / "old/lib").symlink_to(Path(sys.base_prefix, "lib"))
    old = shutil.copy(os.path.realpath(sys.executable), tmp_path / "old/bin/python3")
    subprocess.run([old, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "ours.pth").write_text("\n".join([*filter(None, sys.path), ""]))
    add_job(home, top=NEEDS_REED, then="print(os.path.realpath(sys.executable))")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "venv/bin/python"))
        assert home.tick(at("10:00")).stdout == f"run 1\n{old}\n"
    shutil.rmtree(tmp_path / "old")
    assert home.tick(at("11:00")).stdout == f"run 2\n{os.path.realpath(sys.executable)}\n"


def test_after_a_reboot_the_process_that_has_a_runs_id_is_left_alone(home):
    add_job(home, then=HANGS)
    folder = cut_the_power(home)
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as stranger:
        try:
            for name in ("main.pid", "setup.pid"):
                (folder / name).write_text(str(stranger.pid))
            add_job(home)
            home.tick(at("12:00"), prelude=ANOTHER_BOOT, status=1)
            assert stranger.poll() is None
        finally:
            stranger.kill()
    assert home.outcomes("job") == ["failed_final", "success"]


def test_a_power_cut_that_loses_a_runs_folder_and_sets_the_clock_back_doubles_nothing(home):
    add_job(home, then=HANGS)
    shutil.rmtree(cut_the_power(home))
    add_job(home)
    home.tick(at("10:59:30"), prelude=ANOTHER_BOOT, status=1)
    home.tick(at("11:01"))
    assert (runs(home), home.outcomes("job")) == ([at("11:00")], ["failed_final"])


def broken_pipe(descriptor):
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, descriptor)


def full_stream(descriptor):
    os.dup2(os.open("/dev/full", os.O_WRONLY), descriptor)


@pytest.fixture(params=[os.close, broken_pipe, full_stream])
def without_streams(request):
    return {"preexec_fn": lambda: [request.param(descriptor) for descriptor in (2, 1, 0)]}


def test_a_tick_needs_no_streams(home, mail, without_streams):
    add_job(home, mail, then="print('x' * 200_000)")
    home.chord("failing", "1 / 0")
    home.tick(at("10:00"), status=1, **without_streams)
    home.tick(at("11:00"), "--debug", status=1, **without_streams)
    assert home.outcomes("job") == ["success"] * 2
    assert home.sql("PRAGMA integrity_check") == [("ok",)]
    (home.path / "var/pauses.json").write_text("damaged")
    home.tick(at("12:00"), status=2, **without_streams)
    assert len(alerts(mail)) == 2


def test_a_server_needs_no_streams(home, without_streams):
    add_job(home)
    server = home.start("serve", "--port", 0, at=at("11:00"), **without_streams)
    wait_for(lambda: home.outcomes("job") == ["success"] or server.poll() is not None)
    server.terminate()
    assert (server.wait(60), runs(home)) == (0, [at("11:00")])


@pytest.mark.parametrize("wrong", ["2027-03-17T11:30", "2025-03-17T11:30", "2000-01-01T00:00"])
def test_a_clock_that_jumps_away_and_back_repeats_and_stops_nothing(home, wrong):
    sorts = {"hourly": {}, "daily": {"oncePer": "day"}, "catching": {"catchUp": "latest"}}
    for name, options in sorts.items():
        add_job(home, name=name, **options)
    add_job(home, name="resumed")
    home.run("pause", "resumed", at=at("10:00"))
    home.tick(at("11:00"))
    home.run("resume", "resumed", at=wrong)
    home.tick(instant(wrong) + 1)
    rows = home.sql("SELECT id FROM runs ORDER BY id")
    before = {name: len(runs(home, name)) for name in (*sorts, "resumed")}
    home.tick(at("11:40"))
    home.tick(at("12:00"))
    after = {name: runs(home, name)[count:] for name, count in before.items()}
    assert after.pop("resumed")[-1:] == [at("12:00")]
    assert after == {"hourly": [at("12:00")], "daily": [], "catching": [at("12:00")]}
    assert home.sql("SELECT id FROM runs ORDER BY id")[: len(rows)] == rows
    assert home.sql("SELECT due FROM runs WHERE outcome = 'missed' AND id > ?", len(rows)) == []


def test_a_ledger_that_was_replaced_while_the_clock_was_ahead_goes_on(home):
    add_job(home)
    home.tick(at("10:00"))
    (home.path / "var/ledger.sqlite").write_bytes(b"")
    home.tick("2027-03-17T10:10", status=2)
    for clock in ("10:20", "11:00"):
        home.tick(at(clock))
    assert runs(home) == [at("10:00"), at("11:00")]
