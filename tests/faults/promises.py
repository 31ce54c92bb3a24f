"""What must hold after any fault and one more tick. Each function yields what does not."""

import fcntl
import json
import os
import re
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.faults.orchestra import FIRST_HOUR, HOUR, SCHEDULED, played, runs_in_state

_STRAYS_END_WITHIN = 15


def broken(home, mail, now, first=FIRST_HOUR):
    """For a home from `orchestra.fill`, whose chords have been due from `first` until `now`."""
    log = played(home)
    return [
        *_strays(home, log),
        *_damage(home),
        *_doubles(log),
        *_gaps(home, log, range(first, now + 1, HOUR)),
        *_false_records(home, log),
        *_lost_messages(home, log, mail),
        *_locks(home),
        *_leftovers(home),
    ]


def processes_of(home, parents=()):
    """A script's warm parent has no variables, so it is known by the id that the script gave."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_parent = process.pid in parents and "_ocarina.parent" in " ".join(process.cmdline())
            if is_parent or process.environ().get("LC_TRIAL") == str(home.path):
                found.append(process)
    return found


def _strays(home, log):
    end = time.monotonic() + _STRAYS_END_WITHIN
    parents = {line.parent for line in log[-20:]}
    while (strays := processes_of(home, parents)) and time.monotonic() < end:
        time.sleep(0.05)
    for process in strays:
        with suppress(psutil.Error):
            yield f"stray process: {' '.join(process.cmdline())[:100]}"
            process.kill()


def _damage(home):
    if (verdict := home.sql("PRAGMA integrity_check")) != [("ok",)]:
        yield f"damaged ledger: {verdict}"
    for path in (home.path / "var").glob("ledger.corrupt-*.sqlite"):
        yield f"damaged ledger: {path.name} was set aside"


def _doubles(log):
    starts = Counter(line[1:4] for line in log if line.event == "began")
    yield from (f"started twice: {run}" for run, count in starts.items() if count > 1)


def _gaps(home, log, hours):
    rows = home.sql(
        "SELECT chord, first_due, due FROM runs WHERE attempt = 1 AND origin != ?", "after"
    )
    spans = [row for row in rows if row[2] % HOUR == 0]  # Others are faults found in deciding.
    for chord in SCHEDULED:
        for hour in hours:
            count = sum(name == chord and first <= hour <= last for name, first, last in spans)
            if count != 1:
                yield f"due time with {count} rows: {chord} {hour}"
    for row in home.sql("SELECT chord, due, outcome FROM runs WHERE finished IS NULL"):
        yield f"unfinished row: {row}"
    followed = {due for (due,) in home.sql("SELECT due FROM runs WHERE chord = 'follower'")}
    cues = home.sql("SELECT max(due) FROM runs WHERE chord = 'plain' AND outcome = 'success'")
    yield from (f"not followed: {due}" for (due,) in cues if due and due not in followed)


def _false_records(home, log):
    events = {line[:4] for line in log}
    rows = home.sql("SELECT chord, due, attempt, outcome, started FROM runs")
    for chord, due, attempt, outcome, _ in rows:
        if outcome == "success" and ("ended", chord, due, attempt) not in events:
            yield f"success that never ran: {chord} {due}"
    started = {row[:3] for row in rows if row[4]}
    for event, *run in events:
        if event == "began" and tuple(run) not in started:
            yield f"run without a row: {run}"
    for chord in ("asked", "follower", "packaged", "plain", "retried"):
        successes = sum((row[0], row[3]) == (chord, "success") for row in rows)
        if (counted := runs_in_state(home, chord)) != successes:
            yield f"wrong state: {chord} counted {counted} of {successes} successes"


def _lost_messages(home, log, mail):
    arrived = b"\n".join(mail.raw for mail in mail.mails).decode()
    subjects = set(re.findall(r"^Subject: (.*?)\r?$", arrived, re.MULTILINE))
    for line in log:
        if line.event == "posted" and f"{line.chord} {line.due}" not in subjects:
            yield f"lost message: {line.chord} {line.due}"
    for row in home.sql("SELECT summary, state FROM messages WHERE state != 'sent'"):
        yield f"unsent message: {row}"
    alerts = [m.text() for m in mail.mails if m.recipients == [mail.settings["from"]]]
    for (chord,) in home.sql("SELECT DISTINCT chord FROM runs WHERE outcome = 'failed_final'"):
        if not any(f"Chord: {chord} " in alert for alert in alerts):
            yield f"failure without an alert: {chord}"


def _locks(home):
    var = home.path / "var"
    for path in (home.path, var, *var.glob("*.lock"), *var.glob("ledger.*"), *var.glob("envs/*")):
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if path.is_file():
                fcntl.flock(descriptor, fcntl.LOCK_UN)
                fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            yield f"lock held: {path.name}"
        finally:
            os.close(descriptor)


def _leftovers(home):
    var = home.path / "var"
    yield from (f"run folder left: {path.name}" for path in var.glob("runs/*"))
    named = {json.loads(path.read_text())["virtualenv"] for path in var.glob("envs/*.json")}
    for path in var.glob("envs/*"):
        if path.is_dir() and path.name not in named:
            yield f"half-built environment: {path.name}"
