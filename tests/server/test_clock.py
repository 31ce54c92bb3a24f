import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import psutil
import requests

from tests.server.serving import NOTES_ITS_INPUT, WAITS_FOR_GO, Server
from tests.support.home import instant, is_running, wait_for
from tests.support.http import free_port, http_server

# The test moves the server's clock by writing a number of seconds to a file.
MOVABLE_CLOCK = """
import os, time
true_time, file = time.time, os.environ["HOME"] + "/shift"
time.time = lambda: true_time() + (float(open(file).read()) if os.path.exists(file) else 0)
"""
SHORT_MINUTES = "import ocarina.engine.clock\nocarina.engine.clock.MINUTE = 0.5\n"


def shift_clock(home, seconds):
    (home.path / "draft").write_text(str(seconds))
    os.replace(home.path / "draft", home.path / "shift")


def dues(home, chord):
    query = "SELECT due FROM runs WHERE chord = ? AND outcome = 'success' ORDER BY id"
    return [due for (due,) in home.sql(query, chord)]


def let_seconds_pass(home, count):
    """By the server's own reckoning: the chord `pulse` runs every second."""
    before = len(dues(home, "pulse"))
    wait_for(lambda: len(dues(home, "pulse")) >= before + count)


def add_pulse(home):
    home.chord("pulse", when=None, schedule="every second")


def test_no_time_runs_twice_beside_another_server_and_cron(home):
    add_pulse(home)
    home.chord("asked", when="bool(os.getpid())", schedule="every second")
    servers = [Server(home), Server(home)]
    for _ in range(3):
        home.tick()
    let_seconds_pass(home, 3)
    for server in servers:
        server.stop()
    for chord in ("pulse", "asked"):
        spans = home.sql("SELECT first_due, due FROM runs WHERE chord = ? ORDER BY due", chord)
        covered = [at for first, last in spans for at in range(first, last + 1)]
        assert covered == list(range(spans[0][0], spans[-1][1] + 1))
        assert dues(home, chord)


def test_dropped_edited_and_removed_chords_take_effect(home):
    add_pulse(home)
    Server(home)
    home.chord("late", "open('seen', 'w').write('one')", when=None, schedule="every second")
    wait_for(lambda: home.read("seen") == "one")
    path = home.chord("late", "open('seen', 'w').write('two')", when=None, schedule="* * * * * *")
    wait_for(lambda: home.read("seen") == "two")
    path.unlink()
    let_seconds_pass(home, 3)
    rows = home.outcomes("late")
    let_seconds_pass(home, 2)
    assert home.outcomes("late") == rows


def test_edited_settings_and_dotenv_are_taken_up_and_bad_ones_are_not(home):
    body = "open('seen', 'w').write(os.environ.get('A', '') + os.environ.get('B', ''))"
    home.chord("pulse", body, when=None, schedule="every second")
    server = Server(home)
    home.configure(environment={"A": "a"})
    home.write(".env", "B=b")
    wait_for(lambda: home.read("seen") == "ab")
    home.configure(environment={"A": "z"}, ocarina={"parallel": "many"})
    wait_for(lambda: "stay in use" in server.get("/").text)
    let_seconds_pass(home, 2)
    server.stop()
    assert home.read("seen") == "ab"
    assert "'many'" in server.log


def test_a_broken_chord_is_not_asked_or_counted_every_second(home):
    add_pulse(home)
    home.write("unreadable.py", "def shouldRun(now:")
    noted = "open('asked', 'a').write('x')"
    home.chord("raises", when="1 / 0 + os.getpid()", top=noted, schedule="every second")
    server = Server(home, at="2027-03-10 10:00:05")
    wait_for(lambda: home.outcomes("raises"))
    let_seconds_pass(home, 4)
    assert home.read("asked") == "x"
    assert home.sql("SELECT in_a_row FROM incidents WHERE chord != 'pulse'") == [(1,), (1,)]
    assert "unreadable is broken" in server.log
    home.chord("raises", when="bool(os.getpid())", schedule="every second")
    wait_for(lambda: dues(home, "raises"))


def test_a_slow_should_run_is_asked_once_at_a_time_and_holds_up_nobody(home):
    add_pulse(home)
    top = "open('asked', 'a').write('x')\nwhile not os.path.exists('go'): time.sleep(0.02)"
    home.chord("a-slow-one", when="bool(os.getpid())", top=top, schedule="every second")
    Server(home)
    wait_for(lambda: home.read("asked"))
    let_seconds_pass(home, 3)
    assert home.read("asked") == "x"
    home.write("go")
    wait_for(lambda: len(dues(home, "a-slow-one")) >= 2)


def test_it_wakes_from_a_suspend_and_goes_on_when_the_clock_is_set_back(home):
    home.chord("hourly")
    home.chord("at-noon", when="now.hour == 12")
    Server(home, at="2027-03-10 10:30:00", prelude=MOVABLE_CLOCK)
    wait_for(lambda: dues(home, "hourly"))
    shift_clock(home, 5 * 3600)
    wait_for(lambda: len(dues(home, "hourly")) == 2)
    assert home.outcomes("at-noon") == ["missed"]
    shift_clock(home, -3 * 3600)
    wait_for(lambda: len(dues(home, "hourly")) == 3)
    assert dues(home, "hourly") == [instant(f"2027-03-10 {h:02}:00:00") for h in (10, 15, 7)]


def test_a_changed_zone_is_followed(home):
    home.chord("at-eleven", when="now.hour == 11")
    Server(home, at="2027-03-10 10:30:00")
    wait_for(lambda: home.sql("SELECT * FROM marks"))
    home.configure(ocarina={"timezone": "Europe/Stockholm"})
    wait_for(lambda: dues(home, "at-eleven"))


