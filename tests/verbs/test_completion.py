"""The script is tried in a real bash, and the types in a real type checker."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support.home import CHECKOUT, Home


@pytest.fixture
def complete(home, tmp_path):
    program = tmp_path / "ocarina"
    python = shlex.quote(sys.executable)
    program.write_text(f'#!/bin/sh\nPYTHONPATH={CHECKOUT} exec {python} -m ocarina "$@"\n')
    program.chmod(0o755)
    script = home.run("completion", "bash").stdout

    def press_tab(*words):
        line = f"COMP_WORDS=({shlex.join([str(program), *words])}); COMP_CWORD={len(words)}"
        typed = f"""{script}\n{line}; _shtab_ocarina; printf '%s\\n' "${{COMPREPLY[@]}}" """
        done = subprocess.run(
            ["bash"], input=typed, env=home.variables, cwd=tmp_path, text=True, capture_output=True
        )
        return sorted(done.stdout.splitlines())

    return press_tab


def test_verbs_options_and_chords_complete(home, complete):
    home.chord("money/payday")
    home.chord("backup")
    assert complete("che") == ["check"]
    assert complete("run", "--cr") == ["--cron-env"]
    assert complete("run", "mo") == ["money/payday"]
    assert complete("envs", "--upgrade", "") == ["backup", "money/payday"]


def test_the_home_on_the_line_is_the_one_asked(complete, tmp_path):
    other = Home(tmp_path / "other")
    other.chord("elsewhere")
    assert complete("--home", str(other.path), "check", "") == ["elsewhere"]


def test_a_name_stays_one_word_of_text(home, complete, tmp_path):
    home.chord("a b $(touch made)")
    assert [shlex.split(word) for word in complete("run", "a")] == [["a b $(touch made)"]]
    assert not (tmp_path / "made").exists()


def test_the_editors_paths_give_types_to_the_examples_and_catch_slips(home, tmp_path):
    paths = json.loads(home.run("completion", "pyright").stdout)["extraPaths"]
    slips = tmp_path / "slips.py"
    slips.write_text(
        "import core.report\n"
        "def shouldRun(now: core.Now) -> bool:\n"
        "    core.report.sendMail('a@example.org', 'no body')\n"
        "    return bool(now.isDialy())\n"
    )
    examples = sorted((CHECKOUT / "docs" / "examples").rglob("*.py"))
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", slips, *examples],
        env=os.environ | {"MYPYPATH": paths[0]},
        cwd=tmp_path,
        text=True,
        capture_output=True,
    )
    assert re.findall(r"(\w+\.py:\d+): error", done.stdout) == ["slips.py:3", "slips.py:4"]
