"""`status` over a full history, and a year's forecast, beside the interpreter's start-up."""

import json
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.harness import Bench, Job, Row, run_once, within

_CHORDS = 100
_ROWS_EACH = 10_000
_BARE = Job("python -c pass", [sys.executable, "-c", "pass"])
_YEAR = ("--from", "2027-01-01", "--until", "2028-01-01", "--json")
# No two chords get the same rule, so none is answered from another's work.
_RULES = (
    "now.hour == {hour} and now.day != {day}",
    "now.isClosestBankDay({day}) and now.hour == {hour}",
    "now.isDay('mon') and now.hour == {hour} and now.day != {day}",
    "now.isWorkingHours() and now.yday != {number}",
    "now.yday != {number}",
)
FILL = """
WITH RECURSIVE counted(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < :rows - 1),
timed AS (SELECT n, :now - (:rows - n) / :chords * 3600 AS due FROM counted)
INSERT INTO runs (chord, origin, outcome, due, first_due, wall, attempt, day, queued, not_before,
    started, finished, duration_ms, output)
SELECT printf('c%03d', n % :chords), 'schedule', 'success', due, due, due, 1, 0, due, 0,
    due, due + 1, 100 + n % 900, 'All done.'
FROM timed
"""


def rows(bench: Bench) -> Iterator[Row]:
    home = _home(bench.folder)
    ocarina = [sys.executable, "-m", "ocarina", "--home", home]
    run_once(Job("make the ledger", [*ocarina, "status"]))
    with closing(sqlite3.connect(home / "var" / "ledger.sqlite")) as db, db:
        db.execute(FILL, {"rows": _CHORDS * _ROWS_EACH, "chords": _CHORDS, "now": int(time.time())})
    status = Job("status, 100 chords and a million rows", [*ocarina, "status"], verify=_all_are_ok)
    yield bench.compare(status, _BARE, within(15))
    year = Job("a year's forecast, 100 chords", [*ocarina, "next", *_YEAR], verify=_all_are_due)
    yield bench.compare(year, _BARE, within(100), repetitions=5)


def _home(home: Path) -> Path:
    (home / "config").mkdir()
    (home / "config" / "main.ini").write_text(
        "[ocarina]\ntimezone = Europe/Stockholm\ncalendar = SE\n"
    )
    (home / "chords").mkdir()
    for number in range(_CHORDS):
        rule = _RULES[number % len(_RULES)].format(
            number=number, hour=number % 24, day=number % 28 + 1
        )
        (home / "chords" / f"c{number:03}.py").write_text(
            f"def shouldRun(now):\n    return {rule}\n\ndef main():\n    pass\n"
        )
    return home


def _all_are_ok(output: str) -> None:
    assert output.count(" ok ") == output.count("+" * 10) == _CHORDS, output


def _all_are_due(output: str) -> None:
    runs = json.loads(output)
    assert len({run["chord"] for run in runs}) == _CHORDS and len(runs) > 200_000
