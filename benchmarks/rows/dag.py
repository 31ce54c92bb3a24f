"""A Dag of 1,000 trivial steps beside a bare process pool that does the same calls."""

import sys
from collections.abc import Iterator

from benchmarks.harness import Bench, Job, Row, within

_DAG = """
from ocarina.dag import Dag, Operator, run_dag
with Dag(id="bench") as dag:
    steps = [Operator(abs, args=[-number]) for number in range(1000)]
{arrows}
assert list(run_dag(dag, num_of_processes=4).values()) == list(range(1000))
"""
_POOL = """
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
with ProcessPoolExecutor(4, get_context("fork")) as pool:
    assert {results} == list(range(1000))
"""
_SHAPES = {
    "independent": ("", "list(pool.map(abs, range(0, -1000, -1)))"),
    "chained": (
        "for earlier, later in zip(steps, steps[1:]): earlier >> later",
        "[pool.submit(abs, -number).result() for number in range(1000)]",
    ),
}


def rows(bench: Bench) -> Iterator[Row]:
    for shape, (arrows, results) in _SHAPES.items():
        yield bench.compare(
            Job(f"Dag of 1,000 {shape} steps", [sys.executable, "-c", _DAG.format(arrows=arrows)]),
            Job("bare process pool", [sys.executable, "-c", _POOL.format(results=results)]),
            within(2),
        )
