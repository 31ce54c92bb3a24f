"""Homes to measure, and the ticks that run in them."""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from benchmarks.harness import CHECKOUT, Job, run_once
from ocarina.environments import own_interpreter

# What `ocarina install` puts in the crontab, so the launcher's own start is measured too.
OCARINA = [own_interpreter().base, "-IS", CHECKOUT / "bin" / "ocarina.py"]
_SETTLING = 2.1
"""Seconds before discovery caches a file that has just been written."""


def make_home(home: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        path = home / "chords" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    time.sleep(_SETTLING)
    return home


def tick(label: str, home: Path, *, runs: int = 0, variables: Mapping[str, str] = {}) -> Job:
    """A tick an hour after the last, which is to end with that many successful runs."""

    def an_hour_ago() -> None:
        _sql(home, "UPDATE marks SET at = at - 3600, wall = wall - 3600; DELETE FROM runs")

    def verify(output: str) -> None:
        with closing(sqlite3.connect(home / "var" / "ledger.sqlite")) as db:
            outcomes = [outcome for (outcome,) in db.execute("SELECT outcome FROM runs")]
        if outcomes != ["success"] * runs:
            raise RuntimeError(f"Expected {runs} successes, not {outcomes[:20]}: {output}")

    job = Job(label, [*OCARINA, "--home", home], variables)
    run_once(job)
    return job._replace(prepare=an_hour_ago, verify=verify)


def _sql(home: Path, script: str) -> None:
    with closing(sqlite3.connect(home / "var" / "ledger.sqlite")) as db:
        db.executescript(script)
