"""An upgrade replaces Ocarina's files, or removes them, under processes that live on."""

import shutil

import pytest

from tests.packaging.journey import GATE, MAILS_AND_FAILS
from tests.server.serving import Server
from tests.support.home import CHECKOUT, wait_for
from tests.support.http import http_server
from tests.workers.conftest import cluster, redis  # noqa: F401

NINE = "2026-03-17T09:00"


def rewrite(package):
    for path in filter(lambda path: path.is_file(), package.rglob("*")):
        if path.suffix != ".pyc":
            path.write_text("raise SystemExit('This file is of another release.') {{")


@pytest.fixture(params=[rewrite, shutil.rmtree], ids=["rewritten", "removed"])
def upgrade(request, tmp_path, monkeypatch):
    """Has homes start a copy of Ocarina, and returns the function that upgrades it."""
    package = shutil.copytree(CHECKOUT / "ocarina", tmp_path / "installed" / "ocarina")
    monkeypatch.setattr("tests.support.home.CHECKOUT", package.parent)
    return lambda: request.param(package)


@pytest.fixture
def mail(home, mail):
    home.configure(email=mail.settings)
    return mail


def upgrade_at_the_gate(home, upgrade):
    wait_for((home.chords / "started").exists)
    upgrade()
    (home.chords / "go").touch()


def assert_reported_and_alerted(mail):
    report, alert = wait_for(lambda: len(mail.mails) == 2 and mail.mails)
    assert report.message["Subject"] == "Late"
    assert "ZeroDivisionError" in alert.text()


def test_a_tick_records_alerts_and_plays_the_rest(home, mail, upgrade):
    home.chord("first", GATE + MAILS_AND_FAILS)
    home.chord("second", "time.sleep(60)", timeout=0.2)
    home.chord("third")
    tick = home.start(at=NINE)
    upgrade_at_the_gate(home, upgrade)
    assert (tick.communicate(timeout=60)[1], tick.returncode) == ("", 1)
    kinds = home.sql("SELECT outcome, error_kind FROM runs ORDER BY chord")
    assert kinds == [("failed_final", "exception"), ("failed_final", "timeout"), ("success", None)]
    assert_reported_and_alerted(mail)


def test_serve_records_alerts_and_shows_its_pages(home, mail, upgrade):
    home.chord("job", GATE + MAILS_AND_FAILS, when="False")
    server = Server(home)
    run = server.trigger("job")
    upgrade_at_the_gate(home, upgrade)
    server.run_when(run, "failed_final")
    assert_reported_and_alerted(mail)
    for path in ("/", "/chords/job", f"/runs/{run}", "/metrics"):
        assert "job" in server.get(path).text
    server.stop()


def test_a_worker_reports_its_run(cluster, mail, upgrade, monkeypatch):  # noqa: F811
    cluster.configure({"email": mail.settings})
    cluster.worker()
    monkeypatch.undo()  # The home is another machine.
    cluster.gated_chord(after_gate=MAILS_AND_FAILS)
    tick = cluster.home.start(at=NINE)
    wait_for(cluster.starts)
    upgrade()
    cluster.open_gate()
    assert tick.wait(60) == 1
    assert_reported_and_alerted(mail)


def test_a_message_waits_while_its_library_is_being_replaced(home):
    with http_server() as hook:
        home.chord("job", when="now.hour == 9", webhook=hook.url)
        home.tick(NINE, prelude="import sys; sys.modules['requests'] = None")
        assert not hook.requests
        home.tick("2026-03-17T10:00")
        assert [request.json["chord"] for request in hook.requests] == ["job"]
