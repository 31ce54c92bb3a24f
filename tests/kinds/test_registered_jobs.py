"""Files with `jobs:`, played by real ticks."""

import json
from datetime import datetime

import pytest

from ocarina.engine.settling import retry_delay
from ocarina.kinds import Source, read_chords
from ocarina.model.options import Options
from ocarina.model.settings import Settings
from tests.support.http import http_server
from tests.support.pythons import python_or_skip
from tests.support.wheels import make_wheel, only_wheels_in

MODULE = """
    import logging, os
    from py_scheduler.registry import JobRegistry

    open("imports", "a").write("x")

    def backup():
        logging.getLogger(__name__).info("saved " + "private-output")
        return "private-result"

    def flaky():
        if not os.path.exists("mended"):
            print("private-output")
            raise ValueError("private-error")

    def register(registry: JobRegistry) -> None:
        registry.register("daily_backup", backup)
        registry.register("flaky", flaky)
"""
QUICK = "wait_multiplier_seconds: 0.01, wait_min_seconds: 0"
FLAKY = "{id: sync, name: flaky, interval: {minutes: 1}, retry: {attempts: 1}}"
BACKUP = "{id: backup, name: daily_backup, interval: {hours: 1}}"


def declare(home, *jobs, top=""):
    home.write("company/jobs.py", MODULE)
    listed = (f"  - {job}" for job in jobs)
    lines = ["jobs_register_module: company.jobs", top, "jobs:", *listed]
    return home.write("jobs.yaml", "\n".join(lines))


@pytest.fixture
def hook():
    with http_server() as server:
        yield server


def test_a_function_runs_at_its_interval_and_is_loaded_only_then(home):
    declare(home, BACKUP)
    variables = {"PY_SCHEDULER_JOBS_MODULE": "loses.to.the.file"}
    assert "saved private-output" in home.tick("2026-03-17 11:00", variables=variables).stdout
    home.tick("2026-03-17 11:30")
    assert home.read("imports") == "x"
    assert [row["result"] for row in home.history("backup")] == ["private-result"]


def test_the_variable_names_the_module_if_the_file_does_not(home):
    home.write("mine.py", MODULE)
    home.write("jobs.yaml", "jobs: [{id: a, name: daily_backup, retries: 0}]")
    assert "PY_SCHEDULER_JOBS_MODULE" in home.run("run", "a", status=1).stderr
    home.run("run", "a", variables={"PY_SCHEDULER_JOBS_MODULE": "mine"})


def test_three_attempts_by_default_show_in_job_executions(home):
    declare(home, f"{{id: sync, name: flaky, interval: {{hours: 1}}, retry: {{{QUICK}}}}}", BACKUP)
    home.tick("2026-03-17 11:00", status=1)
    columns = "job_id, job_name, outcome, attempt_number, error_type"
    assert home.sql(f"SELECT {columns} FROM job_executions ORDER BY id") == [
        ("backup", "daily_backup", "success", 1, None),
        ("sync", "flaky", "failed_retry", 1, "ValueError"),
        ("sync", "flaky", "failed_retry", 2, "ValueError"),
        ("sync", "flaky", "failed_final", 3, "ValueError"),
    ]
    query = "SELECT finished_at, duration_ms, error_message FROM job_executions ORDER BY id"
    finished, duration, message = home.sql(query)[-1]
    assert datetime.fromisoformat(finished).strftime("%F %H%z") == "2026-03-17 11+0000"
    assert duration >= 0
    assert "private-error" in message


@pytest.mark.parametrize(
    ("keys", "retries", "waits"),
    [
        ("", 2, [1, 2, 4, 8, 16, 32, 60]),
        ("retry: {attempts: 9, wait_min_seconds: 3, wait_max_seconds: 9}", 8, [3, 3, 4, 8, 9, 9]),
        ("retries: 1, retryDelay: 5m", 1, [300, 600]),
    ],
)
def test_waits_double_between_their_limits(home, keys, retries, waits):
    path = declare(home, f"{{id: a, name: flaky, {keys}}}")
    (chord,) = read_chords(Source(str(path), "jobs", Settings(str(home.path))))
    options = Options(**chord.declared)
    assert options.retries == retries
    assert [retry_delay(options, n + 1) for n in range(len(waits))] == waits


def test_an_unregistered_name_lists_the_registered_ones(home):
    declare(home, "{id: a, name: nightly, retries: 0}")
    said = home.run("run", "a", status=1).stderr
    assert "'nightly' is not registered. company.jobs registers daily_backup, flaky." in said


