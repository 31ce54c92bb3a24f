"""Ticks that have an hour to decide, and find nothing due."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Job, Row, faster, figure, within
from benchmarks.homes import make_home, tick

# The obvious implementation: import every file, with warm bytecode, and call shouldRun.
_SIMPLE_RUNNER = """
import datetime, importlib.util, os, sys
from ocarina.runtime.core.now import BankDays, Now
now = Now(datetime.datetime.now().astimezone(), BankDays())
for entry in os.scandir(sys.argv[1]):
    if entry.name.endswith(".py"):
        spec = importlib.util.spec_from_file_location(entry.name[:-3], entry.path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        assert not module.shouldRun(now)
"""
_DAY_RULES = ("now.isDay('Friday')", "now.isClosestBankDay({day})", "now.day == {day}", "True")


def _chords(count: int, tops: tuple[str, ...] = ("",)) -> dict[str, str]:
    """Rules of several shapes, which a year in the past makes false only after they are read."""
    chance = random.Random(count)
    files = {}
    for number in range(count):
        day = chance.choice(_DAY_RULES).format(day=chance.randint(1, 31))
        rule = f"{day} and now.hour == {chance.randrange(24)} and now.year < 2000"
        files[f"chord{number}.py"] = (
            f"{chance.choice(tops)}\n\ndef shouldRun(now):\n    return {rule}\n\n"
            f"def main():\n    print({number})\n"
        )
    return files


def _cron_chords(count: int) -> dict[str, str]:
    chance = random.Random(count)
    return {
        f"chord{number}.py": f"chord = {{'schedule': '{chance.randrange(60)} "
        f"{chance.randrange(24)} 29 2 *'}}\n\ndef main():\n    print({number})\n"
        for number in range(count)
    }


def _simple_runner(home: Path) -> Job:
    return Job("simple runner", [sys.executable, "-c", _SIMPLE_RUNNER, home / "chords"])


def rows(bench: Bench) -> Iterator[Row]:
    tops = ("import requests", "import yaml", "import boto3")
    heavy = make_home(bench.folder / "heavy", _chords(100, tops))
    label = "Nothing due, 100 chords that import requests, yaml or boto3"
    yield bench.compare(tick(label, heavy), _simple_runner(heavy), faster(3))

    many = make_home(bench.folder / "many", _chords(10_000))
    label = "Nothing due, 10,000 small chords"
    yield bench.compare(tick(label, many), _simple_runner(many), faster(3))

    small = tick("Nothing due, 100 small chords", make_home(bench.folder / "small", _chords(100)))
    bare = Job("python -c pass", [sys.executable, "-c", "pass"])
    yield bench.compare(small, bare, within(7), repetitions=31)
    yield figure("Its peak memory", bench.measure(small)[0].peak_mib, "MiB", at_most=30)

    reporting = make_home(bench.folder / "reporting", _chords(100) | {".env": "TOKEN=0123456789"})
    (reporting / "config").mkdir()
    (reporting / "config" / "main.ini").write_text(
        "[email]\nserver = 127.0.0.1\nfrom = me@example.org\n[graphite]\nserver = 127.0.0.1\n"
    )
    with_channels = tick("The same, with mail, Graphite and a .env set up", reporting)
    yield bench.compare(with_channels, small._replace(label="without"), within(1.1), repetitions=31)

    cron = make_home(bench.folder / "cron", _cron_chords(1000))
    rules = make_home(bench.folder / "rules", _chords(1000))
    yield bench.compare(
        tick("Nothing due, 1,000 cron chords", cron),
        tick("1,000 shouldRun chords", rules),
        within(1.5),
    )
