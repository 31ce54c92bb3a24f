"""Finding the interpreter that a chord asks for."""

import os
import platform
import re
import subprocess
from glob import escape, glob
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from uv import find_uv_bin

from ocarina.environments.lookup import own_interpreter, python_path, refuse_old_python
from ocarina.environments.records import Needs
from ocarina.model.errors import ChordError

# Any Python answers this, so that one that is too old can be named.
_INTRODUCE_YOURSELF = (
    "import os, sys; print('%d.%d.%d' % sys.version_info[:3]); print(sys.executable); "
    "print(os.path.realpath(getattr(sys, '_base_executable', sys.executable)))"
)
_NOT_ON_CRONS_PATH = ("/usr/local/bin", "/opt/homebrew/bin", "~/.local/bin")


class Python(NamedTuple):
    version: str
    executable: str
    base: str


def find_python(needs: Needs) -> Python:
    allowed = _specifier(needs.requires_python or "")
    own = Python(platform.python_version(), *own_interpreter())
    if path := python_path(needs):
        found = _ask(path)
    elif needs.python is None:
        fits = allowed.contains(own.version, prereleases=True)
        found = own if fits else _search(str(allowed & ">=3.9"), str(needs.requires_python))
    elif f"{own.version}.".startswith(f"{needs.python}."):
        found = _ask(own.base)
    else:
        found = _search(needs.python, needs.python)
    name = f"{found.executable} (Python {found.version})"
    refuse_old_python(found.version, name)
    if not allowed.contains(found.version, prereleases=True):
        raise ChordError(
            f"{name} does not meet requires-python = {needs.requires_python!r}. "
            "Change or remove `python`."
        )
    return found


def _specifier(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        raise ChordError(f'requires-python = {text!r} is not a range such as ">=3.11".') from None


def _search(request: str, as_written: str) -> Python:
    found = subprocess.run(
        [find_uv_bin(), "python", "find", "--system", "--no-project", "--no-config", "--", request],
        env={**os.environ, "PATH": os.pathsep.join(_folders_with_pythons())},
        capture_output=True,
    )
    if found.returncode:
        raise ChordError(
            f"No Python {as_written} was found on PATH or among pyenv's and uv's. Install one "
            f"(`uv python install '{as_written}'`), or set `python` to an interpreter's path."
        )
    return _ask(os.fsdecode(found.stdout.rstrip(b"\n")))


def _folders_with_pythons() -> list[str]:
    """PATH, with pyenv's versions in place of its shims, which fail unless they are active."""
    pyenv = os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv")
    versions = sorted(
        glob(f"{escape(pyenv)}/versions/[0-9]*/bin"),
        key=lambda folder: [int(number) for number in re.findall(r"\d+", folder)],
        reverse=True,
    )
    on_path = [folder for folder in os.get_exec_path() if os.path.basename(folder) != "shims"]
    return [*on_path, *map(os.path.expanduser, _NOT_ON_CRONS_PATH), *versions]


def _ask(path: str) -> Python:
    try:
        answer = subprocess.run(
            [path, "-E", "-s", "-c", _INTRODUCE_YOURSELF],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ChordError(f"{path} cannot be run as a Python: {error}") from None
    lines = os.fsdecode(answer.stdout).splitlines()[-3:]
    if answer.returncode or len(lines) != 3 or not re.fullmatch(r"\d+\.\d+\.\d+", lines[0]):
        said = answer.stderr.decode(errors="replace").strip()[-500:]
        raise ChordError(f"{path} is not a working Python. Set `python` to one that is. {said}")
    return Python(*lines)
