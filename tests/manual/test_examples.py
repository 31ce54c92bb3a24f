"""Every fenced example in the manual, given to the part of Ocarina that would read it."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from ocarina import testing
from ocarina.cli.parser import parse
from ocarina.discovery import discover
from ocarina.model.settings_file import load_settings
from ocarina.notify import alert_routes
from ocarina.timing.parse import parse_schedule
from tests.manual.pages import DOCS, PAGES, block_with, blocks, code_spans, terms, transcript
from tests.server.serving import Server, events
from tests.support.http import http_server

NOWHERE = "http://127.0.0.1:9/"
MAIN = "\ndef main():\n    pass\n"
SHELL_COMMANDS = ("sh", "console")
TRIED = {"python", "ini", "json", "yaml", "js", "sql", *SHELL_COMMANDS}
ONLY_READ = {"text", "nginx", ""}


def each(found):
    return pytest.mark.parametrize("block", list(found), ids=str)


def chords_in(home):
    found = discover(load_settings(str(home.path), inherited={"DONE_URL": NOWHERE}))
    assert found
    return found


def faults_in(home):
    return [chord.fault for chord in chords_in(home).values() if chord.fault]


def is_a_test(block):
    return "testing." in block.text


def shape(value):
    """The keys of a JSON object, at every depth but that of a chord's own result."""
    if not isinstance(value, dict):
        return None
    return {key: None if key == "text" else shape(its) for key, its in value.items()}


def test_no_example_is_in_a_language_that_nothing_here_tries():
    assert [str(block) for block in blocks() if block.language not in TRIED | ONLY_READ] == []


@each(
    block
    for block in blocks("python")
    if not is_a_test(block) and block.page != "tutorial.md" and "def register(" not in block.text
)
def test_a_python_chord_loads_and_plays(block, home):
    source = block.text
    if not re.search(r"(?m)^(chord = |def shouldRun)", source):
        source += "\nchord = {}\n"
    file = home.write("shown.py", source if "def main(" in source else source + MAIN)
    home.write("plot.png", "")
    for parent in ("extract", "cleanup"):
        home.chord(parent)
    assert faults_in(home) == []
    if "requirements = " not in source:  # Those would need an index.
        played = testing.run(file, "2027-03-25 09:00", variables={"DONE_URL": NOWHERE})
        assert len(played.reports) == source.count("core.report.send")


def test_the_dag_returns_what_is_shown(home):
    file = home.write("dinner.py", block_with("dag.md", "def chop").text)
    assert testing.run(file).result == json.loads(block_with("dag.md", '"cook#2"').text)


def test_the_shown_tests_pass(home):
    shutil.copytree(DOCS / "examples", home.chords, dirs_exist_ok=True)
    shown = "\n".join(block.text for block in blocks("python") if is_a_test(block))
    (home.path / "test_shown.py").write_text(shown)
    (home.path / "pytest.ini").write_text("[pytest]\npythonpath = chords\n")
    argv = [sys.executable, "-m", "pytest", "-p", "ocarina.testing.plugin"]
    variables = home.variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(argv, cwd=home.path, env=variables, capture_output=True, text=True)
    assert f"{shown.count('def test_')} passed" in done.stdout, done.stdout + done.stderr


@each(blocks("ini"))
def test_settings_are_accepted(block, home):
    home.configure()
    (home.path / "config" / "main.ini").write_text(block.text)
    channels = {
        "OCARINA_PUSHOVER_TOKEN": "t" * 30,
        "OCARINA_PUSHOVER_USER": "u" * 30,
        "OCARINA_EMAIL_SERVER": "127.0.0.1",
        "OCARINA_EMAIL_FROM": "me@example.org",
    }
    settings = load_settings(str(home.path), inherited=channels)
    assert (settings.unknown, settings.ignored) == ((), ())
    assert alert_routes(settings)


def test_the_env_file_is_read_as_shown(home):
    home.write(".env", block_with("settings.md", "GREETING").text)
    assert load_settings(str(home.path)).dotenv == {"API_KEY": "abc123", "GREETING": "two\nlines"}


def test_scripts_and_tasks_are_chords(home):
    home.write("backup/nightly.sh", block_with("scripts.md", "tar czf").text)
    tidy = home.write("tidy.js", block_with("scripts.md", "env node").text)
    home.write("task/task.json", block_with("scripts.md", '"PREFIX"').text)
    home.write("task/package.json", '{"scripts": {"start": "true"}}')
    assert (list(chords_in(home)), faults_in(home)) == (["backup/nightly", "task", "tidy"], [])
    if not shutil.which("node"):
        pytest.skip("needs node")
    assert testing.run(tidy).output == "7\n"


