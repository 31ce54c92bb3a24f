"""A home as years of use leave it: all kinds of chord, in all states, with a full history."""

import json
import random
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tests.support.crontab import give_crontab
from tests.support.home import Home

ROWS_A_CHORD = 1000
DAYS = 90
ORDINARY = "ordinary"
"""A chord that is the same in every home, for questions about one chord."""

_FOLDERS = ("", "backup/", "money/", "reports/weekly/", "övervakning/")
_ZONES = ("America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "Europe/London", "UTC")
_CALENDARS = ("US", "GB-ENG", "DE", "XFED")
_SCHEDULES = (
    "{minute} {hour} * * *",
    "{minute} {hour} * * mon-fri",
    "{minute} {hour} {day} * *",
    "{minute} * * * *",
    "*/15 {hour}-23 * * *",
    "0 {minute} {hour} ? * 6L",
    "every {day} hours",
    "every bank day at {hour}:{minute:02}",
    "last bank day of the month at {hour}:{minute:02}",
    "every other week at {hour}:{minute:02}",
)
_RULES = (
    "now.hour == {hour}",
    "now.isClosestBankDay({day}) and now.hour == {hour}",
    "now.isWorkingHours() and now.day != {day}",
    "now.isWeekly()",
    "now.month == 3 and now.day == {day} and now.hour == {hour}",
)
_RULE_TO_IMPORT = "now.hour == {hour} and os.path.isdir('.')"
# Each slot is a share of the history. Outcomes, durations and outputs come from a hash of the row.
_FILL = """
WITH RECURSIVE counted(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < :rows - 1),
drawn AS (
    SELECT n % :slots AS slot, (n * 2654435761 / 1024) % 1000 AS luck,
        :now - (:rows - n) * :days * 86400 / :rows AS due, 1 + n * :days / :rows AS day
    FROM counted
),
named AS (SELECT *, luck < failing AS failed FROM drawn CROSS JOIN slots ON slots.rowid = slot + 1)
INSERT INTO runs (chord, origin, outcome, due, first_due, wall, attempt, day, queued, not_before,
    started, finished, duration_ms, error_kind, error_message, output)
SELECT name, 'schedule', iif(failed, 'failed_final', 'success'), due, due, due, 1, day, due, 0,
    due, due + 1, 20 + luck * 7, iif(failed, 'exit', NULL), iif(failed, 'It exited with 3.', NULL),
    replace(hex(zeroblob(iif(luck = 500, 4000, luck % 5))), '00', 'One more line of it.' || x'0a')
FROM named
"""
_SUM_UP = f"""
INSERT OR REPLACE INTO standings (chord, last_success, failures, failures_in_a_row)
SELECT name, strftime('%s'), failing, 9 * (failing = 1000) FROM slots;
INSERT OR REPLACE INTO durations
SELECT DISTINCT name, value, 300, 300 * value / 2 FROM slots, json_each('[0.5, 1, 5]');
INSERT INTO messages (state, channel, destination, created, day, chord, run, series, summary)
SELECT 'sent', 'email', 'me@example.org', due, day, chord, id, id, 'A report' FROM runs
WHERE id % 50 = 0;
INSERT OR REPLACE INTO meta VALUES ('day', {DAYS + 1}), ('filled', (SELECT max(id) FROM runs));
"""


def varied_home(path: Path, count: int) -> Home:
    """`count` chords, and a thousand rows for each on average."""
    chance, home = random.Random(count), Home(path)
    home.configure(ocarina={"timezone": "Europe/Stockholm", "calendar": "SE"})
    give_crontab(home, ticks="* * * * *")
    home.chord(ORDINARY, "print('Done')", when=None, schedule="every day at 3am")
    home.write("broken.py", "def shouldRun(now:")
    names = [f"{chance.choice(_FOLDERS)}job{number}" for number in range(count - 2)]
    failing = set(chance.sample(names, count // 25))
    _write_chords(home, chance, names, failing)
    home.run("pause", *chance.sample(names, count // 20))
    home.tick(status=1)
    shares = [(ORDINARY, 20), *_shares(chance, names, failing)]
    with closing(sqlite3.connect(path / "var" / "ledger.sqlite")) as db, db:
        db.execute("DELETE FROM runs")
        db.execute("CREATE TEMP TABLE slots (name, failing)")
        db.executemany("INSERT INTO slots VALUES (?, ?)", shares)
        sizes = {"rows": count * ROWS_A_CHORD, "slots": len(shares), "days": DAYS}
        db.execute(_FILL, sizes | {"now": int(time.time()) - 2 * 3600})
        db.executescript(_SUM_UP)
    return home


def _write_chords(home: Home, chance: random.Random, names: list[str], failing: set[str]) -> None:
    kinds = ["rule"] * 7 + ["python"] * 5 + ["script"] * 3 + ["yaml"] * 3 + ["task", "imported"]
    jobs = []
    for number, name in enumerate(names):
        kind, status = kinds[number % len(kinds)], 3 * (name in failing)
        parts = {"minute": chance.randrange(60), "hour": chance.randrange(24)}
        parts["day"] = chance.randint(1, 28)
        options: dict[str, object] = {}
        if chance.random() < 0.3:
            options |= {"timezone": chance.choice(_ZONES), "calendar": chance.choice(_CALENDARS)}
        body, command = f"print('Done')\nsys.exit({status})", f"echo Done; exit {status}"
        if kind in ("rule", "imported"):
            rule = chance.choice(_RULES) if kind == "rule" else _RULE_TO_IMPORT
            home.chord(name, body, when=rule.format(**parts), **options)
            continue
        if chance.random() < 0.1:
            options["after"] = chance.choice(names[:number])
        else:
            options["schedule"] = chance.choice(_SCHEDULES).format(**parts)
        if kind == "python":
            home.chord(name, body, when=None, **options)
        elif kind == "script":
            home.write(f"{name}.sh", f"#!/bin/sh\n# chord: {json.dumps(options)}\n{command}\n")
        elif kind == "task":
            home.write(f"{name}/task.json", json.dumps(options | {"command": command}))
        else:
            job = options | {"id": name, "command": command, "retries": 0}
            jobs.append(f"  - {json.dumps(job, ensure_ascii=False)}\n")
    home.write("jobs.yaml", "jobs:\n" + "".join(jobs))


def _shares(
    chance: random.Random, names: list[str], failing: set[str]
) -> Iterator[tuple[str, int]]:
    """A name, once or more, and how many in a thousand of its runs failed."""
    for name in names:
        failures = 1000 if name in failing else chance.choice((0, 0, 0, 20))
        yield from [(name, failures)] * chance.choice((0, 0, 1, 1, 1, 1, 1, 3))