def test_a_function_runs_on_the_files_python(home):
    old = python_or_skip("3.9")
    home.write("v.py", "import sys\ndef register(r): r.register('v', lambda: sys.version[:4])")
    home.write("act.py", "import sys\ndef main(): return sys.version[:4]")
    home.write(
        "jobs.yaml",
        f"python: {old}\njobs_register_module: v\njobs: [{{name: v, schedule: hourly}}]",
        "jobList: [{name: w, usedService: Custom, actionFile: act.py, afterJobDone: v}]",
    )
    home.tick("2026-03-17 11:00")
    assert [row["result"] for row in home.history()] == ["3.9.", "3.9."]


def test_commands_take_chord_options(home):
    home.write(
        "jobs.yaml",
        """
        jobs:
          - {id: first, command: 'echo "$INPUT" > got', input: {n: 1}, schedule: hourly}
          - {id: second, command: [cp, got, a copy], after: first}
        """,
    )
    home.tick("2026-03-17 11:00")
    assert json.loads(home.read("a copy")) == {"n": 1}


def test_the_module_may_come_from_the_files_requirements(home, tmp_path):
    source = "import sys\ndef register(registry): registry.register('where', lambda: sys.prefix)"
    make_wheel(tmp_path / "wheels", "acme", source=source)
    home.variables |= only_wheels_in(tmp_path / "wheels")
    home.write(
        "jobs.yaml",
        "jobs_register_module: acme\nrequirements: [acme]",
        "jobs: [{id: a, name: where, schedule: hourly}, {id: b, name: where, schedule: hourly}]",
    )
    home.tick("2026-03-17 11:00")
    one, other = (row["result"] for row in home.history())
    assert one == other
    assert one.startswith(str(home.path / "var" / "envs"))


def test_the_webhook_hears_of_final_failures_and_of_successes_that_ask(home, hook):
    top = "webhook: {url_env: HOOK, bearer_token_env: TOKEN, allow_loopback_http: true}"
    declare(
        home,
        f"{{id: sync, name: flaky, interval: {{hours: 1}}, retry: {{{QUICK}}}}}",
        "{id: loud, name: daily_backup, interval: {hours: 1}, notify_on_success: yes}",
        BACKUP,
        top=top,
    )
    assert "needs the variable HOOK" in home.tick("2026-03-17 11:00", status=1).stderr
    home.write(".env", f"HOOK={hook.url}/in\nTOKEN=open-sesame")
    home.tick("2026-03-17 11:01", status=1)
    success, failure = (request.json for request in hook.requests)
    assert success.pop("timestamp").startswith("2026-03-17T11:0")
    assert success == {"event": "job_succeeded", "job_name": "daily_backup"}
    assert failure.pop("timestamp").endswith("+00:00")
    assert "private-error" in failure.pop("error")
    assert failure == {"event": "job_failed", "job_id": "sync", "job_name": "flaky"}
    assert hook.requests[0].headers["Authorization"] == "Bearer open-sesame"


def test_silence_lasts_its_minutes_or_until_a_success(home, hook):
    declare(home, FLAKY, top=f"webhook: {{url: '{hook.url}', failure_alert_silence_minutes: 10}}")

    def events_after(minute):
        home.tick(f"2026-03-17 11:{minute:02}", status=None)
        return len(hook.requests)

    assert [events_after(0), events_after(5), events_after(12)] == [1, 1, 2]
    mended = home.write("mended")
    assert events_after(13) == 2
    mended.unlink()
    assert events_after(14) == 3


@pytest.mark.parametrize("status", [200, 403])
def test_an_empty_database_path_stores_no_details_yet_they_are_told(home, hook, status):
    with http_server() as owner:
        home.configure(alerts={"to": f"webhook:{owner.url}"})
        hook.reply = (status, "")
        child = "{id: child, command: 'true', after: backup}"
        top = f"database_path: ''\nwebhook: {{url: '{hook.url}'}}"
        declare(home, FLAKY, BACKUP, child, top=top)
        home.tick("2026-03-17 11:00", status=1)
        alert = owner.requests[0].json["body"]
    assert "ValueError: private-error" in alert
    assert "private-output" in alert
    assert "private-error" in hook.requests[0].json["error"]
    for path in filter(lambda path: path.is_file(), (home.path / "var").rglob("*")):
        assert b"private-" not in path.read_bytes(), path
    assert sorted(home.sql("SELECT job_id, outcome, error_type FROM job_executions")) == [
        ("backup", "success", None),
        ("child", "success", None),
        ("sync", "failed_final", "ValueError"),
    ]


def test_check_loads_the_module_runs_nothing_and_names_our_settings(home):
    top = "database_path: scheduler.sqlite\nmetrics_port: 9100"
    declare(home, FLAKY, "{id: typo, name: flakey, interval: {hours: 1}}", top=top)
    said = " ".join(home.run("check", status=1).stdout.split())
    assert "'flakey' is not registered" in said
    assert "keep_days" in said
    assert "serve --port" in said
    assert "private-error" not in said
