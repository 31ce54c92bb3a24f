import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ocarina.cli import from_crontab
from ocarina.cli.crontab import make_line
from ocarina.cli.crontab_jobs import Job, read_jobs
from ocarina.engine.session import Session
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings


class Importer:
    def __init__(self, home, capsys):
        self.home, self._capsys = home, capsys
        self.sections = {}

    def session(self):
        return Session(Settings(str(self.home.path), self.sections, inherited=self.home.variables))

    def __call__(self, *lines, status=0):
        path = self.home.path / "crontab.txt"
        path.write_text("\n".join(lines))
        assert from_crontab.import_crontab(self.session(), str(path), as_json=True) == status
        return json.loads(self._capsys.readouterr().out)

    def output_of(self, *lines):
        [report] = self(*lines)
        script = self.home.chords / f"{report['chord']}.sh"
        return subprocess.check_output([script], env=self.home.variables).decode()


@pytest.fixture
def bring(home, capsys):
    return Importer(home, capsys)


def test_a_line_becomes_a_paused_chord_that_runs_on_its_schedule_once_resumed(home, bring):
    [report] = bring("# nightly", "WHO=me", "30 2 * * mon-fri  echo $WHO $(pwd)")
    assert (report["line"], report["chord"]) == (3, "crontab/echo")
    assert (home.chords / "crontab/echo.sh").stat().st_mode & 0o077 == 0
    home.tick("2026-03-16 02:30:00")
    assert "success" not in home.outcomes("crontab/echo")
    bring.session().pauses().resume(["crontab/echo"], 1773630000)
    assert home.tick("2026-03-17 02:00:00").stdout == ""
    assert home.tick("2026-03-17 02:30:00").stdout == f"me {home.path}\n"


@pytest.mark.parametrize(
    ("lines", "output"),
    [
        ([r"@daily echo 100\%"], "100%\n"),
        ([r"@daily cat%one%it's 5\% \n"], "one\nit's 5% \\n\n"),
        ([r"@daily cat%a\\%b"], "a\\%b\n"),
        (["@daily true; cat | cat # note%in"], "in\n"),
        ([r"@daily printf '\%s' 'a\\b\c'"], r"a\b\c"),
        (['A = " it\'s "', "B=$A/~ # x ", "C=''", '@daily echo "$A|$B|$C"'], " it's |$A/~ # x|\n"),
        (["A=1", "@daily echo $A", "A=2"], "1\n"),
        (["*/5\t* * * *\tA=1 printenv A"], "1\n"),
        (["HOME=/", "@daily pwd"], "/\n"),
        (["\ufeffA=å\r", "@daily echo $A\r", ""], "å\n"),
        (["SHELL=/bin/bash", "@daily echo {a,b} $SHELL"], "a b /bin/bash\n"),
    ],
)
def test_a_command_means_what_it_meant_to_cron(bring, lines, output):
    assert bring.output_of(*lines) == output


def test_any_value_reaches_the_command_unchanged(bring):
    @hypothesis_settings(derandomize=True, deadline=None, max_examples=25, database=None)
    @given(st.text("a å$`'\\%#!;*=\t", max_size=12))
    def check(value):
        shutil.rmtree(bring.home.chords / "crontab", ignore_errors=True)
        assert bring.output_of(f'V="{value}"', "@daily printenv V") == f"{value}\n"

    check()


def test_what_cannot_be_a_chord_is_reported_and_the_rest_is_imported(bring):
    reports = bring(
        "@reboot start-it",
        make_line(["/opt/run", "--home", "/x"], every_minute=False),
        "61 * * * * late",
        "0 0 * * * root backup",
        "every day at noon do the thing",
        "0 0 * * *",
        "0 0 * * * cd /srv/ocarina && nice -n 5 python3 bin/backup.py --all",
        status=1,
    )
    assert [r["outcome"] for r in reports] == [*["skipped"] * 2, *["refused"] * 4, "imported"]
    assert "61" in reports[2]["note"]
    assert list(bring.session().chords) == ["crontab/backup"]


@pytest.mark.parametrize(
    ("command", "is_ours"),
    [
        ("/home/a/ocarina/bin/ocarina.py", True),
        ("cd x && python ocarina.py >> log", True),
        ("TZ=UTC ocarina --home x", True),
        ("flock -n /tmp/l '/my venv/bin/ocarina'", True),
        ("python3 -m ocarina", True),
        ("tar cf /backup/x.tar /home/a/ocarina", False),
        ("/home/a/ocarina/bin/test", False),
        ("play_ocarina.py", False),
    ],
)
def test_a_line_that_starts_ocarina_is_not_made_to_run_inside_it(command, is_ours):
    [line] = read_jobs([f"0 * * * * {command}"])
    assert isinstance(line, Job) != is_ours


def test_importing_again_adds_only_new_lines_and_pauses_nothing_that_was_resumed(home, bring):
    mine = home.write("crontab/backup.sh", "mine")
    lines = ["@daily backup a", "@daily backup b", "@daily backup b"]
    assert [r["chord"] for r in bring(*lines)] == [f"crontab/backup-{n}" for n in (2, 3, 4)]
    (home.chords / "crontab/backup-2.sh").rename(home.chords / "moved.sh")
    bring.session().pauses().resume(["crontab/backup-3"], 5)
    again = bring("PATH=/bin", "@hourly other", *(f"{line} " for line in lines))
    assert [(r["outcome"], r["chord"]) for r in again] == [
        ("imported", "crontab/other"),
        ("present", "moved"),
        ("present", "crontab/backup-3"),
        ("present", "crontab/backup-4"),
    ]
    assert "variables differ" in again[1]["note"]
    assert bring.session().pauses().until("crontab/backup-3") == 5
    assert mine.read_text() == "mine"


def test_no_file_appears_unless_its_pause_is_saved(home, bring):
    (home.path / "var").mkdir()
    (home.path / "var/pauses.json").write_text("damaged")
    with pytest.raises(OcarinaError):
        bring("@daily backup")
    assert not list(home.chords.rglob("*.sh"))


def test_the_zone_is_cron_tz_or_else_the_machines_whatever_the_home_says(bring, monkeypatch):
    monkeypatch.setenv("TZ", "America/Chicago")
    bring.sections = {"ocarina": {"timezone": "Europe/Oslo"}}
    lines = ["@daily a", "CRON_TZ=Asia/Tokyo", "MAILTO=me", "@daily b", "CRON_TZ=Mars", "@daily c"]
    _, tokyo, mars = bring(*lines, status=1)
    zones = [chord.options.timezone for chord in bring.session().chords.values()]
    assert zones == ["America/Chicago", "Asia/Tokyo"]
    assert "MAILTO" in tokyo["note"]
    assert mars["note"].startswith("CRON_TZ")


def test_the_command_line_reads_a_crontab_from_stdin(home):
    process = home.start("new", "--from-crontab", "-", stdin=subprocess.PIPE)
    stdout, stderr = process.communicate("@daily backup\nnonsense\n", timeout=60)
    assert process.returncode == 1
    assert "Line 1 is now crontab/backup." in stdout
    assert "Line 2 was left out" in stderr


def test_the_users_own_crontab_is_only_listed(home, bring, monkeypatch, capsys):
    program = home.path / "tmp/crontab"
    program.write_text('#!/bin/sh\necho "$@" >> "$0.calls"\necho "@daily backup"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    assert from_crontab.import_crontab(bring.session(), None) == 0
    assert "Line 1 is now crontab/backup." in capsys.readouterr().out
    assert (home.path / "tmp/crontab.calls").read_text() == "-l\n"
