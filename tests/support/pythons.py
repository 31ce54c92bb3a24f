"""The other Pythons on this machine."""

import shutil
import subprocess
from pathlib import Path

import pytest


def find_python(version):
    """The path of a working one from pyenv or on PATH, or None. A pyenv shim may not work."""
    in_pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"), reverse=True)
    for path in filter(None, [*in_pyenv, shutil.which(f"python{version}")]):
        if subprocess.run([path, "-V"], capture_output=True).returncode == 0:
            return str(path)
    return None


def python_or_skip(version):
    return find_python(version) or pytest.skip(f"Python {version} is not installed")
