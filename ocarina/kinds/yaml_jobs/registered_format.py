"""The keys of a file with `jobs:`, which is py-scheduler's format."""

from typing import Any

from ocarina.kinds import Source
from ocarina.kinds.yaml_jobs.fields import Fields
from ocarina.model import options, values
from ocarina.model.chord import Chord
from ocarina.model.options import Events, FromVariable
from ocarina.runtime.core._wording import show
from ocarina.timing.durations import LONGEST
from ocarina.timing.parse import every
from ocarina.timing.schedule import HOUR, MINUTE, Schedule

KIND = "yaml_jobs.registered"
LIST = "jobs"

_DONE_ELSEWHERE = {
    "database_path": "History is in var/ledger.sqlite, with the view job_executions. "
    "--home moves it, and [ocarina] keep_days sets how long it is kept.",
    "metrics_enabled": "`ocarina serve` has /metrics (see [server] public_metrics), "
    "and [metrics] textfile writes them to a file.",
    "metrics_host": "Use `ocarina serve --host`.",
    "metrics_port": "Use `ocarina serve --port`.",
}
FILE_KEYS = ("jobs_register_module", "webhook", *_DONE_ELSEWHERE)
JOB_KEYS = ("id", "name", "command", "interval", "retry", "notify_on_success", *options.READERS)
_UNITS = {"seconds": 1, "minutes": MINUTE, "hours": HOUR}
_WAITS = {"wait_multiplier_seconds": 1, "wait_min_seconds": 1, "wait_max_seconds": 60}
_ATTEMPTS = 3
_LONGEST_WEBHOOK_TIMEOUT = 300


def read_shared(source: Source, file: Fields, chord: Chord) -> Chord:
    declared = {**chord.declared, **_webhook(file)}
    stores_details = file.read("database_path", _optional_text) != ""
    if not stores_details:
        declared["stores_details"] = False
    remarks = tuple(
        f"{source.path}: {key} has no effect here. {instead}"
        for key, instead in _DONE_ELSEWHERE.items()
        if file.get(key) and (stores_details or key != "database_path")
    )
    spec = {
        **chord.spec,
        "module": file.read("jobs_register_module", _module_name),
        "remarks": chord.spec["remarks"] + remarks,
    }
    return chord._replace(declared=declared, spec=spec)


def read_job(source: Source, job: Fields, chord: Chord) -> Chord:
    job.allow(*JOB_KEYS)
    declared = {**chord.declared, **_retry(job)}
    if schedule := _interval(job):
        declared["schedule"] = schedule
    if job.read("notify_on_success", values.boolean) and "events" in declared:
        declared["events"] = declared["events"]._replace(on_success=True)
    argv, name = job.word("command", _argv), job.word("name", values.text)
    if not (argv or name):
        raise job.mistake("name", "add the name of a registered function, or a `command`.")
    return chord._replace(declared=declared, spec={**chord.spec, "argv": argv}, job_name=name)


def _interval(job: Fields) -> Schedule | None:
    if not (node := job.get("interval")):
        return None
    job.refuse_both("interval", "schedule")
    interval = Fields(node, "interval")
    interval.allow(*_UNITS)
    count = values.whole_number(0, LONGEST)
    seconds = sum(size * (interval.read(unit, count) or 0) for unit, size in _UNITS.items())
    return job.read("interval", lambda _: every(seconds))


def _retry(job: Fields) -> dict[str, Any]:
    job.refuse_both("retry", "retries")
    job.refuse_both("retry", "retryDelay")
    attempts, waits = _ATTEMPTS, dict[str, float](_WAITS)
    if node := job.get("retry"):
        retry = Fields(node, "retry")
        retry.allow("attempts", *_WAITS)
        attempts = retry.read("attempts", values.whole_number(1, 1000)) or attempts
        for key in waits:
            if (seconds := retry.read(key, values.duration)) is not None:
                waits[key] = seconds
    first, least, most = waits.values()
    if most < least:
        raise job.mistake("retry", f"wait_max_seconds ({most:g}) is below the minimum ({least:g}).")
    delays = {"retry_delay": first, "retry_delay_limits": (least, most)}
    return {"retries": attempts - 1, **({} if "retryDelay" in job else delays)}


def _webhook(file: Fields) -> dict[str, Any]:
    if not (node := file.get("webhook")):
        return {}
    webhook = Fields(node, "webhook")
    silence = "failure_alert_silence_minutes"
    webhook.allow(
        "url", "url_env", "bearer_token_env", "timeout_seconds", "allow_loopback_http", silence
    )
    webhook.read("allow_loopback_http", values.boolean)
    url = webhook.read("url", lambda value: _optional_text(value) and values.http_url(value))
    variable = webhook.read("url_env", _optional_text)
    if url and variable:
        webhook.refuse_both("url", "url_env")
    events = Events(
        token_variable=webhook.read("bearer_token_env", _optional_text) or None,
        timeout=webhook.read("timeout_seconds", _timeout) or Events().timeout,
        silence=MINUTE * (webhook.read(silence, _minutes) or 0),
    )
    if not (url or variable):
        return {}
    return {"events": events, "events_url": url or FromVariable("webhook", variable or "")}


def _timeout(value: Any) -> float:
    if not 0 < (seconds := values.duration(value)) <= _LONGEST_WEBHOOK_TIMEOUT:
        raise ValueError(f"it must be above 0 and at most {_LONGEST_WEBHOOK_TIMEOUT} seconds.")
    return seconds


def _minutes(value: Any) -> float:
    if not values.text(value).replace(".", "", 1).isdecimal():
        raise ValueError(f"expected a number of minutes, not {show(value)}.")
    return float(value)


def _optional_text(value: Any) -> str:
    return "" if isinstance(value, str) and not value.strip() else values.text(value)


def _module_name(value: Any) -> str:
    name = _optional_text(value)
    if name and (name.endswith(".py") or not all(map(str.isidentifier, name.split(".")))):
        raise ValueError(f"{show(name)} is no module's name. Write it as in `import company.jobs`.")
    return name


def _argv(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list):
        return ("/bin/sh", "-c", values.text(value))
    if not value or not all(isinstance(word, str) and "\0" not in word for word in value):
        raise ValueError("it must be text for the shell, or a list of a program and its arguments.")
    return tuple(value)
