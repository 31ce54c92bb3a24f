"""Imported by a process that is to be killed, to choose the moment from inside.

A step is an SQL statement or a call that Python audits, such as opening a file, taking a lock or
sending a line of mail. Counting steps finds the same moments on a slow machine as on a fast one.
"""

import atexit
import os
import signal
import sqlite3
import sys
import threading

_EVENTS = ("open", "os.", "fcntl.", "socket.", "smtplib.", "sqlite3.", "subprocess.", "shutil.")
_ADDED_STEP = "ALTER TABLE marks ADD COLUMN note; UPDATE marks SET note = chord"


def die_after(cue, steps, seconds):
    """KILL comes that many steps after the first that starts with `cue`, and then `seconds`."""
    left = None

    def step(text):
        nonlocal left
        if left is None and text.startswith(cue):
            left = steps + 1
        if left is not None:
            left -= 1
            if left == 0 and seconds:
                threading.Timer(seconds, signal.raise_signal, [signal.SIGKILL]).start()
            elif left == 0:
                signal.raise_signal(signal.SIGKILL)

    _watch(step)


def count_steps():
    """Prints their number last."""
    steps = []
    _watch(steps.append)
    atexit.register(lambda: print(len(steps)))


def as_next_release():
    """Adds a step to the format, so that the ledger is migrated when it is opened."""
    from ocarina.ledger import opening

    opening.STEPS = (*opening.STEPS, _ADDED_STEP)


def _watch(step):
    def audit(event, arguments):
        if event.startswith(_EVENTS) and not _is_import(event, arguments):
            step(event)

    def connect(*arguments, **options):
        db = plain(*arguments, **options)
        db.set_trace_callback(step)
        return db

    plain, sqlite3.connect = sqlite3.connect, connect
    sys.addaudithook(audit)


def _is_import(event, arguments):
    if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
        return False
    return not str(arguments[0]).startswith(os.environ["OCARINA_HOME"])