def test_the_heartbeat_is_pinged_and_the_outbox_retried_while_nothing_is_due(home):
    with http_server() as monitor, http_server() as hook:
        hook.replies = [(503, "busy")]
        home.configure(alerts={"heartbeat": f"{monitor.url}/beat"})
        home.chord("once", when=None, webhook=hook.url)
        no_rest = "import ocarina.engine.courier\nocarina.engine.courier._REST = 0.3\n"
        Server(home, prelude=SHORT_MINUTES + no_rest).trigger("once")
        wait_for(lambda: home.sql("SELECT state, tries FROM messages") == [("sent", 2)])
        wait_for(lambda: sum(r.path.startswith("/beat?") for r in monitor.requests) >= 2)


def test_term_lets_a_run_finish_and_starts_no_other(home):
    home.chord("slow", WAITS_FOR_GO, when=None)
    server = Server(home)
    server.run_when(server.trigger("slow"), "running")
    server.process.send_signal(signal.SIGTERM)
    wait_for(lambda: server.get("/healthz").status_code == 503)
    server.trigger("slow")
    home.write("go")
    assert server.process.wait(30) == 0
    assert home.outcomes("slow") == ["success", "waiting"]


def test_a_run_that_outlasts_the_grace_period_is_ended_and_reported(home):
    home.chord("slow", "open('pid', 'w').write(str(os.getpid()))\ntime.sleep(600)", when=None)
    server = Server(home, "--grace", "0.2s")
    server.trigger("slow")
    pid = wait_for(lambda: home.read("pid"))
    server.stop()
    assert not is_running(pid)
    assert home.history()[0]["error"]["kind"] == "interrupted"
    assert "was stopped" in server.log


def test_accepted_triggers_outlive_a_kill_and_need_no_tick(home):
    home.chord("job", WAITS_FOR_GO + NOTES_ITS_INPUT, when=None)
    home.chord("scheduled")
    first = Server(home, "--no-tick")
    ids = [first.trigger("job", number) for number in range(4)]
    wait_for(lambda: first.get(f"/api/runs/{ids[0]}").json()["output"])
    first.process.kill()
    second = Server(home, "--no-tick")
    second.run_when(ids[0], "failed_final")
    home.write("go")
    second.run_when(ids[-1], "success")
    assert home.read("job.log").split() == ["1", "2", "3"]
    assert home.outcomes("scheduled") == []


def test_without_ticks_of_its_own_health_follows_crons(home):
    server = Server(home, "--no-tick", at="2027-03-10 12:00:00")
    home.tick("2027-03-10 10:00:00")
    assert server.get("/healthz").status_code == 503
    assert "Ticks have stopped" in server.get("/").text
    home.tick("2027-03-10 12:00:00")
    assert server.get("/healthz").status_code == 200


def test_a_missing_chords_folder_is_told_and_outlived(home):
    add_pulse(home)
    with http_server() as owner:
        home.configure(alerts={"heartbeat": owner.url}, ocarina={"chords": "linked"})
        (home.path / "linked").symlink_to("chords")
        server = Server(home)
        let_seconds_pass(home, 1)
        (home.path / "linked").unlink()
        wait_for(lambda: any(b"is not there" in request.body for request in owner.requests))
        assert server.get("/healthz").status_code == 503
        (home.path / "linked").symlink_to("chords")
        let_seconds_pass(home, 1)
        wait_for(lambda: server.get("/healthz").status_code == 200)


def test_a_ledger_error_while_settling_loses_no_run(home):
    home.chord("job", NOTES_ITS_INPUT, when=None)
    server = Server(home, "--port", free_port())
    assert server.get("/api/runs").ok
    with closing(sqlite3.connect(home.path / "var/ledger.sqlite", isolation_level=None)) as db:
        db.execute(
            "CREATE TRIGGER full BEFORE UPDATE ON runs WHEN new.outcome = 'success' "
            "BEGIN SELECT raise(ABORT, 'no room'); END"
        )
        server.trigger("job", "once")
        wait_for(lambda: "Starting afresh" in server.log)
        db.execute("DROP TRIGGER full")
    wait_for(lambda: home.outcomes("job") == ["success"])
    assert home.read("job.log") == "once\n"
    assert "no room" in server.log

    def is_back():
        with suppress(requests.ConnectionError):
            return server.get("/healthz").ok

    wait_for(is_back)


def test_a_corrupt_ledger_is_set_aside(home):
    add_pulse(home)
    (home.path / "var").mkdir()
    (home.path / "var/ledger.sqlite").write_text("This is no database. " * 100)
    server = Server(home)
    wait_for(lambda: "was corrupt" in server.log)
    let_seconds_pass(home, 1)


def test_open_files_do_not_grow_with_runs(home):
    home.chord("job", when=None)
    server = Server(home)

    def open_after_a_batch():
        server.run_when([server.trigger("job") for _ in range(40)][-1], "success")
        return psutil.Process(server.process.pid).num_fds()

    before = open_after_a_batch()
    assert open_after_a_batch() <= before + 8


def test_a_port_in_use_is_named(home):
    port = Server(home).url.rpartition(":")[2]
    assert (
        f"Port {port} on 127.0.0.1 is in use" in home.run("serve", "--port", port, status=2).stderr
    )


def test_a_tick_under_cron_imports_none_of_this(home):
    home.chord("job")
    command = [sys.executable, "-X", "importtime", "-m", "ocarina"]
    imports = subprocess.run(command, env=home.variables, capture_output=True, text=True).stderr
    assert "ocarina.engine.conductor" in imports
    for name in ("ocarina.server", "engine.clock", "starlette", "uvicorn", "jinja2"):
        assert name not in imports
