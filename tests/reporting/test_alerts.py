"""No failure goes unheard, and none makes a flood."""

import os
import random
from itertools import pairwise

import pytest

from ocarina.engine.alerts import review
from ocarina.ledger.incidents import Incident
from tests.support.home import instant
from tests.support.http import free_port, http_server
from tests.support.smtp import smtp_server

AT = "2026-03-17T00:00"
UNLESS_FIXED = "print('step one'); assert os.path.exists('fixed'), 'no luck'"


@pytest.fixture
def mails(home):
    with smtp_server() as server:
        home.configure(email=server.settings)
        yield server.mails


def subjects(mails):
    return [mail.message["Subject"].rpartition(" on ")[0] for mail in mails]


def test_48_failing_ticks_and_a_recovery_make_three_messages_and_no_cron_mail(home, mails):
    home.chord("job", "assert os.path.exists('fixed')")
    for hour in range(49):
        if hour == 48:
            home.write("fixed", "")
        done = home.tick(instant(AT) + 3600 * hour, status=int(hour < 48))
        assert (done.stdout, done.stderr) == ("", "")
    assert subjects(mails) == ["job failed", "job is still failing", "job has recovered"]
    assert "times in a row" in mails[1].text()


def test_an_alert_is_enough_to_act_on(home, mails):
    home.chord("my job", UNLESS_FIXED)
    home.write("fixed", "")
    home.tick(AT)
    (home.chords / "fixed").unlink()
    assert home.tick("2026-03-17T01:00", status=1).stdout == ""
    for words in (
        "Chord: my job",
        f"Host: {os.uname().nodename}",
        "Time: 2026-03-17 01:00:00+00:00",
        "Cause: AssertionError: no luck",
        "step one",
        "Last success: 2026-03-17 00:00",
        "run 'my job'",
    ):
        assert words in mails[0].text()


def test_it_arrives_when_the_output_is_one_line_of_20_mb(home, mails):
    home.chord("job", "print('x' * 20_000_000, end='the end', flush=True); os._exit(1)")
    home.tick(AT, status=1)
    assert mails[0].text().endswith("xthe end")


def test_alert_after_raises_the_count(home, mails):
    home.chord("job", UNLESS_FIXED, alertAfter=3)
    for hour in range(3):
        assert mails == []
        home.tick(instant(AT) + 3600 * hour, status=1)
    assert "3 times in a row" in mails[0].text()


def test_many_in_one_tick_make_one_digest(home, mails):
    home.chord("a", "1 / 0")
    home.chord("b", "time.sleep(60)", timeout=0.2)
    home.write("c.py", "def shouldRun(:")
    home.tick(AT, status=1)
    (mail,) = mails
    assert mail.text().startswith("- a failed\n- b timed out\n- c is broken\n")


def test_a_broken_chord_stays_one_row_with_a_daily_reminder_and_a_recovery(home, mails):
    home.write("job.py", "def shouldRun(:")
    for at in (AT, "2026-03-17T01:00", "2026-03-18T01:00"):
        home.tick(at, status=1)
    assert len(home.history()) == 1
    home.chord("job", when="False")
    home.tick("2026-03-18T02:00")
    assert subjects(mails) == ["job is broken", "job is still broken", "job has recovered"]


def test_a_broken_file_that_is_removed_is_not_said_to_be_still_broken(home, mails):
    path = home.write("job.py", "def shouldRun(:")
    for at in (AT, "2026-03-17T01:00"):
        home.tick(at, status=1)
    path.unlink()
    for at in ("2026-03-17T02:00", "2026-03-19T00:00"):
        home.tick(at)
    assert subjects(mails) == ["job is broken", "job has recovered"]


def test_pausing_a_broken_chord_is_no_recovery(home, mails):
    home.chord("job", when="undefined_name")
    home.tick(AT, status=1)
    home.run("pause", "job", at="2026-03-17T00:01")
    home.tick("2026-03-17T01:00")
    assert subjects(mails) == ["job is broken"]


def test_a_fault_in_ocarina_itself_is_alerted(home, mails):
    fault = "import ocarina.engine.passes as p; p.decide_and_queue = None"
    home.tick(AT, prelude=fault, status=2)
    assert "TypeError" in mails[0].text()


