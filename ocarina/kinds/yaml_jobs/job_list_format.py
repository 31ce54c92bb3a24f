"""The keys of a file with `jobList:`, which is AWSCronJobScheduler's format."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from yaml import Node

from ocarina.kinds import Source
from ocarina.kinds.yaml_jobs.fields import Fields, Mistake, as_json
from ocarina.model import options, values
from ocarina.model.chord import Chord
from ocarina.model.options import Parent
from ocarina.model.settings import Settings
from ocarina.runtime.core import _aws
from ocarina.timing.parse import parse_quartz

KIND = "yaml_jobs.job_list"
LIST = "jobList"
JOB_KEYS = (
    "name",
    "cronTrigger",
    "afterJobDone",
    "usedService",
    "messages",
    "queue",
    "stream",
    "actionFile",
    "lambdaActionFile",
)

_DESTINATIONS = {"sqs": "queue", "kinesis": "stream"}
_OFF = ("", "-1")


def read_shared(source: Source, file: Fields, chord: Chord) -> Chord:
    def threshold(name: str, reader: Callable[[str], float]) -> float | None:
        text = source.settings.own_variables.get(name, "").strip()
        try:
            return None if text in _OFF else reader(text)
        except ValueError as error:
            raise file.mistake(LIST, f"the variable {name}: {error}") from None

    declared = dict(chord.declared)
    tolerated = threshold("CONSECUTIVE_ERROR_POSTPONE_THRESHOLD", values.whole_number(0))
    if tolerated is not None:
        declared["postpone_after"] = tolerated + 1
    if (share := threshold("PERCENTAGE_ERROR_POSTPONE_THRESHOLD", values.percentage)) is not None:
        declared["postpone_above"] = share
    return chord._replace(declared=declared)


def read_job(source: Source, job: Fields, chord: Chord) -> Chord:
    job.allow("id", *JOB_KEYS, *options.READERS)
    job.refuse_both("cronTrigger", "schedule")
    job.refuse_both("afterJobDone", "after")
    declared = dict(chord.declared)
    if schedule := job.read("cronTrigger", lambda text: parse_quartz(text) if text else None):
        declared["schedule"] = schedule
    if parent := job.read("afterJobDone", lambda name: name and values.text(name)):
        declared["after"] = (Parent(parent, "done"),)
    service = job.read("usedService", values.one_of(*_DESTINATIONS, "custom"))
    if not service:
        raise job.mistake("usedService", "this job has none. Add SQS, Kinesis or Custom.")
    if service == "custom":
        spec = {"action": _action_file(source, job)}
    else:
        declared["fails_if_refused"] = True
        spec = _sending(source.settings, job, service)
    return chord._replace(declared=declared, spec={**chord.spec, "service": service, **spec})


def _action_file(source: Source, job: Fields) -> str:
    job.refuse_both("actionFile", "lambdaActionFile")
    written = job.read("actionFile", values.text) or job.read("lambdaActionFile", values.text)
    if not written:
        raise job.mistake("actionFile", "a Custom job needs one: a Python, Java or program file.")
    is_kept_copy = source.path.startswith(source.settings.var + os.sep)
    folder = source.settings.chords if is_kept_copy else os.path.dirname(source.path)
    return os.path.normpath(os.path.join(folder, os.path.expanduser(written)))


def _sending(settings: Settings, job: Fields, service: str) -> dict[str, Any]:
    key = _DESTINATIONS[service]
    for other in _DESTINATIONS.values():
        if other != key and job.get(other):
            raise job.mistake(other, f"this job's usedService takes a {key}. Rename the key.")
    check = partial(_aws.destination, key)
    destination = job.read(key, lambda name: check(values.text(name))) or settings.get("aws", key)
    if not destination:
        raise job.mistake(
            key,
            f"this job has nowhere to send to. Add `{key}: NAME` to it, "
            f"or set [aws] {key} in config/main.ini.",
        )
    messages = [_message(node, service) for node in job.items("messages")]
    return {"destination": destination, "messages": messages}


def _message(node: Node, service: str) -> tuple[str | None, Any]:
    pair = Fields(node, "a message")
    pair.allow("key", "value")
    key, value = pair.word("key", values.text), pair.word("value", lambda written: written)
    if value is None:
        raise pair.mistake("value", "this message has none. Add one.")
    if not isinstance(value, str):
        value = as_json(pair.get("value") or node)
    try:
        if service == "sqs":
            _aws.sqs_message(value, {"key": key} if key else {}, None)
        else:
            _aws.kinesis_record(value, key)
    except ValueError as error:
        raise Mistake(node, f"messages: {error}") from None
    return key, value
