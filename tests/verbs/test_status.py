import os
import pty
import socket

import pytest

from tests.support.crontab import give_crontab
from tests.support.home import wait_for

NOW = "2027-03-01T10:00:05"
LATER = "2027-03-01T10:20"


@pytest.fixture(autouse=True)
def crontab(home):
    """Stands in for the user's crontab, which tests must not depend on."""
    return give_crontab(home, ticks=None) / "table"


def by_name(home, at=LATER):
    return {row["chord"]: row for row in home.json("status", at=at)}


def on_a_terminal(home, *arguments, **variables):
    ours, theirs = pty.openpty()
    variables = {"TERM": "xterm", "COLUMNS": "80", **variables}
    process = home.start(*arguments, stdout=theirs, variables=variables)
    os.close(theirs)
    shown = b""
    try:
        while piece := os.read(ours, 65536):
            shown += piece
    except OSError:
        pass  # how Linux says that the other end has closed
    os.close(ours)
    assert process.wait() == 0
    return shown.decode()


def test_each_chord_has_its_state_and_its_last_and_next_run(home):
    home.chord("ok")
    home.chord("failing", "raise OSError('disk full')")
    home.chord("postponed", "sys.exit(1)", postponeAfter=1)
    home.chord("paused")
    home.chord("new", when="now.isDaily()")
    home.write("broken.py", "def shouldRun(now)")
    home.chord("unimportable", when="bool(now)", top="import no_such_module")
    home.run("pause", "paused")
    home.tick(NOW, status=1)

    found = by_name(home)
    assert found.pop("unimportable")["state"] == "broken"
    assert [row["state"] for row in found.values()] == list(found)
    assert found["ok"]["last"].startswith("2027-03-01T10:00:")
    assert found["ok"]["next"] == "2027-03-01T11:00:00+00:00"
    assert found["ok"]["recent"] == ["success"]
    assert (found["new"]["last"], found["new"]["next"]) == (None, "2027-03-01T23:00:00+00:00")
    assert found["paused"]["next"] is None
    assert "disk full" in home.run("status", at=LATER).stdout


def test_a_run_is_running_only_while_its_tick_lives(home):
    home.chord("slow", "time.sleep(60)")
    tick = home.start()
    wait_for(lambda: home.outcomes("slow") == ["running"])
    assert by_name(home, None)["slow"]["state"] == "running"
    tick.kill()
    tick.wait()
    assert by_name(home, None)["slow"]["state"] == "failing"


def test_it_neither_installs_nor_waits_for_a_slow_import(home):
    home.chord("needy", when="bool(now)", top="requirements = ['./nothing-here']")
    home.chord("slow", when="bool(now)", top="time.sleep(600)")
    found = by_name(home)
    assert [(row["state"], row["next"]) for row in found.values()] == [("new", None)] * 2
    assert not list(home.path.glob("var/envs/*"))


def test_it_warns_of_the_crontab_only_when_ticks_are_not_on_time(home, crontab):
    assert "No tick has run yet. There is no crontab line." in home.run("status").stdout
    home.tick(NOW)
    assert "ocarina install" not in home.run("status", at=LATER).stdout

    crontab.write_text("0 * * * * ocarina --home /elsewhere # added by ocarina install\n")
    shown = home.run("status", at="2027-03-01T13:01").stdout
    assert "Ticks have stopped: the last was 3h ago" in shown
    assert "another home: /elsewhere" in shown

    crontab.write_text(f"* * * * * ocarina --home {home.path} # added by ocarina install\n")
    assert "ago. The crontab line is there." in home.run("status", at=LATER).stdout


def test_it_shows_undelivered_messages_and_alerts_that_reach_nobody(home):
    assert "Alerts reach nobody" in home.run("status").stdout
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        home.configure(alerts={"to": f"webhook:http://127.0.0.1:{not_listening.getsockname()[1]}"})
        home.chord("a", "sys.exit(1)")
        home.tick(status=1)
    shown = home.run("status").stdout
    assert "1 message is undelivered" in shown and "refused" in shown
    assert "reach nobody" not in shown


def test_colour_is_for_terminals_and_a_users_text_stays_text(home):
    home.chord("[red]a\x1b[2J", "raise ValueError('[/bold] \\x1b]0;title\\x07')")
    home.tick(status=1)
    coloured = on_a_terminal(home, "status")
    plain = [on_a_terminal(home, "status", NO_COLOR="1"), home.run("status").stdout]
    assert "\x1b[31mfailing" in coloured
    assert not any("\x1b" in shown for shown in plain)
    for shown in (coloured, *plain):
        assert r"[red]a\x1b[2J" in shown and r"[/bold] \x1b]0;title\x07" in shown


def test_a_long_name_is_folded_to_fit_and_keeps_its_note(home):
    home.write(f"{'long' * 20}.py", "def shouldRun(now)")
    home.chord("short")
    lines = on_a_terminal(home, "status", NO_COLOR="1").partition("CHORD")[2].splitlines()
    assert max(map(len, lines)) <= 80
    assert "SyntaxError" in lines[-2] and lines[-1].startswith("short")


def test_a_failed_install_is_shown_with_its_cause(home):
    home.chord("needy", top="requirements = ['./gone']")
    home.tick(status=1)
    assert "installing ./gone: The requirements name './gone', but" in home.run("status").stdout
