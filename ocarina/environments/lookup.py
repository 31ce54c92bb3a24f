"""Whether an environment is ready. Every run asks, so this starts no process."""

import os
import sys
from functools import cache

from ocarina.environments.records import Needs, Record, read_record, root_of, signature
from ocarina.model.command import Command, Interpreter
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings

OLDEST_PYTHON = (3, 9)

# A requirement's URL may hold a token, which a command line would show to every user.
REQUEST_VARIABLE = "OCARINA_BUILD_REQUEST"


@cache
def own_interpreter() -> Interpreter:
    base = getattr(sys, "_base_executable", sys.executable)
    return Interpreter(os.path.normpath(sys.executable), os.path.realpath(base))


def interpreter_for(needs: Needs, settings: Settings) -> Interpreter | Command:
    """The interpreter that meets `needs`, or else the command that prepares it."""
    if not (needs.requirements or needs.python or needs.requires_python):
        return own_interpreter()
    root = root_of(settings)
    record = read_record(root, needs.owner)
    if record and is_ready(record, needs, root):
        return Interpreter(record.executable, record.base)
    _refuse_impossible_python(needs)
    return build_command(needs, settings, upgrade=False)


def is_ready(record: Record, needs: Needs, root: str) -> bool:
    built_for = record.needs
    return (
        set(built_for.requirements) == set(needs.requirements)
        and (built_for.python, built_for.requires_python) == (needs.python, needs.requires_python)
        and (built_for.folder == needs.folder or not record.uses_folder)
        and (record.root == root or _is_same_folder(record.root, root))
        and (not record.follows_own_python or _is_on_own_python(record))
        and os.path.exists(record.executable)
        and all(signature(path) == was for path, was in record.watched.items())
    )


def python_path(needs: Needs) -> str | None:
    """The file that `python` names, if it is a path."""
    if needs.python is None or os.sep not in needs.python:
        return None
    return os.path.normpath(os.path.join(needs.folder, os.path.expanduser(needs.python)))


def refuse_old_python(version: str, name: str) -> None:
    numbers = tuple(int(part) for part in version.split(".")[:2] if part.isdecimal())
    if numbers and numbers < OLDEST_PYTHON[: len(numbers)]:
        raise ChordError(
            f"{name} is too old: chords need Python 3.9 or later. Set `python` to a newer one.",
            "environment",
        )


def build_command(needs: Needs, settings: Settings, *, upgrade: bool) -> Command:
    import json

    root = settings.var_folder("envs")
    request = {"needs": needs, "root": root, "installer": settings.installer, "upgrade": upgrade}
    return Command(
        # Not -I, which would hide an Ocarina that was installed with `pip install --user`.
        argv=(sys.executable, "-E", "-P", "-m", "ocarina.environments.build"),
        cwd=root,
        variables={**settings.installer_variables, REQUEST_VARIABLE: json.dumps(request)},
        setup=_describe(needs, "upgrading" if upgrade else "installing"),
    )


def without_credentials(text: str) -> str:
    import re

    return re.sub(r"(?<=://)[^/\s]+@", "", text)


def _describe(needs: Needs, verb: str) -> str:
    if not needs.requirements:
        return f"looking for Python {needs.python or needs.requires_python}"
    more = len(needs.requirements) - 5
    named = without_credentials(", ".join(needs.requirements[:5]))
    return f"{verb} {named}" + (f" and {more} more" if more > 0 else "")


def _refuse_impossible_python(needs: Needs) -> None:
    path = python_path(needs)
    if path and not (os.path.isfile(path) and os.access(path, os.X_OK)):
        raise ChordError(
            f"`python` is {needs.python!r}, but there is no program at {path}. "
            'Give the path of an interpreter, or a version such as "3.12".',
            "environment",
        )
    if needs.python and not path:
        refuse_old_python(needs.python, f"Python {needs.python}")


def _is_on_own_python(record: Record) -> bool:
    own = own_interpreter()
    return record.base == own.base if record.virtualenv else record.executable == own.executable


def _is_same_folder(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
