#!/usr/bin/env python3
"""Starts Ocarina from a checkout, and sets up `.venv/` first if that is needed."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
from _launch import CHECKOUT, python_and_error, stop

START = """\
import sys
from ocarina.cli import main
_, checkout, error = sys.argv[:3]
sys.argv[:3] = ["ocarina"]
sys.exit(main(checkout=checkout, setup_error=error or None))"""

if sys.argv[1:2] == ["--add-extra"]:
    python, error = python_and_error("run", *(sys.argv[2:] or [""]))
    sys.exit(stop(error) if error else 0)

python, error = python_and_error("run")
if python is None:
    stop(error)
os.execv(python, [python, "-I", "-c", START, CHECKOUT, error, *sys.argv[1:]])
