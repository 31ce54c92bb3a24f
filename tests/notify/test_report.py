import os
import subprocess
import sys

import pytest

from ocarina import notify, runtime
from ocarina.runtime.core import report

CALLS = {
    "[alerts]": lambda: report.send("Disk", "full"),
    "[pushover] token and user": lambda: report.sendNotification("Disk", "full", "Alarm"),
    "[email] server and from": lambda: report.sendMail("a@example.org", "Disk", "<b>full</b>"),
    "[graphite] server": lambda: report.sendToGraphite("disk.full", 1),
    "[aws] queue": lambda: report.sendToSQS({"disk": "full"}),
    "[aws] stream": lambda: report.sendToKinesis("full"),
}


@pytest.mark.parametrize("setting", CALLS)
def test_a_channel_that_is_not_set_up_raises_at_once_and_names_the_setting(start, setting):
    run = start()
    with pytest.raises(RuntimeError) as raised:
        CALLS[setting]()
    assert setting in str(raised.value)
    assert run.messages() == []


def test_a_rehearsal_needs_no_settings_and_can_show_every_message(start):
    run = start(rehearsal=True)
    for call in CALLS.values():
        call()
    assert list(map(notify.describe, run.messages())) == [
        "owner: Disk\nfull",
        "pushover: Disk: Alarm\nfull",
        "email a@example.org: Disk\nfull",
        "graphite: disk.full 1.0",
        'sqs default: {"disk": "full"}',
        "kinesis default: full",
    ]


@pytest.mark.parametrize("setting", CALLS)
def test_the_same_call_makes_the_same_payload(start, setting):
    run = start(rehearsal=True)
    CALLS[setting]()
    CALLS[setting]()
    first, second = run.messages()
    assert first[:3] == second[:3]


def test_a_chord_is_told_no_credentials(start):
    run = start(
        pushover={"token": "secret", "user": "secret"},
        email={"server": "localhost", "username": "a@example.org", "password": "secret"},
        alerts={"to": "tgram:/secret"},
    )
    assert "secret" not in (run.folder / "request.json").read_text()


def test_threads_and_children_report_with_only_the_standard_library(start):
    run = start(graphite={"server": "127.0.0.1"})
    chord = """
import os, threading, core.report
child = os.fork()
def work():
    for n in range(100):
        core.report.sendToGraphite("a.b", n)
threads = [threading.Thread(target=work) for _ in range(3)]
for step in ("start", "join"):
    for thread in threads:
        getattr(thread, step)()
if child:
    os.wait()
"""
    variables = {**os.environ, "PYTHONPATH": runtime.__path__[0]}
    subprocess.run([sys.executable, "-S", "-c", chord], env=variables, check=True)
    assert sorted(each.payload["value"] for each in run.messages()) == sorted([*range(100)] * 6)


def test_telling_a_chord_about_the_channels_imports_no_library():
    script = """
import sys
from ocarina import notify
from ocarina.model.settings import Settings
notify.channel_facts(Settings("."))
print(*{"requests", "boto3", "apprise", "smtplib", "ssl", "subprocess"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
