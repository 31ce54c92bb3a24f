import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import ocarina.discovery
from ocarina.discovery import discover, idle_executables
from ocarina.kinds import Source, environment_owners, read_chords, remarks
from ocarina.model.settings import Settings

HEAD = '#!/bin/sh\n# chord: {"schedule": "hourly"}\n'
NOON = "2026-03-17 12:00:00"


def settings_of(home, **variables):
    return Settings(str(home.path), inherited=home.variables | variables)


def chords_of(home):
    return discover(settings_of(home))


@pytest.fixture
def caching_at_once(monkeypatch):
    monkeypatch.setattr(ocarina.discovery, "SETTLES_NS", 0)


def test_a_script_runs_in_its_folder_without_an_execute_bit_and_its_status_decides(home):
    home.write("backup/nightly.sh", HEAD + "pwd -P; echo EOF; echo after")
    home.write("no suffix", HEAD + "echo oops >&2; exit 3")
    home.tick(NOON, status=1)
    good, bad = home.history()
    assert (good["chord"], good["outcome"]) == ("backup/nightly", "success")
    assert good["output"] == f"{(home.chords / 'backup').resolve()}\nEOF\nafter\n"
    assert (bad["chord"], bad["error"]["kind"], bad["output"]) == ("no suffix", "exit", "oops\n")


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("first", ["#!/usr/bin/env node", "#!/usr/bin/env -S node --no-warnings"])
def test_a_node_script_with_windows_line_endings_gets_its_input(home, first):
    lines = [first, "// chord: {", '//   "input": {"å": "$x"}', "// }"]
    home.write("tune.js", "\r\n".join([*lines, "console.log(JSON.parse(process.env.INPUT).å)"]))
    home.run("run", "tune")
    assert home.history()[0]["output"] == "$x\n"


def test_a_python_file_is_a_script_only_with_both_the_line_and_the_comment(home):
    home.write("plain.py", f"\ufeff#!{sys.executable}\n# chord: {{}}\nprint(__name__)")
    home.write("usual.py", "#!/usr/bin/python3\n# chord: see below\nchord = {}\ndef main(): pass")
    home.write("notes.md", '# chord: {"schedule": "daily"}')
    home.write("helper.sh", "#!/bin/sh\necho")
    assert {c.name: c.kind for c in chords_of(home).values()} == {
        "plain": "script",
        "usual": "python",
    }
    assert "__main__\n" in home.run("run", "plain").stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (HEAD.replace("\n", "\r\n").encode(), "line 1: it has Windows line endings"),
        (HEAD.encode("utf-8-sig"), "line 1: it starts with a byte order mark"),
        (HEAD.encode("utf-16"), "line 1: this script is saved as UTF-16"),
        (b"#!\n# chord: {}", "line 1: the #! line names no program"),
        (b"#!/bin/sh\n\n# chord: {'schedule': 'daily'}", "line 3: this is not JSON"),
        (b"#!/bin/sh\n# chord: daily", "line 2: this is not JSON"),
        (b'#!/bin/sh\n# chord: {\n# "shedule": 1}', "line 3: unknown option 'shedule'. Did"),
        (b'#!/bin/sh\n# chord: {"retries": 1, "retries": 2}', "line 2: 'retries' is given twice"),
        (b"#!/bin/sh\n# chord: {} {}", "line 2: more text follows"),
        (b"#!/bin/sh\n# chord: {}\n# chord: {}", "line 3: this is a second"),
        (b"#!/bin/sh\n# chord: " + b"[" * 100_000, "line 2: the JSON is nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_names_the_file_and_line(home, content, words):
    (home.chords / "tune.sh").write_bytes(content)
    assert f"tune.sh, {words}" in chords_of(home)["tune"].fault


def test_any_bytes_after_a_comment_give_a_chord_and_no_crash(home):
    path = home.chords / "tune.sh"

    @hypothesis_settings(derandomize=True, deadline=None, max_examples=150, database=None)
    @given(st.binary(max_size=20) | st.text('{}[]":,#\n\r 1aé', max_size=20).map(str.encode))
    def check(rest):
        path.write_bytes(b"#!/bin/sh\n# chord: {" + rest)
        [chord] = read_chords(Source(str(path), "tune", settings_of(home)))
        assert chord.fault is None or chord.fault.startswith(f"{path}, line ")

    check()


@pytest.mark.parametrize("first", ["#!/usr/bin/env no-such-lisp", "#!/opt/no-such-lisp -x"])
def test_a_missing_interpreter_is_named_beforehand_and_when_it_runs(home, first):
    home.write("tune.lisp", f"{first}\n# chord: {{}}\n")
    [remark] = remarks(chords_of(home)["tune"], settings_of(home))
    assert "no-such-lisp" in remark
    home.run("run", "tune", status=1)
    assert home.history()[0]["error"]["message"] == remark


def test_an_input_too_large_for_a_variable_is_refused_in_words(home):
    home.write("tune.sh", f"#!/bin/sh\n# chord: {json.dumps({'input': 'x' * 140_000})}\n")
    home.run("run", "tune", status=1)
    assert "INPUT holds at most" in home.history()[0]["error"]["message"]


def test_programs_that_nothing_runs_are_listed(home):
    files = {
        "tune.sh": HEAD + "./lib/called.sh",
        "lib/called.sh": "#!/bin/sh",
        "forgotten": "#!/bin/sh",
        "table.csv": "a,b",
        "task/task.json": '{"command": "true"}',
        "task/inside.sh": "#!/bin/sh",
    }
    for name, text in files.items():
        home.write(name, text).chmod(0o755)
    home.write("headless.sh", '# chord: {"schedule": "daily"}')
    home.write("pythonic.sh", '#!/bin/sh\n# chord = {"schedule": "daily"}')
    idle = idle_executables(settings_of(home), chords_of(home))
    assert idle == [str(home.chords / name) for name in ("forgotten", "headless.sh", "pythonic.sh")]


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="needs Linux's count of reads")
def test_a_data_file_costs_a_few_bytes_once_and_then_only_a_stat(home):
    with open(home.chords / "data.bin", "wb") as file:
        file.truncate(2**30)
    program = """
import re, sys, ocarina.discovery as d, ocarina.kinds.script
from ocarina.model.settings import Settings
d.SETTLES_NS = 0
opened = []
sys.addaudithook(lambda e, a: e == "open" and str(a[0]).endswith("data.bin") and opened.append(1))
def read(): return int(re.search(r"rchar: (\\d+)", open("/proc/self/io").read())[1])
for _ in range(2):
    before = read()
    print(d.discover(Settings(sys.argv[1])), len(opened), read() - before < 2000)
"""
    output = subprocess.check_output([sys.executable, "-c", program, home.path], text=True)
    assert output == "{} 1 True\n{} 1 True\n"


