"""A full disk and a read-only home: one clear message, one alert, and nothing lost."""

import ctypes
import os
import resource
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from tests.faults import orchestra, promises
from tests.faults.orchestra import FIRST_HOUR, HOUR
from tests.faults.witness import add_job, alerts, at, only_line, runs
from tests.support.home import CHECKOUT, Home, wait_for
from tests.support.http import free_port, http_server
from tests.support.smtp import smtp_server

_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


@pytest.fixture
def small(tmp_path):
    """A home on a file system of its own. Its temporary files go elsewhere."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", disk]).returncode:
        pytest.skip("Only root on Linux can mount a small disk.")
    try:
        with closing(Home(disk / "home")) as home:
            home.variables["TMPDIR"] = str(tmp_path)
            yield home
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def fill_disk(home, leaving=0):
    with open(home.path.parent / "filler", "ab", buffering=0) as filler:
        with suppress(OSError):
            while filler.write(bytes(2**20)):
                pass
        filler.truncate(max(filler.tell() - leaving, 0))


def free_disk(home):
    (home.path.parent / "filler").unlink()


def obey_modes():
    """Root writes wherever it likes, unless it gives that up."""
    if os.getuid() == 0:
        assert ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0) == 0


def make_read_only(home):
    subprocess.run(["chmod", "-R", "a-w", home.path], check=True)
    (home.path / "tmp").chmod(0o700)


def make_writable(home):
    subprocess.run(["chmod", "-R", "u+w", home.path], check=True)


@pytest.mark.parametrize("is_new", [False, True])
def test_a_full_disk_is_told_once_a_day_and_only_delays(small, mail, is_new):
    add_job(small, mail)
    if not is_new:
        small.tick(at("10:00"))
    fill_disk(small)
    for clock in ("11:00", "11:01"):
        assert "The disk is full" in only_line(small.tick(at(clock), status=2))
    assert ["The disk is full" in alert for alert in alerts(mail)] == [True]
    free_disk(small)
    small.tick(at("11:02"))
    assert runs(small) == [at("10:00"), at("11:00")][is_new:]
    fill_disk(small)
    small.tick("2026-03-18T11:01", status=2)
    assert len(alerts(mail)) == 2


def test_a_run_that_fills_the_disk_keeps_its_success_state_and_message(small, mail):
    fills = """
