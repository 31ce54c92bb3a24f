"""The verbs, against a `crontab` program that keeps its table in a temporary file."""

import argparse
import json
import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.cli import crontab
from ocarina.cli.verbs import install, uninstall
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings

CRONTAB = """#!/bin/sh
table="$(dirname "$0")/table"
if [ "$1" != -l ]; then cat > "$table"
elif [ -e "$table" ]; then cat "$table"
else echo "no crontab for you" >&2; exit 1
fi
"""
THEIRS = b"# caf\xe9 \r\n\nMAILTO = 'me@home.test'\n*/5\t* * * *  date +\\%s \x0c # ocarina\n\n"


@pytest.fixture
def table(tmp_path, monkeypatch):
    (tmp_path / "crontab").write_text(CRONTAB)
    (tmp_path / "crontab").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return tmp_path / "table"


@pytest.fixture
def verb(table, tmp_path):
    def run(module, *arguments, home=tmp_path, variables=None):
        parser = argparse.ArgumentParser()
        module.add_arguments(parser)
        parser.add_argument("--json", action="store_true")
        args = parser.parse_args(arguments, argparse.Namespace(checkout="/src/o", chords=None))
        assert module.run(args, Settings(str(home), inherited=variables or {})) == 0

    return run


def test_twice_is_once_and_other_lines_stay_byte_for_byte(verb, table, tmp_path):
    table.write_bytes(THEIRS)
    verb(install)
    once = table.read_bytes()
    verb(install)
    assert table.read_bytes() == once
    line = crontab.installed_line()
    assert once == THEIRS + line.text.encode() + b"\n"
    assert line.text.startswith("0 * * * * /")
    assert line.argv[-3:] == ("/src/o/bin/ocarina.py", "--home", str(tmp_path))
    verb(uninstall)
    assert table.read_bytes() == THEIRS


def test_a_new_frequency_replaces_the_line_where_it_stands(verb, table):
    table.write_bytes(THEIRS)
    verb(install)
    table.write_bytes(table.read_bytes() + b"PATH=/later\n")
    verb(install, "--every-minute")
    [line] = crontab.installed_lines()
    assert line.every_minute
    variables = crontab.cron_variables()
    assert (variables["MAILTO"], variables["PATH"]) == ("me@home.test", "/usr/bin:/bin")


def test_each_home_has_a_line_of_its_own(verb, tmp_path, capsys):
    verb(install, home=tmp_path / "it's 100% gone")
    verb(install)
    assert "it's 100% gone, which does not exist" in capsys.readouterr().err
    verb(uninstall)
    assert [line.home for line in crontab.installed_lines()] == [f"{tmp_path}/it's 100% gone"]
    verb(uninstall, "--all")
    assert crontab.installed_line() is None


def test_print_and_a_needless_uninstall_write_nothing(verb, table, capsys):
    verb(install, "--print")
    assert capsys.readouterr().out.endswith(f" {crontab.MARK}\n")
    verb(uninstall)
    assert not table.exists()


def test_json_says_what_was_added_and_removed(verb, table, tmp_path, capsys):
    def said(*arguments):
        verb(*arguments, "--json")
        return json.loads(capsys.readouterr().out)

    assert said(install, "--print") == said(install) == [{"line": table.read_text().strip()}]
    assert said(uninstall) == [{"home": str(tmp_path)}]
    assert said(uninstall) == []
    assert "ExecStart=" in said(install, "--systemd", "--print")[0]["unit"]


def test_install_warns_of_failures_that_nobody_would_hear_of(verb, capsys):
    verb(install, variables={"OCARINA_PUSHOVER_TOKEN": "s3cret"})
    warnings = capsys.readouterr().err
    assert "no alert channel" in warnings
    assert "cron will not have OCARINA_PUSHOVER_TOKEN" in warnings
    assert "s3cret" not in warnings


def test_a_crontab_that_cannot_be_read_is_not_overwritten(verb, table):
    table.with_name("crontab").write_text(CRONTAB.replace("no crontab for you", "I/O error"))
    with pytest.raises(OcarinaError, match="left alone: I/O error"):
        verb(install)
    assert not table.exists()


def test_a_path_that_cron_would_garble_is_refused(verb, tmp_path):
    with pytest.raises(OcarinaError, match="line break"):
        verb(install, home=tmp_path / "two\nlines")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text("a é%'\"$`#;*~", min_size=1))
def test_the_shell_gets_any_path_as_it_was(path):
    line = crontab.make_line(["printf", "%s", path], every_minute=False)
    command = line.split(" ", 5)[5]
    assert "%" not in command.replace("\\%", "")
    assert subprocess.check_output(command.replace("\\%", "%"), shell=True, text=True) == path