def test_a_dangling_link_is_a_fault_only_if_it_may_be_a_chord(home, caching_at_once):
    (home.path / "real").write_text(HEAD)
    (home.chords / "was").symlink_to(home.path / "real")
    assert not chords_of(home)["was"].fault
    (home.path / "real").unlink()
    (home.chords / "latest.log").symlink_to("gone")
    (home.chords / "job.sh").symlink_to("gone")
    for _ in range(2):
        faults = {name: "cannot be read" in c.fault for name, c in chords_of(home).items()}
        assert faults == {"job": True, "was": True}


JOBS = """
requirements: [reed]
jobs_register_module: mine
jobs:
  - {id: one, name: one, interval: {hours: 1}}
"""


@pytest.mark.parametrize(
    ("name", "text", "mistake"),
    [
        ("a/needy.py", 'requirements = ["reed"]\nchord = {}\ndef main(): pass', ("pass", "(")),
        ("a/jobs.yaml", JOBS, ("hours", "ours")),
        ("a/jobs.yaml", JOBS, ("}}", "")),
    ],
    ids=["python", "one job", "the whole file"],
)
def test_a_broken_chord_keeps_its_environment(home, name, text, mistake):
    home.chord("modest")
    home.write("script.sh", HEAD)
    home.write(name, text)
    [owner] = environment_owners(chords_of(home).values())
    home.write(name, text.replace(*mistake))
    chords = chords_of(home).values()
    assert any(chord.fault for chord in chords)
    assert owner in environment_owners(chords)


JOB_LIST = """
jobList:
  - {name: far, cronTrigger: "0 0 * * * ?", usedService: SQS, queue: jobs}
"""


@pytest.mark.parametrize("place", ["elsewhere/list", "chords/list.yaml"])
def test_a_job_list_from_elsewhere_is_read_once_and_follows_the_variables(
    home, place, caching_at_once
):
    (home.path / "elsewhere").mkdir()
    (home.path / place).write_text(JOB_LIST)
    for threshold in (3, 4):
        variables = {
            "CRON_JOB_LOCATION": str(home.path / place),
            "CONSECUTIVE_ERROR_POSTPONE_THRESHOLD": str(threshold),
        }
        [chord] = discover(settings_of(home, **variables)).values()
        assert (chord.name, chord.fault) == ("far", None)
        assert chord.options.postpone_after == threshold + 1
    (home.path / place).unlink()
    [chord] = discover(settings_of(home, **variables)).values()
    assert place in chord.fault
