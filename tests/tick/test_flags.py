"""The global options."""

import re
import sys

import pytest

import ocarina

NOTE = "print(core.run.now.hour, core.run.rehearsal, file=open('log', 'a'))"


def test_a_rehearsal_logs_each_decision(home):
    home.chord("test", when="now.hour == 11")
    home.chord("other", when="False")
    log = home.run("--debug", "--tweak", "2014-03-17 11:00:00").stderr
    pattern = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} - ocarina - DEBUG - .+"
    assert all(re.fullmatch(pattern, line) for line in log.splitlines())
    for words in (
        "Applied tweak",
        f"Looking for chords in {home.chords}",
        "Found chord test.py",
        "Considering whether to run test",
        "shouldRun() returned False",
        "Running main method on test",
    ):
        assert words in log


def test_a_rehearsal_reads_state_but_saves_and_sends_nothing(home):
    body = """
        core.state["n"] = core.state.get("n", 0) + 1
        print("n is", core.state["n"])
        if core.run.rehearsal:
            core.report.sendMail("boss@example.org", "Pay day", "Paid")
    """
    home.chord("job", body)
    home.tick("2026-03-17T11:00")
    for _ in range(2):
        shown = home.run("--tweak", "2026-03-17T11:30").stdout
        assert "n is 2" in shown
        assert "Pay day" in shown
    assert len(home.history()) == 1
    assert home.sql("SELECT * FROM messages") == []


def test_run_with_tweak_rehearses_that_chord_alone(home):
    home.chord("job", NOTE, when="False")
    home.chord("other", NOTE)
    home.run("run", "job", "--tweak", "2026-03-17 05:00")
    assert home.read("log") == "5 True\n"
    assert home.history() == []


def test_a_backfill_runs_for_real_until_it_has_succeeded_and_moves_no_mark(home):
    home.chord("job", NOTE + "; assert os.path.exists('fixed')", when="now.hour == 9")
    home.tick("2026-03-17T12:00")
    marks = home.sql("SELECT at FROM marks")
    backfill = ("--tweak", "2026-03-10 09:30", "--live")
    home.tick("2026-03-17T15:00", *backfill, status=1)
    home.write("fixed", "")
    home.tick("2026-03-17T15:00", *backfill)
    home.tick("2026-03-17T15:00", *backfill)
    assert home.read("log") == "9 False\n" * 2
    assert [(row["due"][:13], row["started"][:13]) for row in home.history()] == [
        ("2026-03-10T09", "2026-03-17T15")
    ] * 2
    assert home.sql("SELECT at FROM marks") == marks


def test_a_dry_run_says_what_is_due_and_changes_nothing(home):
    home.chord("plain", NOTE)
    home.chord("imported", NOTE, when="bool(now.hour == 11)")
    due = home.json("--dry-run", at="2026-03-17T11:10")
    assert [(row["chord"], row["time"]) for row in due] == [
        ("imported", "2026-03-17T11:00:00+00:00"),
        ("plain", "2026-03-17T11:00:00+00:00"),
    ]
    assert "imported" not in home.run("--dry-run", "--tweak", "2026-03-17 12:00").stdout
    assert (home.read("log"), home.sql("SELECT * FROM marks")) == ("", [])


def test_home_and_chords_may_stand_before_or_after_the_verb(home, tmp_path):
    home.chord("elsewhere/job")
    other = tmp_path / "other home"
    home.run("--home", other, "--chords", home.chords / "elsewhere")
    assert [row["chord"] for row in home.json("history", "--home", other)] == ["job"]
    assert home.history() == []


def test_version(home):
    assert home.run("--version").stdout == f"ocarina {ocarina.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--tweak", "soon"], "'soon'"),
        (["--tweak", "2999-01-01 00:00", "--live"], "in the future"),
        (["--live"], "needs --tweak"),
        (["histroy"], "Did you mean 'history'"),
        (["tick"], "no verb 'tick'. With no verb it ticks. The verbs are check, "),
        (["--quiet"], "no option '--quiet'.\n"),
        (["--chords", "/no/such/folder"], "is not there"),
    ],
)
def test_bad_usage_is_a_sentence_and_status_2(home, arguments, words):
    complaint = home.run(*arguments, status=2).stderr
    assert words in complaint
    assert "Traceback" not in complaint


def test_an_hour_with_nothing_to_run_says_so(home):
    home.chord("job", when="now.hour == 9")
    assert "Nothing is due in the hour up to" in home.run("--tweak", "2026-03-17 10:00").stderr
    assert home.run("--tweak", "2026-03-17 09:00").stderr == ""
    backfill = ("--tweak", "2026-03-17 09:00", "--live")
    assert home.run(*backfill).stderr == ""
    assert "Nothing is left to run" in home.run(*backfill).stderr


def test_a_misspelt_setting_is_reported_but_stops_no_chord(home):
    home.configure(ocarina={"paralel": 2})
    home.chord("job")
    assert "parallel" in home.tick(status=2).stderr
    assert home.outcomes("job") == ["success"]


def test_an_idle_tick_imports_nothing_heavy(home):
    home.chord("job", when="now.hour == 9")
    home.chord("cron", when=None, schedule="0 9 * * *", calendar="SE")
    settled = "import ocarina.discovery as d; d.SETTLES_NS = 0"
    for _ in range(2):
        done = home.tick("2026-03-17T11:00", prelude=settled, variables={"PYTHONVERBOSE": "1"})
    imported = set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))
    assert "sqlite3" in imported
    heavy = (
        "ast subprocess logging holidays cronsim tzlocal psutil rich yaml boto3 celery starlette"
    )
    if sys.version_info >= (3, 14):
        imported.discard("ast")  # typing imports it there.
    assert not imported & {*heavy.split(), "ocarina.notify", "ocarina.player", "ocarina.server"}
