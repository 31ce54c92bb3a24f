#!/usr/bin/env python3
"""Starts Ocarina from a checkout, and sets up `.venv/` first if that is needed."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
from _launch import CHECKOUT, new_enough_python, python_and_error, stop

START = """\
import sys
from ocarina.cli import main
_, checkout, error = sys.argv[:3]
sys.argv[:3] = ["ocarina"]
sys.exit(main(checkout=checkout, setup_error=error or None))"""

# The packages of a Python that is gone are still good enough to send an alert with.
COMPLAIN = """\
import glob, sys
_, checkout, error = sys.argv[:3]
sys.path += [checkout, *glob.glob(glob.escape(checkout) + "/.venv/lib/*/site-packages")]
from ocarina.cli import main
sys.exit(main(sys.argv[3:], checkout, error, has_packages=False))"""

if sys.argv[1:2] == ["--add-extra"]:
    python, error = python_and_error("run", *(sys.argv[2:] or [""]))
    sys.exit(stop(error) if error else 0)

python, error = python_and_error("run")
start = [python, "-Ic", START] if python else [new_enough_python(), "-ISc", COMPLAIN]
os.execv(start[0], [*start, CHECKOUT, error, *sys.argv[1:]])
