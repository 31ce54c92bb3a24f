"""`check` on the home as a whole, and its output."""

import json

import pytest

from tests.support.crontab import give_crontab
from tests.support.http import free_port, http_server
from tests.support.smtp import smtp_server
from tests.support.wheels import make_wheel, only_wheels_in

ALERTS = {"to": "webhook:http://127.0.0.1:9/never-called"}


@pytest.fixture(autouse=True)
def sound(home):
    """A home in which nothing is wrong, bar that it has not ticked."""
    give_crontab(home, "TZ=UTC")
    configure(home, alerts=ALERTS)
    home.chord("good", when="now.isDaily()")


def configure(home, **sections):
    home.configure(**sections)
    (home.path / "config" / "main.ini").chmod(0o600)


def check(home, *arguments, status=0, **options):
    """Whether a cron daemon runs is up to the machine, so that is left out."""
    done = home.run("check", *arguments, "--json", status=status, **options)
    return [finding for finding in json.loads(done.stdout) if finding["check"] != "daemon"]


def kinds(findings):
    return sorted((finding["level"], finding["check"]) for finding in findings)


def test_a_sound_home_gets_one_line(home):
    home.tick("2027-03-25 09:00")
    assert home.run("check", at="2027-03-25 09:30").stdout == "Checked 1 chord: nothing is wrong.\n"


def test_a_prefix_that_no_metric_can_have_is_an_error(home):
    configure(home, alerts=ALERTS, metrics={"prefix": "py-scheduler"})
    (error,) = (finding for finding in check(home, status=1) if finding["level"] == "error")
    assert "[metrics] prefix is 'py-scheduler'" in error["message"]


def test_in_a_pipe_a_finding_reads_like_a_compilers(home):
    home.write("money/pay.py", "def shouldRun(now):\n    return now.isDaily\ndef main(): pass\n")
    assert home.run("check", "money/pay", status=1).stdout.splitlines() == [
        "chords/money/pay.py:2: error: now.isDaily lacks its brackets, so it is never called. "
        "Write now.isDaily().",
        "Checked 1 chord: 1 error.",
    ]


def test_a_job_is_named_with_its_line_and_no_job_or_task_is_played(home):
    home.write("reg.py", "def register(r): r.register('known', lambda: open('ran', 'w'))")
    home.write("task/task.json", '{"command": "touch ../ran"}')
    home.write(
        "jobs.yaml",
        "jobs_register_module: reg\njobs:",
        "- {id: a, name: known, interval: {hours: 1}}",
        "- {id: b, name: unknown, interval: {hours: 1}}",
        "- {id: c, command: touch ran, schedule: daily}",
    )
    finding, summary = home.run("check", "a", "b", "c", "task", status=1).stdout.splitlines()
    assert finding.startswith("chords/jobs.yaml:4 (b): error: ")
    assert summary == "Checked 4 chords: 1 error."
    assert not (home.chords / "ran").exists()


def test_named_chords_are_checked_alone(home):
    give_crontab(home, ticks=None)
    home.write("bad.py", "def shouldrun(now): pass\ndef main(): pass\n")
    home.write("library.py", "")
    assert check(home, "good") == []
    assert kinds(check(home, "good", "bad", status=1)) == [("error", "misspelt")]
    assert kinds(check(home, "library.py", status=1)) == [("error", "no-chord")]
    assert "Did you mean 'good'?" in home.run("check", "god", status=2).stderr


def test_settings_are_faulted_by_line_and_a_calendar_only_once(home):
    configure(home, ocarina={"paralel": 2, "database": "x", "calendar": "QQ"}, alerts=ALERTS)
    home.chord("other")
    findings = check(home, status=1)
    assert [(f["level"], f["check"], f["line"]) for f in findings] == [
        ("error", "setting", 2),
        ("error", "calendar", 4),
        ("note", "setting", 3),
    ]
    assert "'parallel'" in findings[0]["message"]


def test_an_unreadable_dotenv_is_told_once_without_its_secret(home):
    home.write(".env", "A=1\nB='hunter2hunter2\n").chmod(0o600)
    (finding,) = check(home, status=1)
    assert (finding["file"], finding["line"]) == (str(home.chords / ".env"), 2)
    assert "hunter2" not in finding["message"]