core.report.sendMail("a@example.org", "Before", "Body")
os.system("cat /dev/zero > ../../filler")
"""
    add_job(small, mail, then=fills)
    add_job(small, name="later")
    assert "The disk is full" in only_line(small.tick(at("11:00"), status=2))
    assert len(alerts(mail)) == 1
    free_disk(small)
    add_job(small)
    small.tick(at("11:01"))
    assert (small.outcomes("job"), small.outcomes("later")) == (["success"], ["success"])
    assert runs(small) == runs(small, "later") == [at("11:00")]
    assert "Before" in [sent.message["Subject"] for sent in mail.mails]
    assert small.tick(at("12:00")).stdout == "run 2\nrun 2\n"


def test_a_disk_that_runs_out_at_any_point_of_a_tick_breaks_no_promise(small, mail, tmp_path):
    orchestra.fill(small, mail)
    (small.path / "played.log").symlink_to(tmp_path / "played.log")
    small.tick(FIRST_HOUR)
    for hours, kib in enumerate((36, 110, 180, 260, 400), 1):
        now = FIRST_HOUR + hours * HOUR
        fill_disk(small, leaving=kib * 1024)
        done = small.tick(now, status=None)
        assert done.returncode != 2 or "The disk is full" in only_line(done)
        free_disk(small)
        small.tick(now + 60, status=None)
        assert promises.broken(small, mail, now) == []
    assert sum("The disk is full" in alert for alert in alerts(mail)) == 1


def test_a_message_is_not_sent_again_and_again_for_want_of_room_to_note_it(small, mail):
    add_job(small, mail, then="core.report.sendMail('a@example.org', 'Hi', 'Body ' * 60_000)")
    mail.refusals["a@example.org"] = "450 Try later"
    small.tick(at("11:00"))
    mail.refusals.clear()
    fill_disk(small, leaving=200 * 1024)
    for clock in ("11:01", "11:02"):
        assert "The disk is full" in only_line(small.tick(at(clock), status=2))
    free_disk(small)
    small.tick(at("11:03"))
    assert [sent.message["Subject"] for sent in mail.mails].count("Hi") == 1


def test_a_limit_on_file_size_is_told_and_only_delays(home, mail):
    add_job(home, mail)
    home.tick(at("10:00"))
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    for clock in ("11:00", "11:01"):
        assert "not full" in only_line(home.tick(at(clock), status=2, **limit))
    home.tick(at("11:02"))
    assert (runs(home), len(alerts(mail))) == ([at("10:00"), at("11:00")], 1)


@pytest.mark.parametrize("is_new", [False, True])
def test_a_read_only_home_is_told_once_by_many_ticks_and_only_delays(home, mail, is_new):
    add_job(home, mail)
    if not is_new:
        home.tick(at("10:00"))
    make_read_only(home)
    for tick in [home.start(at=at("11:00"), preexec_fn=obey_modes) for _ in range(5)]:
        assert "Make the home writable" in tick.communicate()[1]
    assert ["Make the home writable" in alert for alert in alerts(mail)] == [True]
    make_writable(home)
    home.tick(at("11:02"))
    assert runs(home) == [at("10:00"), at("11:00")][is_new:]


def test_a_disk_that_turns_read_only_with_its_temporary_files_makes_no_flood(small, mail, tmp_path):
    add_job(small, mail)
    small.tick(at("10:00"))
    subprocess.run(["mount", "-o", "remount,ro", small.path.parent], check=True)
    small.variables["TMPDIR"] = str(small.path / "tmp")
    places = f"import ocarina.engine.alarm as a; a._OTHER_PLACES = ('/nowhere', {str(tmp_path)!r})"
    for clock in ("11:00", "11:01"):
        assert "Read-only" in only_line(small.tick(at(clock), status=2, prelude=places))
    assert len(alerts(mail)) == 1


def test_a_server_that_cannot_start_tells_the_owner(home, mail):
    add_job(home, mail)
    make_read_only(home)
    only_line(home.run("serve", "--port", 0, status=2, preexec_fn=obey_modes))
    make_writable(home)
    assert ["Make the home writable" in alert for alert in alerts(mail)] == [True]


def test_a_server_outlives_a_full_disk(small, mail):
    add_job(small, mail, when=None, schedule="every second")
    server = small.start("serve", "--port", 0, stdout=subprocess.DEVNULL)
    wait_for(lambda: runs(small))
    fill_disk(small)
    wait_for(lambda: any("The disk is full" in alert for alert in alerts(mail)))
    before = len(runs(small))
    free_disk(small)
    wait_for(lambda: len(runs(small)) > before + 1)
    assert server.poll() is None
    assert sum("could not tick" in sent.message["Subject"] for sent in mail.mails) == 1


def test_the_alert_is_tried_until_it_arrives_and_each_tick_fails_the_heartbeat(home):
    port = free_port()
    with http_server() as pings:
        email = {"server": "127.0.0.1", "port": port, "from": "owner@example.org"}
        home.configure(email=email, alerts={"heartbeat": f"{pings.url}/ping"})
        make_read_only(home)
        home.tick(at("11:00"), status=2, preexec_fn=obey_modes)
        with smtp_server(port=port) as mail:
            for clock in ("11:01", "11:02"):
                home.tick(at(clock), status=2, preexec_fn=obey_modes)
    make_writable(home)
    assert len(mail.mails) == 1
    assert [request.path[:10] for request in pings.requests] == ["/ping/fail"] * 3


@pytest.mark.parametrize("settings", [{"parallel": "many"}, {"paralel": 2}])
def test_cron_is_given_one_mail_a_day(home, tmp_path, settings):
    home.configure(ocarina=settings)
    (cron := tmp_path / "cron").symlink_to("/bin/sh")
    command = [cron, "-c", '"$0" -m ocarina; exit', sys.executable]
    first, second = (
        subprocess.run(command, env=home.variables, cwd=CHECKOUT, capture_output=True, text=True)
        for _ in range(2)
    )
    assert "parallel" in first.stderr
    assert (second.returncode, second.stderr) == (2, "")
    assert "parallel" in home.tick(status=2).stderr
