"""A home with one chord of each sort that a fault could hurt. They keep their own log."""

import json
from typing import NamedTuple

from tests.support.home import instant
from tests.support.wheels import make_wheel, only_wheels_in

HOUR = 3600
FIRST_HOUR = int(instant("2026-03-17T01:00"))
SCHEDULED = ("asked", "packaged", "plain", "retried", "script")

_LOGGING = """
def note(event):
    with open("../played.log", "a") as log:
        log.write(f"{event} {name} {due} {core.run.attempt} {os.getppid()}\\n")
"""
_MAIN = """
global name, due
name, due = core.run.name, int(core.run.now.datetime.timestamp())
note("began")
{work}
core.state["runs"] = core.state.get("runs", 0) + 1
note("ended")
"""
_SENDS = """
core.report.sendMail("a@example.org", f"{name} {due}", "Body")
note("posted")
time.sleep(0.01)
"""
# Its child is left behind only if the script is cut short.
_SCRIPT = """\
#!/bin/sh
# chord: {"schedule": "0 * * * *"}
due=$(basename "$OCARINA_RUN" | sed 's/.*-//')
echo "began script row$due 1 $PPID" >> ../played.log
sleep 600 &
sleep 0.01
kill -KILL $!
echo "ended script row$due 1 $PPID" >> ../played.log
"""


class Line(NamedTuple):
    event: str
    chord: str
    due: int
    attempt: int
    parent: int


def fill(home, mail):
    """Each of SCHEDULED is due every hour, and `follower` comes after `plain`."""
    wheels = home.path / "wheels"
    make_wheel(wheels, "reed")
    # Warm parents are given few variables, but those of the locale are among them.
    home.variables |= only_wheels_in(wheels) | {"LC_TRIAL": str(home.path)}
    home.configure(email=mail.settings)

    def chord(name, work="", top="", **options):
        home.chord(name, _MAIN.format(work=work), top=_LOGGING + top, **options)

    chord("asked", when="os.path.isdir('.')")
    chord("follower", when=None, after="plain")
    chord("packaged", top="requirements = ['reed']\nimport reed")
    chord("plain", _SENDS)
    chord("retried", _SENDS + "assert core.run.attempt > 1", retries=2, retryDelay=0)
    home.write("script.sh", _SCRIPT)


def played(home):
    """The log. A script is not told its due time, so it names its row."""
    path = home.path / "played.log"
    dues = {f"row{row}": due for row, due in home.sql("SELECT id, due FROM runs")}
    lines = map(str.split, path.read_text().splitlines() if path.exists() else ())
    return [
        Line(event, chord, int(dues.get(due, due)), int(attempt), int(parent))
        for event, chord, due, attempt, parent in lines
    ]


def runs_in_state(home, chord):
    files = (home.path / "var/state").glob(f"{chord}-*.json")
    return sum(json.loads(file.read_text())["runs"] for file in files)
