"""Whether reports and alerts can reach anybody."""

import time
from collections.abc import Iterator
from functools import cache

from ocarina import notify
from ocarina.engine.checks.findings import Finding, Level
from ocarina.engine.checks.survey import Survey
from ocarina.model.errors import OcarinaError

_CHANNEL_OF = {
    "core.report.send": "owner",
    "core.report.sendMail": "email",
    "core.report.sendNotification": "pushover",
    "core.report.sendToGraphite": "graphite",
    "core.report.sendToKinesis": "kinesis",
    "core.report.sendToSQS": "sqs",
}


def alert_channels(survey: Survey) -> Iterator[Finding]:
    health = survey.health
    if health.alert_problem:
        is_mistake = survey.settings.get("alerts", "to")
        level: Level = "error" if is_mistake else "warning"
        yield Finding(level, "alerts", health.alert_problem, file=survey.settings_file)
    for waiting in health._replace(tick_problem=None, alert_problem=None).warnings:
        yield Finding("warning", "undelivered", waiting)


def channels_in_use(survey: Survey) -> Iterator[Finding]:
    problem_of = cache(lambda name: notify.channel_problem(_CHANNEL_OF[name], survey.settings))
    for chord, file in survey.python_chords():
        told = set()
        for its in survey.with_libraries(file):
            for name, call in its.calls():
                if name in _CHANNEL_OF and name not in told and (problem := problem_of(name)):
                    told.add(name)
                    message = f"{name} will raise, because its channel is not set up. {problem}"
                    yield Finding("warning", "channel", message, chord.name, its.path, call.lineno)


def test_messages(survey: Survey) -> Iterator[Finding]:
    """Past the outbox, so that a test which fails is not tried again for days."""
    try:
        messages = notify.test_messages(survey.shell, time.time())
    except OcarinaError as error:
        yield Finding("error", "send", f"Nothing was sent. {error}", file=survey.settings_file)
        return
    if not messages:
        text = "Nothing was sent, because no channel is set up. Fill in [pushover] or [email]."
        yield Finding("error", "send", text, file=survey.settings_file)
    for message in messages:
        label = notify.label(message.channel, message.destination)
        survey.on_progress(f"Sending a test by {label}")
        if failure := notify.deliver([message], survey.shell)[0]:
            text = f"The test by {label} failed. {failure}"
            yield Finding("error", "send", text, file=survey.settings_file)
        else:
            yield Finding("ok", "send", f"A test was sent by {label}.")