def test_a_failure_held_back_by_flapping_is_told_even_if_the_chord_never_runs_again(home, mails):
    home.chord("job", "assert core.run.now.hour == 1", when="now.day == 17 and now.hour < 3")
    for at in (AT, "2026-03-17T01:00", "2026-03-17T02:00", "2026-03-17T23:00"):
        home.tick(at, status=None)
    assert subjects(mails) == ["job failed", "job has recovered"]
    home.tick("2026-03-18T01:00")
    assert subjects(mails)[2:] == ["job failed"]


@pytest.mark.parametrize("seed", range(20))
def test_however_it_flaps_a_day_has_one_alert_and_one_recovery_and_all_is_counted(seed):
    chance, incident = random.Random(seed), None
    alerts, recoveries, failures, counted = [], [], 0, 0
    for hour in range(500):
        incident = incident or Incident("job")
        if hour < 400 and chance.random() < 0.02 * seed:
            failures += 1
            incident = incident._replace(in_a_row=incident.in_a_row + 1, untold=incident.untold + 1)
        else:
            incident = incident._replace(in_a_row=0)
        news, incident = review(incident, hour * 3600)
        if news:
            counted += news.incident.untold
            (recoveries if news.change == "recovered" else alerts).append(hour)
    assert (counted, incident) == (failures, None)
    assert all(b - a >= 24 for hours in (alerts, recoveries) for a, b in pairwise(hours))


@pytest.mark.parametrize("form", ["{}", "bool({})"])
def test_a_miss_is_alerted_only_if_the_chord_is_not_due_again_soon(home, mails, form):
    home.chord("often", when=form.format("now.hour % 4 == 0"))
    home.chord("daily", when=form.format("now.hour == 3"))
    home.tick("2026-03-17T01:00")
    home.tick("2026-03-17T10:00")
    assert (home.outcomes("often"), subjects(mails)) == (["missed"], ["daily was missed"])
    assert "catchUp" in mails[0].text()


def test_with_no_channel_the_alert_goes_to_stderr_once(home):
    home.chord("job", UNLESS_FIXED)
    done = home.tick(AT, status=1)
    assert (done.stdout, "no luck" in done.stderr) == ("", True)
    assert home.tick("2026-03-17T01:00", status=1).stderr == ""


def test_an_alert_that_is_not_delivered_goes_to_stderr_fails_the_heartbeat_and_comes_later(home):
    home.chord("job", UNLESS_FIXED, when="now.hour == 0")
    port = free_port()
    with http_server() as checks:
        email = {"server": "127.0.0.1", "port": port, "from": "owner@example.org"}
        home.configure(email=email, alerts={"heartbeat": f"{checks.url}/tick"})
        assert "no luck" in home.tick(AT, status=1).stderr
        assert home.tick("2026-03-17T01:00").stderr == ""
        with smtp_server(port=port) as server:
            home.tick("2026-03-17T02:00")
    assert subjects(server.mails) == ["job failed"]
    paths = [request.path.partition("?")[0] for request in checks.requests]
    assert paths[::2] == ["/tick/start"] * 3
    assert paths[1::2] == ["/tick/fail", "/tick/fail", "/tick"]


def test_a_chord_pings_and_calls_its_webhook_when_it_ends_for_good(home):
    with http_server() as server:
        hooks = {"heartbeat": f"{server.url}/ping", "webhook": f"{server.url}/hook"}
        body = "assert (core.run.now.hour, core.run.attempt) == (0, 2); return {'rows': 3}"
        home.chord("job", body, retries=1, retryDelay=0, **hooks)
        home.tick(AT)
        home.tick("2026-03-17T01:00", status=1)
    pings = [r.path.partition("?")[0] for r in server.requests if r.path != "/hook"]
    assert pings == ["/ping/start", "/ping", "/ping/start", "/ping/fail"]
    good, bad = (request.json for request in server.requests if request.path == "/hook")
    assert good.keys() == {"date", "finished", "type", "text", "duration", "chord"}
    assert (good["type"], good["text"], good["finished"]) == ("result", {"rows": 3}, True)
    assert good["date"].startswith("2026-03-17T00:00")
    assert good["date"].endswith("Z")
    assert (bad["type"], bad["text"][:14]) == ("error", "AssertionError")


def test_bad_settings_are_alerted_without_the_ledger_once_a_day(home):
    with smtp_server() as server:
        home.configure(email=server.settings, ocarina={"parallel": "many"})
        for at in (AT, "2026-03-17T01:00"):
            assert "'many'" in home.tick(at, status=2).stderr
    assert subjects(server.mails) == ["Ocarina could not tick"]
