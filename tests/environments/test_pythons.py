import os
import platform
import shutil
import sys
from pathlib import Path

import pytest

from ocarina.environments import interpreter_for, listing, own_interpreter
from ocarina.model.errors import ChordError


def pretend_python(path, version):
    """A program that introduces itself as a Python of `version`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {version}; echo '{path}'; echo '{path}'\n")
    path.chmod(0o755)


def test_python_without_requirements_is_that_interpreter_with_its_packages(site):
    (site.chords / "venv").symlink_to(sys.prefix)
    python = site.build(site.needs(python="venv/bin/python3"))
    assert python == (str(site.chords / "venv/bin/python3"), own_interpreter().base)
    assert site.value(python, "pytest") == pytest.__version__
    assert listing(site.settings) == []


def test_an_inactive_pyenv_version_is_found(either, tmp_path):
    real = Path(own_interpreter().base)
    others = sorted(Path.home().glob(".pyenv/versions/3.9.*/bin/python3.9"))
    version, prefix = ("3.9", others[0].parents[1]) if others else ("3", real.parents[1])
    (tmp_path / "pyenv/versions").mkdir(parents=True)
    (tmp_path / f"pyenv/versions/{version}.0").symlink_to(prefix)
    either.variables |= {"PYENV_ROOT": str(tmp_path / "pyenv"), "PATH": "/usr/bin:/bin"}
    either.publish("reed")
    python = either.build(either.needs("reed", python=version))
    assert either.value(python, "sys", "version").startswith(f"{version}.")
    assert either.value(python, "reed") == "1.0"


def test_requires_python_that_ocarinas_own_meets_keeps_it(site):
    assert site.build(site.needs(requires_python=">=3.9")) == own_interpreter()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"python": "3.98"}, "No Python 3.98 was found"),
        ({"requires_python": ">=3.98"}, "No Python >=3.98 was found"),
        ({"requires_python": "3.11"}, "'3.11' is not a range"),
        ({"python": platform.python_version(), "requires_python": "<3.10"}, "does not meet"),
        ({"python": shutil.which("true")}, "is not a working Python"),
    ],
)
def test_a_python_that_cannot_be_had_is_explained(site, options, message):
    assert message in site.failure(site.needs(**options))


@pytest.mark.parametrize(
    ("python", "message"),
    [("3.8", "too old"), ("2", "too old"), ("2.7.18", "too old"), ("./gone", "no program at")],
)
def test_what_is_plainly_impossible_is_refused_at_once(site, python, message):
    with pytest.raises(ChordError, match=message) as raised:
        interpreter_for(site.needs(python=python), site.settings)
    assert raised.value.kind == "environment"


def test_an_interpreter_is_looked_at_again_when_it_changes(site):
    needs = site.needs(python="./python")
    pretend_python(site.chords / "python", "3.12.0")
    site.build(needs)
    pretend_python(site.chords / "python", "3.8.0")
    assert "(Python 3.8.0) is too old" in site.failure(needs)


def test_an_environment_whose_python_is_gone_is_rebuilt(site):
    site.publish("reed")
    python = site.build(site.needs("reed"))
    os.unlink(python.executable)
    os.symlink("/no/such/python", python.executable)
    assert site.value(site.build(site.needs("reed")), "reed") == "1.0"
