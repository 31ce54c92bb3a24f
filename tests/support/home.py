"""A temporary home, driven through the real command line in real processes."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import psutil

from tests.support.crontab import give_crontab
from tests.support.http import eventually

CHECKOUT = Path(__file__).parents[2]

# faketime breaks Python's sleep, so the clock is moved inside the interpreter. It keeps running.
START = """
import sys, time
from ocarina.cli import main
if at := sys.argv.pop(1):
    real, shift = time.time, float(at) - time.time()
    time.time = lambda: real() + shift
sys.exit(main())
"""

ALWAYS = "def shouldRun(now):\n    return True\n"


def instant(text):
    """Unix seconds of an ISO time, which is UTC unless it has an offset."""
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


wait_for = eventually


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Home:
    def __init__(self, path):
        self.path = Path(path)
        self.chords = self.path / "chords"
        self.chords.mkdir(parents=True)
        (self.path / "tmp").mkdir()
        # As bare as cron's.
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.path),
            "TMPDIR": str(self.path / "tmp"),
            "TZ": "UTC",
            "OCARINA_HOME": str(self.path),
            "PIP_CONFIG_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.processes = []
        give_crontab(self, ticks=None)  # So that no test reads the real one.

    def write(self, name, *parts):
        """A file in the chords folder, from parts that are each dedented."""
        path = self.chords / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(map(textwrap.dedent, parts)), encoding="utf-8")
        return path

    def chord(self, name, body="pass", *, when="True", top="", **options):
        """A Python chord. `when` is what shouldRun returns; with None there is no shouldRun."""
        lines = ["import os, sys, time", "import core", textwrap.dedent(top)]
        if options or when is None:
            lines.append(f"chord = {options!r}")
        if when is not None:
            lines.append(f"def shouldRun(now):\n    return {when}")
        lines.append("def main():\n" + textwrap.indent(textwrap.dedent(body), "    "))
        return self.write(f"{name}.py", "\n".join(lines) + "\n")

    def configure(self, **sections):
        """Writes config/main.ini from a dict for each section."""
        (self.path / "config").mkdir(exist_ok=True)
        text = "".join(
            f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
            for name, keys in sections.items()
        )
        (self.path / "config" / "main.ini").write_text(text, encoding="utf-8")

    def start(self, *arguments, at=None, variables=None, prelude="", **options):
        """Starts Ocarina, with its clock at `at` (ISO text or Unix seconds) if that is given.

        `prelude` is Python that runs first, to shorten a wait or to plant a fault.
        """
        clock = "" if at is None else str(instant(at) if isinstance(at, str) else at)
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        process = subprocess.Popen(
            [sys.executable, "-c", prelude + START, clock, *map(str, arguments)],
            env=self.variables | (variables or {}),
            **{"cwd": CHECKOUT, "encoding": "utf-8", "errors": "replace", **streams, **options},
        )
        self.processes.append(process)
        return process

    def run(self, *arguments, status=0, **options):
        """Runs Ocarina to its end, and checks its exit status unless `status` is None."""
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(timeout=180)
        assert status in (None, process.returncode), f"{process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def tick(self, at=None, *arguments, **options):
        return self.run(*arguments, at=at, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def history(self, *chord):
        """Rows as `history --json` gives them, but oldest first."""
        return self.json("history", *chord, "--limit", 100_000)[::-1]

    def outcomes(self, chord):
        return [row[0] for row in self.sql("SELECT outcome FROM runs WHERE chord = ?", chord)]

    def sql(self, query, *parameters):
        """Rows straight from the ledger; none if it is not there yet."""
        path = self.path / "var" / "ledger.sqlite"
        if not path.exists():
            return []
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                return []
            return db.execute(query, parameters).fetchall()

    def read(self, name):
        """What chords have written to a file in their folder; empty if nothing."""
        path = self.chords / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                process.send_signal(signal.SIGKILL)
                process.wait()
            for stream in (process.stdout, process.stderr):
                if stream:
                    stream.close()
