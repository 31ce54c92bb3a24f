"""Measures work beside its baseline.

A module in `benchmarks/rows/` has a function `rows(bench)` that yields what `bench.compare`
and `figure` return.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent

# A child's peak memory starts at its parent's, so a bare interpreter starts and times each job.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
output_to_stderr = [(os.POSIX_SPAWN_DUP2, 2, 1)]
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=output_to_stderr)
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
_RSS_UNITS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Job(NamedTuple):
    """A whole process. `prepare` runs before each repetition and `verify` after, untimed."""

    label: str
    command: Sequence[str | Path]
    variables: Mapping[str, str] = {}
    cwd: Path = CHECKOUT
    prepare: Callable[[], object] | None = None
    verify: Callable[[str], object] | None = None
    """Gets the job's output, and raises if the work was not done."""
    status: int = 0


class Sample(NamedTuple):
    seconds: float
    peak_mib: float


class Target(NamedTuple):
    text: str
    highest_ratio: float


class Row(NamedTuple):
    name: str
    measured: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def within(times: float) -> Target:
    return Target(f"within {times:g}x", times)


def faster(times: float) -> Target:
    return Target(f"{times:g}x faster", 1 / times)


def figure(
    name: str,
    value: float,
    unit: str,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    baseline: str = "",
) -> Row:
    """A row for a plain figure, such as a percentile of latency."""
    row = Row(name, f"{value:,.{0 if abs(value) >= 100 else 2}f} {unit}", baseline)
    if at_most is not None:
        return row._replace(target=f"at most {at_most:g} {unit}", met=value <= at_most)
    if at_least is not None:
        return row._replace(target=f"at least {at_least:g} {unit}", met=value >= at_least)
    return row


def process_variables() -> dict[str, str]:
    """The environment for a measured process: it buffers and caches bytecode, as under cron."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
        and not name.startswith("OCARINA_")
    }


def run_once(job: Job) -> Sample:
    if job.prepare:
        job.prepare()
    command = [str(word) for word in job.command]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        report = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _STOPWATCH, *command],
            env={**process_variables(), **job.variables},
            cwd=job.cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
        ).stdout.split()
        log.seek(0)
        output = log.read()
    if not report or int(report[2]) != job.status:
        raise RuntimeError(
            f"{shlex.join(command)} did not exit with status {job.status}:\n{output[-4000:]}"
        )
    if job.verify:
        job.verify(output)
    return Sample(float(report[0]), int(report[1]) / _RSS_UNITS_PER_MIB)


class Bench(NamedTuple):
    folder: Path
    """Empty, and removed when the module's rows are done."""
    quick: bool = False

    def measure(self, *jobs: Job, repetitions: int = 11, warm_up: bool = True) -> list[Sample]:
        """Each job's median time and highest peak of memory. The jobs take turns."""
        for job in jobs if warm_up else ():
            run_once(job)
        count = min(repetitions, 3) if self.quick else repetitions
        rounds = [[run_once(job) for job in jobs] for _ in range(count)]
        return [
            Sample(statistics.median(s.seconds for s in samples), max(s.peak_mib for s in samples))
            for samples in zip(*rounds, strict=True)
        ]

    def compare(
        self,
        work: Job,
        baseline: Job,
        target: Target,
        *,
        repetitions: int = 11,
        warm_up: bool = True,
    ) -> Row:
        ours, theirs = self.measure(work, baseline, repetitions=repetitions, warm_up=warm_up)
        ratio = ours.seconds / theirs.seconds
        return Row(
            work.label,
            _show(ours),
            f"{baseline.label}: {_show(theirs)}",
            f"{1 / ratio:.2f}x faster" if ratio < 1 else f"{ratio:.2f}x the time",
            target.text,
            ratio <= target.highest_ratio,
        )


def _show(sample: Sample) -> str:
    time = f"{sample.seconds:.2f} s" if sample.seconds >= 1 else f"{sample.seconds * 1000:.1f} ms"
    return f"{time}, {sample.peak_mib:.0f} MiB"
