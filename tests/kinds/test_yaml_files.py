"""What holds for both formats: which files count, mistakes, YAML's surprises and limits."""

import json
import resource
import time

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ocarina.kinds import MAX_FILE_BYTES, Source, read_chords, remarks
from ocarina.model.options import Parent
from ocarina.model.settings import Settings
from tests.support.home import wait_for

CLEAN = """\
jobs_register_module: company.jobs
jobs:
  - id: säkerhet
    name: daily_backup
    interval:
      hours: 1
      minutes: 30
    retry: {attempts: 5}
    timeout: 5m
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "file.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        source = Source(str(path), "file", Settings(str(tmp_path), inherited={}))
        return {chord.name: chord for chord in read_chords(source)}

    return read


def job(*lines):
    return "jobs:\n  - id: a\n    command: 'true'\n" + "".join(f"    {x}\n" for x in lines)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "   # note\n\n"),
        CLEAN.replace(": ", " :   "),
        CLEAN.replace("jobs:", "JOBS:").replace("hours", "Hours").replace("timeout", "TimeOut"),
        CLEAN.replace("5}", '"5"}').replace("daily_backup", "' daily_backup '"),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("\n", "\n  ").join(["  ", ""]),
        json.dumps(yaml.safe_load(CLEAN)),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(read, saved):
    clean = read(CLEAN)
    assert clean["säkerhet"].declared["schedule"].intervals == (5400,)
    assert read(saved) == clean


@pytest.mark.parametrize(
    "data",
    [
        "",
        "- 1\n- 2\n",
        "a: [unclosed\n",
        "on: push\njobs:\n  schedule:\n    runs-on: x\n",
        "on: push\njobs:\n  build:\n    command: {{ template }}\n\tbroken",
        "jobs: [carpenter, plumber]\n",
        "jobs:\n  - {id: 1, name: Plumber, salary: 3}\n",
        "jobs: 4\n",
        "company:\n  jobs:\n    - {id: a, name: b, interval: {hours: 1}}\n",
        "note: jobs:\n" + "[" * 100_000,
        b"\x89PNG\xff\0jobs:",
        "totals:\n  jobs: 1\n" + "row: 1\n" * (MAX_FILE_BYTES // 6),
    ],
    ids=lambda data: repr(data[:30]),
)
def test_other_yaml_is_data(read, data):
    assert read(data) == {}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("    name", "\tname"), "line 4: this is not valid YAML"),
        (CLEAN.replace("jobs:", "jobs"), "not valid YAML"),
        (CLEAN.replace("jobs:", "job:"), "line 2: the file has no key 'job'. Did you mean 'jobs'?"),
        (CLEAN.encode("latin-1"), "line 3: this is not UTF-8"),
        ("jobList:\n  - name: a\n    cronTrigger: * * * * * ?\n", "line 3"),
        ("  jobList:\n  - name: 'a\n", "not valid YAML"),
        ("jobList:\n  name: a\n", "line 1: jobList: it must be a list"),
        ("jobs:\n  id: a\n  command: b\n", "line 1: jobs: it must be a list"),
        (job("input: " + "[" * 100_000), "line 4: it is nested deeper than the limit of 50"),
        (job("input: &loop [*loop]"), "line 4: the alias *loop"),
        (job() + "#" * MAX_FILE_BYTES, "larger than the limit of 4 MiB"),
        (
            "x0: &x0 [1]\n" + "".join(f"x{n + 1}: &x{n + 1} [*x{n}]\n" for n in range(99)) + job(),
            "nested deeper",
        ),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_job_file_that_cannot_be_read_is_reported(read, content, words):
    assert words in read(content)["file"].fault


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("timout: 5", "has no key 'timout'. Did you mean 'timeout'?"),
        ("timeout: 12:30", "'timeout': '12:30' is not a duration"),
        ("interval: {days: 1}", "interval has no key 'days'"),
        ("interval: {hours: 1.5}", "hours: expected a whole number"),
        ("interval: {hours: 0}", "interval: Every 0 seconds is not a schedule"),
        ("interval: 5", "interval must be a mapping"),
        ("retry: {attempts: 0}", "attempts: expected a whole number from 1"),
        ("retry: {wait_max_seconds: 0.5}", "retry: wait_max_seconds (0.5) is below"),
        ("command: again", "'command' is given on line 3 too"),
        ("input: !ENV SECRET", "the tag '!ENV' means nothing"),
        ("input: !!python/object/apply:os.getcwd []", "means nothing"),
        ("notify_on_success: maybe", "notify_on_success: 'maybe' is not one of"),
    ],
)
def test_a_mistake_names_file_line_and_key_and_breaks_one_job(read, line, words):
    chords = read(job(line) + "  - {id: b, command: 'true'}\n")
    assert "file.yaml, line 4: " in chords["a"].fault
    assert words in chords["a"].fault
    assert chords["b"].fault is None


def test_jobs_without_a_name_or_with_the_same_are_reported(read):
    chords = read(job() + "  - {command: x}\n  - text\n  - {id: a, command: y}\n")
    assert "line 6: two chords are called 'a': this job and the one on line 2" in chords["a"].fault
    assert "line 4: name: this job has none" in chords["file (job 2)"].fault
    assert "line 5: a job must be a mapping" in chords["file (job 3)"].fault


def test_a_slip_in_a_files_key_breaks_its_jobs_but_a_home_for_anchors_does_not(read):
    assert "Did you mean 'database_path'?" in read('databse_path: ""\n' + job())["a"].fault
    chord = read("usual: &usual {timeout: 5, retries: 1}\n" + job("<<: *usual", "timeout: 7"))["a"]
    assert (chord.declared["timeout"], chord.declared["retries"]) == (7, 1)
    assert "line 1: the key 'usual' has no effect" in remarks(chord, Settings("/"))[0]


def test_yamls_surprises_do_not_change_the_meaning(read):
    chords = read(
        job(
            "calendar: NO",
            "python: 3.10",
            "after: {name: 007, on: done}",
            "input: {on: no, At: 12:30, day: 2026-01-01, zip: 0123, n: 1.5, t: true, z: null}",
        )
        + "".join(f"  - {{id: {name}, command: true}}\n" for name in ("no", "007", "1.10", "null"))
    )
    assert list(chords) == ["a", "no", "007", "1.10", "null"]
    declared = chords["a"].declared
    assert (declared["calendar"], declared["python"]) == ("NO", "3.10")
    assert declared["after"] == (Parent("007", "done"),)
    texts = {"on": "no", "At": "12:30", "day": "2026-01-01", "zip": "0123"}
    assert declared["input"] == {**texts, "n": 1.5, "t": True, "z": None}


_KEYS = st.sampled_from(
    [
        *("id", "name", "command", "interval", "hours", "retry", "attempts", "after", "on", "<<"),
        *("input", "env", "usedService", "messages", "key", "value", "queue", "cronTrigger"),
        *("actionFile", "afterJobDone", "url", "url_env", "schedule", "exposeEnv", "python"),
    ]
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just("SQS"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(["jobs", "jobList"]), st.dictionaries(_KEYS, _VALUES, max_size=4))
def test_any_job_is_a_chord_or_a_mistake_with_a_line(read, kind, keys):
    usual = {"command": "x"} if kind == "jobs" else {"usedService": "SQS", "queue": "q"}
    (chord,) = read(yaml.safe_dump({kind: [{"name": "a", **usual, **keys}]})).values()
    assert chord.fault is None or "file.yaml, line " in chord.fault


def test_an_alias_bomb_is_refused_under_a_cap_on_memory_and_time(home):
    levels = [f"x{n + 1}: &x{n + 1} [{', '.join([f'*x{n}'] * 9)}]" for n in range(30)]
    home.write("bomb.yaml", "x0: &x0 lol", *levels, job("input: *x30"))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    assert "with its aliases written out" in home.tick(status=1, preexec_fn=cap).stderr


def test_two_files_with_one_name_are_both_reported(home):
    home.write("one.yaml", job())
    home.write("two.yml", job())
    assert "one.yaml and " in (said := home.tick(status=1).stderr)
    assert "two.yml" in said


def test_an_idle_tick_imports_no_parser(home):
    home.write("a.yaml", job("schedule: yearly"))
    path = home.write(
        "b.yaml", "jobList: [{name: b, usedService: SQS, queue: q, cronTrigger: 0 0 0 1 1 ?}]"
    )
    wait_for(lambda: time.time() - path.stat().st_ctime > 2.1)

    def imported():
        log = home.tick("2026-03-17 11:00", variables={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    assert "yaml" in imported()
    if "yaml" in (again := imported()):  # An edit of Ocarina's own code empties the cache.
        again = imported()
    assert not again & {"yaml", "boto3", "ocarina.kinds.yaml_jobs"}