def test_open_folders_are_errors_and_readable_secrets_warnings(home):
    home.chords.chmod(0o777)
    home.write("library.py", "").chmod(0o666)
    home.write(".env", "TOKEN=abc").chmod(0o644)
    (home.path / "config" / "main.ini").chmod(0o644)
    assert {(f["level"], f["file"].rpartition("/")[2]) for f in check(home, status=1)} == {
        ("error", "chords"),
        ("error", "library.py"),
        ("warning", ".env"),
        ("warning", "main.ini"),
    }


def test_a_missing_line_is_a_warning_unless_ticks_come_anyway(home):
    give_crontab(home, "TZ=UTC", ticks=None)
    assert kinds(check(home)) == [("warning", "crontab")]
    home.tick()
    assert check(home) == []


def test_a_line_whose_program_is_gone_is_an_error(home):
    give_crontab(home, "TZ=UTC", program="/gone/bin/ocarina")
    (finding,) = check(home, status=1)
    assert "/gone/bin/ocarina" in finding["message"]


def test_stopped_ticks_are_blamed_on_the_daemon_or_pointed_out(home):
    home.tick("2027-03-25 09:00")
    findings = home.json("check", at="2027-03-25 14:00")
    assert kinds(findings) in ([("warning", "daemon")], [("warning", "ticks")])


@pytest.mark.parametrize(
    ("ticks", "schedule", "expected"),
    [
        ("* * * * *", "every 5 minutes", None),
        ("* * * * *", "*/10 * * * * ?", "serve"),
        ("*/15 * * * *", "45 9 * * *", None),
        ("*/15 * * * *", "50 9 * * *", "10m"),
        ("@daily", "0 9 * * *", "missed"),
    ],
)
def test_schedules_are_held_against_the_line_as_it_is_written(home, ticks, schedule, expected):
    give_crontab(home, ticks=ticks)
    home.chord("timed", when=None, schedule=schedule)
    messages = [finding["message"] for finding in check(home, "timed")]
    assert [expected in message for message in messages] == ([True] if expected else [])


def test_a_setting_from_this_shell_alone_is_pointed_out(home):
    (finding,) = check(home, variables={"OCARINA_PUSHOVER_TOKEN": "very-secret"})
    assert "OCARINA_PUSHOVER_TOKEN" in finding["message"]
    assert "very-secret" not in finding["message"]


def test_requirements_are_built_and_then_are_all_that_a_chord_has(home, tmp_path):
    make_wheel(tmp_path / "wheels", "tune")
    home.variables |= only_wheels_in(tmp_path / "wheels")
    home.chord("has", "import tune", top="requirements = ['tune']")
    home.chord("lacks", "import yaml", top="requirements = ['tune']")
    home.chord("unknown", top="requirements = ['absent']")
    findings = check(home, "has", "lacks", "unknown", status=1)
    assert [(f["chord"], f["check"], f["line"]) for f in findings] == [
        ("lacks", "import", 7),
        ("unknown", "install", 3),
    ]
    assert [env["chord"] for env in home.json("envs")] == ["has", "lacks"]


def test_send_tries_every_channel_and_explains_each_failure(home):
    with smtp_server() as mail, http_server() as pushover:
        pushover.reply = (400, {"status": 0, "errors": ["application token is invalid"]})
        configure(
            home,
            alerts={"to": "email:me@example.org"},
            email=mail.settings,
            pushover={"token": "t" * 30, "user": "u" * 30, "url": pushover.url},
            graphite={"server": "127.0.0.1", "port": free_port()},
        )
        assert check(home) == []
        assert (mail.mails, pushover.requests) == ([], [])
        findings = check(home, "--send", status=1)
    assert [sent.recipients for sent in mail.mails] == [["me@example.org"]]
    assert [finding["level"] for finding in findings] == ["error", "error", "ok"]
    assert "token is invalid" in findings[0]["message"]
    assert "graphite" in findings[1]["message"]
    assert home.sql("SELECT * FROM messages") == []


def test_no_channel_is_a_warning_but_fails_a_test(home):
    configure(home)
    assert kinds(check(home)) == [("warning", "alerts")]
    assert ("error", "send") in kinds(check(home, "--send", status=1))


def test_a_chord_that_needs_a_missing_extra_gets_the_command_that_adds_it(home):
    home.chord("queued", "core.report.sendToSQS('text', 'queue')")
    found = home.json("check", prelude="import sys; sys.modules['boto3'] = None")
    assert any("extra is not installed. Add it with: " in its["message"] for its in found)
