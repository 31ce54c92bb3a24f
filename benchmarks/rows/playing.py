"""Ticks that play chords, and the first build of an environment."""

import os
import shutil
import sys
from collections.abc import Iterator

from uv import find_uv_bin

from benchmarks.harness import Bench, Job, Row, faster, within
from benchmarks.homes import make_home, tick

_DUE = "def shouldRun(now):\n    return True\n\n"
_MAIN = 'def main():\n    return 1\n\nif __name__ == "__main__":\n    main()\n'
_EACH = 'for file in "$0"/chords/*.py; do "$@" "$file" || exit; done'
# Without pip's own settings, Ocarina installs with uv.
_UV = {"PIP_CONFIG_FILE": os.devnull, "OCARINA_INSTALLER": "uv"}


def _needing(package: str, module: str) -> str:
    block = f'# /// script\n# dependencies = ["{package}"]\n# ///\n'
    return f"{block}import {module}\n\n{_DUE}{_MAIN}"


def rows(bench: Bench) -> Iterator[Row]:
    trivial = make_home(bench.folder / "trivial", {f"c{n:03}.py": _DUE + _MAIN for n in range(100)})
    independent = tick("100 trivial chords due, each isolated and recorded", trivial, runs=100)
    fresh = Job("a fresh interpreter for each", ["sh", "-c", _EACH, trivial, sys.executable])
    yield bench.compare(independent, fresh, faster(3))

    links = {f"c{n:03}.py": f"chord = {{'after': 'c{n - 1:03}'}}\n{_MAIN}" for n in range(1, 100)}
    chain = make_home(bench.folder / "chain", links | {"c000.py": _DUE + _MAIN})
    yield bench.compare(
        tick("A chain of 100 chords", chain, runs=100),
        independent._replace(label="100 independent ones"),
        within(1.5),
    )

    warm = make_home(bench.folder / "warm", {f"c{n}.py": _needing("six", "six") for n in range(20)})
    uv_run = ["sh", "-c", _EACH, warm, find_uv_bin(), "run", "-p", sys.executable, "--script"]
    yield bench.compare(
        tick("20 due chords with requirements, warm", warm, runs=20, variables=_UV),
        Job("uv run --script for each", uv_run),
        faster(2),
    )

    first = make_home(bench.folder / "first", {"c.py": _needing("requests", "os")})
    build = tick("A tick that builds an environment, packages cached", first, runs=1, variables=_UV)
    venv = bench.folder / "venv"
    by_pip = '"$0" -m virtualenv -q "$1" && "$1/bin/pip" install -q requests'
    yield bench.compare(
        build._replace(prepare=lambda: shutil.rmtree(first / "var")),
        Job(
            "virtualenv + pip install",
            ["sh", "-c", by_pip, sys.executable, venv],
            prepare=lambda: shutil.rmtree(venv, ignore_errors=True),
        ),
        faster(4),
        repetitions=7,
    )
