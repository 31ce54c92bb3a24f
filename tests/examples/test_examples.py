"""Each chord in docs/examples, as its reader would try it."""

import os
import shutil
import tarfile
import time

import pytest

from ocarina import testing
from tests.support.carbon import carbon_server
from tests.support.crontab import give_crontab
from tests.support.home import CHECKOUT, instant, wait_for
from tests.support.http import http_server

EXAMPLES = CHECKOUT / "docs" / "examples"


def test_payday_comes_once_a_month_and_before_a_holiday():
    file = EXAMPLES / "payday.py"
    due = testing.due_times(file, "2027-11-01", "2028-01-01")
    assert [f"{time:%m-%d %H}" for time in due] == ["11-25 09", "12-23 09"]
    (push,) = testing.run(file, due[1]).reports
    assert push.payload == {"title": "Payroll: Payday", "message": "Salary for December is in"}


def test_the_page_watcher_speaks_only_of_a_change():
    state, seen = {}, []
    with http_server() as site:
        for page in ("old", "old", "new"):
            site.reply = (200, page)
            played = testing.run(EXAMPLES / "page_watcher.py", input=site.url, state=state)
            state = played.state
            seen.append((played.result, len(played.reports)))
    assert seen == [("first look", 0), ("unchanged", 0), ("changed", 1)]


def test_the_digest_mails_what_is_new_since_the_last_one(tmp_path):
    for name, changed in (("old.txt", "2027-03-01"), ("<new>.txt", "2027-03-24")):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (instant(changed),) * 2)
    given = {"folder": str(tmp_path), "to": "me@example.org"}
    (mail,) = testing.run(EXAMPLES / "digest.py", input=given, last_success="2027-03-20").reports
    assert mail.payload["body"] == "<ul><li>&lt;new&gt;.txt</li></ul>"
    assert testing.run(EXAMPLES / "digest.py", "2027-03-29", input=given).reports == []


def test_the_collectors_points_reach_carbon(home, tmp_path):
    shutil.copy(EXAMPLES / "graphite_collector.py", home.chords)
    with carbon_server(tmp_path) as carbon:
        home.configure(graphite=carbon.settings())
        home.tick()
        ((at, total),) = carbon.points("machine.disk.total").items()
    assert total == shutil.disk_usage("/").total
    assert at == pytest.approx(time.time(), abs=600)


def test_the_backup_is_retried_and_its_heartbeat_hears_of_the_success(home):
    source = (EXAMPLES / "backup.py").read_text()
    disk = home.path / "disk"
    home.write("backup.py", source.replace("/mnt/backup", str(disk)).replace('"10s"', '"2s"'))
    (home.path / "Documents").mkdir()
    (home.path / "Documents" / "letter.txt").touch()
    with http_server() as monitor:
        home.write(".env", f"BACKUP_HEARTBEAT={monitor.url}/nightly")
        tick = home.start(at="2027-03-25 03:00")
        wait_for(lambda: "failed_retry" in home.outcomes("backup"))
        disk.mkdir()
        assert tick.wait(60) == 0
    pings = [request.path.partition("?")[0] for request in monitor.requests]
    assert pings == ["/nightly/start", "/nightly"]
    with tarfile.open(disk / "backup-2027-03-25.tar.gz") as archive:
        assert "Documents/letter.txt" in archive.getnames()


def test_the_pipeline_runs_through_in_one_tick(home):
    shutil.copytree(EXAMPLES / "pipeline", home.chords / "pipeline")
    with http_server() as owner:
        home.configure(alerts={"to": f"webhook:{owner.url}"})
        home.tick("2027-03-25 06:00")
    (request,) = owner.requests
    assert rb"Harbour: 150\nMarket: 75" in request.body


def test_check_finds_nothing_in_them_once_their_channels_are_set_up(home):
    shutil.copytree(EXAMPLES, home.chords, dirs_exist_ok=True)
    give_crontab(home, ticks="* * * * *")
    home.write(".env", "BACKUP_HEARTBEAT=http://127.0.0.1:9/never-called")
    home.configure(
        pushover={"token": "t" * 30, "user": "u" * 30},
        email={"server": "127.0.0.1", "from": "me@example.org"},
        graphite={"server": "127.0.0.1"},
    )
    assert [finding for finding in home.json("check") if finding["chord"]] == []
