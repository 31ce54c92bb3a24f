"""Runs the benchmarks and prints a Markdown table. Exits 1 if a target is missed or a row fails."""

import argparse
import importlib
import os
import platform
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import CHECKOUT, Bench, Row


def hardware() -> str:
    if sys.platform == "darwin":
        names = [subprocess.getoutput("sysctl -n machdep.cpu.brand_string")]
    else:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return (
        f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}; load {os.getloadavg()[0]:.1f} at the start"
    )


def rows_of(name: str, quick: bool) -> Iterator[Row]:
    try:
        with tempfile.TemporaryDirectory(prefix="ocarina-bench-") as folder:
            module = importlib.import_module(f"benchmarks.rows.{name}")
            yield from module.rows(Bench(Path(folder), quick))
    except Exception:
        traceback.print_exc()
        yield Row(name, "failed", met=False)


def print_cells(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def main() -> int:
    known = sorted(path.stem for path in (CHECKOUT / "benchmarks/rows").glob("[!_]*.py"))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--quick", action="store_true", help="fewer repetitions")
    arguments = parser.parse_intermixed_args()
    for name in arguments.names:
        if name not in known:
            parser.error(f"there is no benchmark {name!r}. Choose from {', '.join(known)}.")

    print(f"{hardware()}. Median times and peak memory{' (quick)' * arguments.quick}.\n")
    print_cells("Work", "Measured", "Baseline", "Ratio", "Target", "Met")
    print_cells(*["---"] * 6)
    missed = False
    for name in arguments.names or known:
        for row in rows_of(name, arguments.quick):
            print_cells(*row[:-1], {True: "yes", False: "**no**", None: ""}[row.met])
            missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
