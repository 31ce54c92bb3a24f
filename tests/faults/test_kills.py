"""KILL at seeded moments. `python -m benchmarks faults` does it a thousand times."""

import fcntl
import os
import subprocess

import pytest

from tests.faults import orchestra, promises
from tests.faults.killing import KILLS, trial_in
from tests.faults.orchestra import FIRST_HOUR, HOUR
from tests.faults.witness import at
from tests.support.home import is_running, wait_for


@pytest.mark.parametrize("victim", sorted({victim for victim, _ in KILLS}))
def test_a_kill_breaks_no_promise(tmp_path, victim):
    phases = [phase for its, phase in KILLS if its == victim]
    with trial_in(tmp_path / "home", seed=victim) as trial:
        trial.begin(victim if victim == "serve" else "tick")
        for phase in phases:
            trial.kill(victim, phase)
            trial.heal()
    assert all(trial.kills[victim, phase] for phase in phases)


def test_twenty_first_ticks_at_once_break_no_promise(home, mail):
    orchestra.fill(home, mail)
    ticks = [home.start(at=FIRST_HOUR + 5) for _ in range(20)]
    assert [(tick.communicate()[1], tick.returncode) for tick in ticks] == [("", 0)] * 20
    assert promises.broken(home, mail, FIRST_HOUR) == []
    assert len(mail.mails) == 2


def test_the_check_finds_each_broken_promise(home, mail, monkeypatch):
    monkeypatch.setattr(promises, "_STRAYS_END_WITHIN", 0)
    orchestra.fill(home, mail)
    home.tick(FIRST_HOUR + 5)
    assert promises.broken(home, mail, FIRST_HOUR) == []
    var, log = home.path / "var", home.path / "played.log"
    log.write_text(log.read_text().replace("ended asked", "began asked") + "began plain 7 1 1\n")
    mail.mails.clear()
    home.sql("UPDATE messages SET state = 'waiting'")
    home.sql("UPDATE runs SET outcome = 'failed_final' WHERE chord = 'packaged'")
    home.sql("UPDATE runs SET outcome = 'waiting', finished = NULL WHERE chord = 'script'")
    home.sql("DELETE FROM runs WHERE chord = 'follower'")
    (var / "runs/left").mkdir()
    (var / "envs/half").mkdir()
    ledger = var / "ledger.sqlite"
    ledger.write_bytes(ledger.read_bytes().replace(b"runs (chord, due)", b"runs (chord, day)"))
    with (
        open(var / "outbox.lock") as lock,
        subprocess.Popen(["sleep", "600"], env=home.variables),
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        broken = promises.broken(home, mail, FIRST_HOUR + HOUR)
    assert {line.partition(":")[0] for line in broken} == {
        *("started twice", "due time with 0 rows", "unfinished row", "not followed"),
        *("success that never ran", "run without a row", "wrong state", "damaged ledger"),
        *("lost message", "unsent message", "failure without an alert"),
        *("lock held", "run folder left", "half-built environment", "stray process"),
    }


STARTS_A_CHILD = """
import subprocess
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
open("child", "w").write(str(child.pid))
"""


@pytest.mark.parametrize("tick_too", [False, True])
def test_the_children_of_a_killed_chord_are_ended(home, tick_too):
    home.chord("job", STARTS_A_CHILD + "os.kill(os.getpid(), 9)")
    die = "import os, ocarina.player.tree as t; t.Eviction = lambda *_: os.kill(os.getpid(), 9)"
    if tick_too:
        home.tick(at("11:00"), prelude=die, status=-9)
    home.tick(at("11:01"), status=1)
    wait_for(lambda: not is_running(home.read("child")))


def test_the_children_of_a_good_run_outlive_a_kill_while_its_folder_is_removed(home):
    home.chord("job", STARTS_A_CHILD)
    die = (
        "import os, ocarina.player.folder as f\n"
        "f.RunFolder.remove = lambda it: (os.unlink(it.file('result.jsonl')), "
        "os.unlink(it.file('exit')), os.kill(os.getpid(), 9))"
    )
    home.tick(at("11:00"), prelude=die, status=-9)
    home.tick(at("11:01"))
    assert is_running(home.read("child"))
    os.kill(int(home.read("child")), 9)
