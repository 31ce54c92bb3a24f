"""The overview at scale, a burst of triggers, and growth over many runs."""

import sqlite3
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.harness import Bench, Row, figure
from benchmarks.homes import make_home
from benchmarks.rows.watching import FILL
from benchmarks.serving import Client, serving, wait_until

_CLIENTS = 20
_BURST = 1000
_ROWS_EACH = 1000
_JOB = """
import core
chord = {}
def main():
    print(core.run.input, file=open("../inputs", "a"))
"""


def rows(bench: Bench) -> Iterator[Row]:
    few, many = (_overview_ms(bench.folder / f"home{count}", count) for count in (10, 1000))
    row = figure("overview, 1,000 chords and a million rows", many, "ms")
    ratio = f"{many / few:.2f}x the time"
    yield Row(*row[:2], f"ten chords: {few:.1f} ms", ratio, "within 10x", many <= 10 * few)

    home = make_home(bench.folder / "triggered", {"job.py": _JOB})
    bursts = 3 if bench.quick else 20
    with serving(home) as (pid, port):
        process, seconds, sizes = psutil.Process(pid), [], []
        for _ in range(1 + bursts):
            seconds.append(_burst(home, port))
            sizes.append((process.memory_info().rss / 2**20, process.num_fds()))
    name = f"{_BURST:,} triggers from {_CLIENTS} clients, each run exactly once"
    yield figure(name, statistics.median(seconds), "s")
    (memory_before, files_before), (memory, files) = sizes[0], sizes[-1]
    name = f"growth over {bursts * _BURST:,} runs"
    beside = f"from {memory_before:.0f} MiB"
    yield figure(f"{name}, memory", memory - memory_before, "MiB", at_most=5, baseline=beside)
    beside = f"from {files_before}"
    yield figure(f"{name}, open files", files - files_before, "files", at_most=4, baseline=beside)


def _overview_ms(home: Path, chords: int) -> float:
    source = "chord = {{'schedule': '{} {} * * *'}}\ndef main():\n    pass\n"
    make_home(home, {f"c{n:03}.py": source.format(n % 60, n // 60) for n in range(chords)})
    with serving(home, "--no-tick") as (_, port):
        with closing(sqlite3.connect(home / "var" / "ledger.sqlite")) as db, db:
            db.execute(
                FILL, {"rows": chords * _ROWS_EACH, "chords": chords, "now": int(time.time())}
            )
        client, seconds = Client(port), []
        for _ in range(41):
            start = time.perf_counter()
            page = client.ask("/")
            seconds.append(time.perf_counter() - start)
            assert page.count(b'class="badge ok"') == min(chords, 50)
    return 1000 * statistics.median(seconds)


def _burst(home: Path, port: int) -> float:
    """Seconds from the first request until the last run has ended."""

    def send(first: int) -> None:
        client = Client(port)
        for number in range(first, _BURST, _CLIENTS):
            client.ask("/api/chords/job/run", {"input": number})

    def have_ended() -> bool:
        query = "SELECT 1 FROM runs WHERE outcome = '{}'"
        return not any(db.execute(query.format(its)).fetchall() for its in ("waiting", "running"))

    (home / "inputs").write_text("")
    start = time.perf_counter()
    with ThreadPoolExecutor(_CLIENTS) as pool:
        list(pool.map(send, range(_CLIENTS)))
    with closing(sqlite3.connect(home / "var" / "ledger.sqlite")) as db:
        wait_until(have_ended)
    seconds = time.perf_counter() - start
    assert sorted(map(int, (home / "inputs").read_text().split())) == list(range(_BURST))
    return seconds
