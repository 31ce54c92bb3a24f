"""A ledger that is locked, corrupt, or from another release."""

import os
import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from ocarina.ledger.schema import STEPS
from tests.faults.witness import add_job, alerts, at, only_line, runs
from tests.server.serving import Server
from tests.support.home import is_running, wait_for
from tests.support.http import free_port
from tests.support.smtp import smtp_server

PAGE = 4096
WAITS = """
open("pid", "w").write(str(os.getpid()))
while not os.path.exists("go"):
    time.sleep(0.02)
"""


def ledger_of(home):
    return home.path / "var/ledger.sqlite"


def kept(home):
    return sorted(home.path.glob("var/ledger.corrupt-*.sqlite"))


def overwrite(home, offset, content):
    with ledger_of(home).open("r+b") as file:
        file.seek(offset)
        file.write(content)


def ruin_table(home, name):
    ((page,),) = home.sql("SELECT rootpage FROM sqlite_master WHERE name = ?", name)
    overwrite(home, (page - 1) * PAGE, random.Random(1).randbytes(PAGE))


def replace_bytes(home, old, new):
    overwrite(home, ledger_of(home).read_bytes().index(old), new)


def test_a_lock_of_ten_seconds_delays_ticks_and_loses_nothing(home, mail):
    """One tick meets it before it decides, and one in the middle of its runs."""
    home.configure(email=mail.settings, ocarina={"parallel": 2})
    add_job(home, name="first", then=WAITS + "core.report.sendMail('a@example.org', 'Hi', '')")
    add_job(home, name="second", then=WAITS)
    add_job(home, name="third")
    early = home.start(at=at("11:00"))
    wait_for(lambda: runs(home, "first") and runs(home, "second"))
    with closing(sqlite3.connect(ledger_of(home), timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        add_job(home, name="fourth")
        late = home.start(at=at("11:01"))
        home.write("go", "")
        time.sleep(10)
        assert (early.poll(), late.poll()) == (None, None)
    assert [(tick.communicate()[1], tick.returncode) for tick in (early, late)] == [("", 0)] * 2
    for name in ("first", "second", "third", "fourth"):
        assert (runs(home, name), home.outcomes(name)) == ([at("11:00")], ["success"])
    assert len(mail.mails) == 1


def test_runs_that_end_while_the_tick_is_held_up_do_not_time_out(home):
    home.configure(ocarina={"parallel": 3})
    for name in "abc":
        home.chord(name, timeout=60)
    held_up = """
import time, ocarina.player.player as p
def poll(self, seconds, plain=p.Player.poll, clock=time.monotonic):
    import glob, os
    while time.monotonic is clock and len(glob.glob(os.environ["HOME"] + "/var/runs/*/exit")) < 3:
        time.sleep(0.02)
    time.sleep(0.2)
    time.monotonic = lambda: clock() + 100
    return plain(self, seconds)
p.Player.poll = poll
"""
    home.tick(prelude=held_up)


def test_a_lock_that_lasts_is_told_once(home, mail):
    add_job(home, mail)
    home.tick(at("10:00"))
    impatient = "import ocarina.ledger.opening as o; o.WAIT_FOR_LOCK = 0.1"
    with closing(sqlite3.connect(ledger_of(home), isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        for clock in ("11:00", "11:01"):
            assert "has it locked" in only_line(home.tick(at(clock), prelude=impatient, status=2))
    home.tick(at("11:02"))
    assert (runs(home), len(alerts(mail)), kept(home)) == ([at("10:00"), at("11:00")], 1, [])


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda home: overwrite(home, 0, b"no database " * 999), id="overwritten"),
        pytest.param(lambda home: os.truncate(ledger_of(home), 5 * PAGE + 7), id="truncated"),
        pytest.param(lambda home: os.truncate(ledger_of(home), 0), id="empty"),
        pytest.param(lambda home: ruin_table(home, "runs_running"), id="page"),
        pytest.param(lambda home: replace_bytes(home, b"first_due", b"f1"), id="column name"),
        pytest.param(lambda home: replace_bytes(home, b"CREATE VIEW", b"\xff"), id="schema"),
    ],
)
def test_a_corrupt_ledger_is_set_aside_and_nothing_runs_twice(home, mail, damage):
    add_job(home, mail)
    add_job(home, name="paused")
    home.run("pause", "paused", at=at("10:00"))
    home.tick(at("11:00"))
    damage(home)
    damaged = ledger_of(home).read_bytes()
    assert "was corrupt" in only_line(home.tick(at("11:01"), status=2))
    assert [path.read_bytes() for path in kept(home)] == [damaged]
    assert home.tick(at("11:02")).stdout == ""
    assert home.tick(at("12:00")).stdout == "run 2\n"
    assert (runs(home), runs(home, "paused")) == ([at("11:00"), at("12:00")], [])
    assert [kept(home)[0].name in alert for alert in alerts(mail)] == [True]


def test_a_chord_that_runs_once_a_day_does_so_on_the_day_of_a_corruption(home):
    add_job(home, oncePer="day")
    home.tick(at("11:00"))
    ruin_table(home, "runs_running")
    home.tick(at("11:01"), status=2)
    home.tick(at("12:00"), status=None)
    home.tick("2026-03-18T00:00", status=None)
    assert runs(home) == [at("11:00"), "2026-03-18T00:00"]


def test_corruption_that_is_met_in_the_middle_of_a_tick(home, mail):
    add_job(home, mail)
    home.tick(at("10:00"))
    ruin_table(home, "durations")
    assert "was corrupt" in only_line(home.tick(at("11:00"), status=2))
    home.tick(at("11:01"))
    assert home.tick(at("12:00")).stdout == "run 3\n"
    assert runs(home) == [at("10:00"), at("11:00"), at("12:00")]
    assert list(home.path.glob("var/runs/*")) == []


def test_corruption_that_only_a_verb_meets_is_dealt_with_by_the_next_tick(home):
    home.chord("job", "return 'a result to damage'")
    home.tick(at("11:00"))
    replace_bytes(home, b"a result to damage", b"\xff")
    assert "The next tick" in home.run("history", "--json", status=2).stderr
    assert kept(home) == []
    assert "was corrupt" in only_line(home.tick(at("11:01"), status=2))


def test_a_suspected_ledger_that_is_sound_stays(home):
    add_job(home)
    home.tick(at("11:00"))
    home.sql("CREATE INDEX the_owners_own ON runs (outcome)")
    (suspicion := home.path / "var/ledger.sqlite.suspect").touch()
    home.tick(at("12:00"))
    assert (kept(home), suspicion.exists(), len(runs(home))) == ([], False, 2)


def test_many_ticks_set_a_ledger_aside_once(home):
    add_job(home)
    home.tick(at("11:00"))
    ruin_table(home, "marks")
    for tick in [home.start(at=at("11:01")) for _ in range(8)]:
        assert "Traceback" not in tick.communicate()[1]
    assert (len(kept(home)), runs(home)) == (1, [at("11:00")])
    assert home.sql("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("step", ["os.link", "os.remove", "os.rename", "smtplib.connect"])
def test_a_kill_while_it_is_set_aside_doubles_nothing_and_hides_nothing(home, mail, step):
    add_job(home, mail)
    home.tick(at("11:00"))
    ruin_table(home, "marks")
    damaged = ledger_of(home).read_bytes()
    die = (
        "import ocarina.engine.emergency as e; from tests.faults.planted import die_after\n"
        f"e.set_aside = lambda *a, plain=e.set_aside: die_after({step!r}, 0, 0) or plain(*a)"
    )
    home.tick(at("11:01"), prelude=die, status=-9)
    home.tick(at("11:02"), status=None)
    home.tick(at("11:03"))
    assert runs(home) == [at("11:00")]
    assert {path.read_bytes() for path in kept(home)} == {damaged}
    assert ["was corrupt" in alert for alert in alerts(mail)] == [True]


def test_word_of_a_corruption_arrives_though_the_mail_server_was_down(home):
    port = free_port()
    home.configure(email={"server": "127.0.0.1", "port": port, "from": "owner@example.org"})
    home.tick(at("11:00"))
    ruin_table(home, "marks")
    home.tick(at("11:01"), status=2)
    with smtp_server(port=port) as mail:
        home.tick(at("11:02"))
    assert ["was corrupt" in alert for alert in alerts(mail)] == [True]


def test_a_run_does_not_go_on_unknown_to_the_new_ledger(home):
    add_job(home, then=WAITS)
    first = home.start(at=at("11:00"))
    pid = wait_for(lambda: home.read("pid"))
    home.sql("DROP TABLE marks")
    home.tick(at("11:01"), status=2)
    assert "was replaced" in first.communicate(timeout=60)[1]
    assert not is_running(pid)
    assert home.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_server_goes_on_with_a_new_ledger(home, mail):
    add_job(home, mail, when=None, schedule="every second")
    server = Server(home)
    wait_for(lambda: runs(home))
    home.sql("DROP TABLE marks")
    wait_for(lambda: kept(home) and "success" in home.outcomes("job"))
    assert server.process.poll() is None
    assert ["was corrupt" in alert for alert in alerts(mail)] == [True]


@pytest.mark.parametrize("with_log", [False, True])
def test_a_newer_ledger_is_refused_byte_for_byte(home, mail, tmp_path, with_log):
    add_job(home, mail)
    home.tick(at("10:00"))
    with closing(sqlite3.connect(shutil.copy(ledger_of(home), tmp_path))) as newer:
        newer.execute(f"PRAGMA user_version = {len(STEPS) + 1}")
        if not with_log:
            newer.close()
        files = {path.name: path.read_bytes() for path in tmp_path.glob("ledger.sqlite*")}
    files.pop("ledger.sqlite-shm", None)
    for name, content in files.items():
        (home.path / "var" / name).write_bytes(content)
    for words in ((), ("status",), ("run", "job"), ("serve", "--port", 0)):
        assert "newer release" in only_line(home.run(*words, at=at("11:00"), status=2))
    assert {name: (home.path / "var" / name).read_bytes() for name in files} == files
    assert (len(files), runs(home), len(alerts(mail))) == (1 + with_log, [at("10:00")], 1)