def test_the_crontab_becomes_the_script_that_is_shown(home):
    (home.path / "table").write_text(block_with("scripts.md", "30 2 * * mon-fri  ").text)
    home.run("new", "--from-crontab", home.path / "table")
    written = re.sub("(imported from a crontab: ).*", r"\1…", home.read("crontab/backup.sh"))
    assert written == block_with("scripts.md", "imported from").text


@each(block for block in blocks("yaml") if block.file)
def test_jobs_in_yaml_are_chords(block, home):
    home.write("jobs.yaml", block.text)
    home.write("actions/Summarise.java", "")
    assert faults_in(home) == []
    assert len(chords_in(home)) == len(re.findall(r"(?m)^  - ", block.text))


def test_the_registered_job_plays(home):
    module = block_with("yaml-jobs.md", "def register(")
    home.write(module.file.removeprefix("chords/"), module.text)
    jobs = home.write("jobs.yaml", block_with("yaml-jobs.md", "jobs_register_module").text)
    assert testing.run(jobs, name="backup").output == "Backing up\n"


@each(block for block in blocks("yaml") if not block.file)
def test_prometheus_accepts_the_alerting_rules(block, tmp_path):
    if not shutil.which("promtool"):
        pytest.skip("needs promtool")
    (tmp_path / "rules.yaml").write_text(block.text)
    subprocess.run(["promtool", "check", "rules", tmp_path / "rules.yaml"], check=True)


@each(blocks("sql"))
def test_the_query_finds_a_failure(block, home):
    home.chord("backup", "1 / 0")
    home.tick(status=1)
    assert home.sql(block.text) == [("backup", 1)]


@each(blocks("json"))
def test_json_is_valid(block):
    assert all(map(json.loads, re.split(r"\n(?=\{)", block.text)))


def test_webhooks_get_the_keys_that_are_shown(home):
    with http_server() as chords, http_server() as jobs:
        home.chord("backup", "return 3", webhook=chords.url)
        job = "{id: %s, command: '%s', interval: {hours: 1}, retries: 0, notify_on_success: true}"
        listed = ", ".join(job % pair for pair in (("a", "false"), ("b", "true")))
        home.write("jobs.yaml", f"webhook: {{url: '{jobs.url}'}}\njobs: [{listed}]")
        home.tick(status=1)
    shown = [block_with("alerts.md", '"finished"').text]
    shown += block_with("yaml-jobs.md", "job_failed").text.splitlines()
    posted = [request.json for request in (*chords.requests, *jobs.requests)]
    assert list(map(shape, posted)) == [shape(json.loads(text)) for text in shown]


def test_a_streamed_run_has_the_lines_that_are_shown(home):
    home.chord("money/payday", "print('Asking the bank')\nreturn 17", when=None)
    streamed = list(events(Server(home).post("/api/chords/money/payday/run?wait=1")))
    shown = list(map(json.loads, block_with("http.md", '"type": "start"').text.splitlines()))
    assert [(shape(line), line["text"]) for line in streamed if line["type"] != "status"] == [
        (shape(line), line["text"]) for line in shown
    ]


@pytest.mark.parametrize("heading", ["Phrases", "Cron", "Quartz"])
def test_the_listed_schedules_are_understood(heading):
    listed = [term for term in terms(DOCS / "schedules.md", heading) if term != "?"]
    assert listed
    for schedule in listed:
        parse_schedule(schedule)


def shell_lines(block):
    if block.language == "console":
        return [command for command, _ in transcript(block)]
    return block.text.replace("\\\n", "").splitlines()


def arguments_to_ocarina(line):
    """None if the line starts something else, or is a form with a placeholder such as TIME."""
    found = re.match(r"(?:ocarina|bin/ocarina\.py)( [^|>]*|$)", line)
    words = shlex.split(found[1], comments=True) if found else []
    is_for_the_launcher = "--add-extra" in words
    if not found or is_for_the_launcher or any(re.fullmatch("[A-Z]+", word) for word in words):
        return None
    return words


@each(blocks(*SHELL_COMMANDS))
def test_shown_commands_parse(block):
    lines = shell_lines(block)
    subprocess.run(["sh", "-n"], input="\n".join(lines), text=True, check=True)
    for arguments in filter(None, map(arguments_to_ocarina, lines)):
        assert complaint_about(arguments) is None, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_named_in_the_text_parse(page):
    for arguments in filter(None, map(arguments_to_ocarina, code_spans(page))):
        names_only_a_verb = len(arguments) == 1
        complaint = complaint_about([*arguments, "--help"] if names_only_a_verb else arguments)
        assert complaint is None, arguments


def complaint_about(arguments):
    try:
        parse(arguments)
    except SystemExit as ending:
        return ending.code or None
