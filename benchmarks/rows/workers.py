"""Chords on a worker: the speed-up with more slots, and a run's cost beside a bare Celery task."""

import itertools
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import psutil

from benchmarks.harness import CHECKOUT, Bench, Job, Row, figure, process_variables, within
from tests.support.home import wait_for
from tests.support.redis import RedisServer

_SLEEP = 0.5
_OCARINA = (sys.executable, "-m", "ocarina", "--home")
_BARE = """
import sys
from celery import Celery
app = Celery("bare", broker={url!r}, backend={url!r})

@app.task(name="nothing")
def nothing():
    return 1

if sys.argv[1] == "work":
    app.worker_main(["--quiet", "worker", "--concurrency=1", "--without-mingle"])
else:
    for result in [nothing.delay() for _ in range(int(sys.argv[1]))]:
        assert result.get(timeout=60) == 1
"""
_numbers = itertools.count()


def rows(bench: Bench) -> Iterator[Row]:
    redis = RedisServer(bench.folder).start()
    try:
        yield from _costs(bench, redis)
        for slots in (1, 2, 4, 8):
            count = 16 * slots if bench.quick else 200
            tick = _tick(bench, redis, count, f"import time; time.sleep({_SLEEP})")
            with _worker(bench, redis, slots):
                (sample,) = bench.measure(tick, repetitions=1, warm_up=False)
            yield figure(
                f"{count} half-second chords on {slots} worker slots, of the ideal speed-up",
                100 * count * _SLEEP / slots / sample.seconds,
                "%",
                at_least=85,
                baseline=f"{sample.seconds:.1f} s against {count * _SLEEP / slots:g} s",
            )
    finally:
        redis.stop()


def _costs(bench: Bench, redis: RedisServer) -> Iterator[Row]:
    script = bench.folder / "bare.py"
    script.write_text(_BARE.format(url=redis.url))
    with _running((sys.executable, script, "work")), _worker(bench, redis, 1) as worker:
        for count in (1, 200):
            tick = _tick(bench, redis, count, "return 1")
            bare = Job("as many bare Celery tasks", [sys.executable, script, str(count)])
            yield bench.compare(tick, bare, within(3), repetitions=5)

        watched = {
            "the worker": psutil.Process(worker.pid),
            "Redis": psutil.Process(redis.process.pid),
            "the home": psutil.Process(),
        }
        before = {name: _cpu(process, name == "the worker") for name, process in watched.items()}
        bench.measure(tick, repetitions=3, warm_up=False)
        for name, process in watched.items():
            spent = _cpu(process, name == "the worker") - before[name]
            yield figure(f"CPU time of {name} for one run among 200", spent / 600 * 1000, "ms")


def _cpu(process: psutil.Process, with_live_children: bool) -> float:
    family = [process, *(process.children() if with_live_children else ())]
    return sum(sum(member.cpu_times()[:4]) for member in family)


def _home(bench: Bench, redis: RedisServer) -> Path:
    home = bench.folder / f"home{next(_numbers)}"
    (home / "config").mkdir(parents=True)
    (home / "chords").mkdir()
    (home / "config" / "main.ini").write_text(
        f"[workers]\nbroker = {redis.url}\nsecret = only-for-this-benchmark\nwait = 10m\n"
    )
    return home


def _tick(bench: Bench, redis: RedisServer, count: int, body: str) -> Job:
    home = _home(bench, redis)
    for number in range(count):
        (home / "chords" / f"job{number}.py").write_text(
            f"chord = {{'worker': 'bench', 'schedule': '@hourly'}}\ndef main():\n    {body}\n"
        )
    return Job(
        f"Trivial runs on a worker, {count} in a tick",
        [*_OCARINA, home],
        prepare=partial(_forget_runs, home),
        verify=lambda _: _verify(home, count),
    )


def _forget_runs(home: Path) -> None:
    if (path := home / "var" / "ledger.sqlite").exists():
        with closing(sqlite3.connect(path)) as db:
            db.executescript("DELETE FROM runs; DELETE FROM marks")


def _verify(home: Path, count: int) -> None:
    query = "SELECT count(*) FROM runs WHERE outcome = 'success' AND worker IS NOT NULL"
    with closing(sqlite3.connect(home / "var" / "ledger.sqlite")) as db:
        assert db.execute(query).fetchone() == (count,)


@contextmanager
def _worker(bench: Bench, redis: RedisServer, slots: int) -> Iterator[subprocess.Popen[bytes]]:
    command = (*_OCARINA, _home(bench, redis), "worker", "--queue", "bench", "--slots", str(slots))
    before = redis.client.hlen("ocarina:workers")
    with _running(command) as process:
        wait_for(lambda: redis.client.hlen("ocarina:workers") > before)
        yield process


@contextmanager
def _running(command: Sequence[str | Path]) -> Iterator[subprocess.Popen[bytes]]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=process_variables(), cwd=CHECKOUT, **quiet) as process:
        try:
            yield process
        finally:
            process.terminate()
