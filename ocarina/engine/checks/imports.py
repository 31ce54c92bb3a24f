"""Imports that work by luck, and those inside functions that loading does not try."""

import ast
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import packages_distributions

from ocarina import kinds
from ocarina.engine.checks.findings import Finding, Level
from ocarina.engine.checks.python_file import PythonFile
from ocarina.engine.checks.survey import Survey
from ocarina.environments import interpreter_for
from ocarina.environments.in_use import site_packages
from ocarina.model.chord import Chord
from ocarina.model.command import Interpreter
from ocarina.runtime import FOLDER as RUNTIME

_installed_with_ocarina = cache(packages_distributions)


def undeclared_imports(survey: Survey) -> Iterator[Finding]:
    for chord, file in survey.python_chords():
        if not survey.is_loaded_here(chord):
            continue
        files = survey.with_libraries(file)
        on_ocarinas_python = not kinds.needs_of(chord)
        path = _search_path(survey, chord, files)
        seen = set()
        for its, node, module in ((f, *found) for f in files for found in _plain_imports(f)):
            if module in seen or module in sys.stdlib_module_names or module == "ocarina":
                continue
            seen.add(module)
            level: Level = "warning"
            if on_ocarinas_python and (packages := _installed_with_ocarina().get(module)):
                message = (
                    f"`import {module}` works only because Ocarina itself has that package, "
                    f'which an upgrade may change. Add requirements = ["{packages[0]}"].'
                )
            elif path and node not in its.top and not PathFinder.find_spec(module, path):
                level = "error" if its is file and its.is_sure_to_run(node) else "warning"
                message = (
                    f"`import {module}` will fail, because the chord's environment has no such "
                    "module. Add its package to `requirements`."
                )
            else:
                continue
            yield Finding(level, "import", message, chord.name, its.path, node.lineno)


def _plain_imports(file: PythonFile) -> Iterator[tuple[ast.stmt, str]]:
    """Each import that the file cannot do without, and its top module."""
    for node in file.live:
        if isinstance(node, ast.Import) and not file.is_conditional(node):
            yield from ((node, alias.name.partition(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not (node.level or file.is_conditional(node)):
            yield node, (node.module or "").partition(".")[0]


def _search_path(survey: Survey, chord: Chord, files: list[PythonFile]) -> list[str] | None:
    """Where the chord's imports are looked for, or None if only running it would tell."""
    if any(file.mentions("sys.path") or file.mentions("site.addsitedir") for file in files):
        return None
    installed, needs = sys.path, kinds.needs_of(chord)
    if needs:
        interpreter = interpreter_for(needs, survey.settings)
        if not isinstance(interpreter, Interpreter) or needs.python or not needs.requirements:
            return None
        installed = [site_packages(os.path.dirname(os.path.dirname(interpreter.executable)))]
        hooks = {name for name in os.listdir(installed[0]) if name.endswith(".pth")}
        if any("virtualenv" not in name and name != "_in_use.pth" for name in hooks):
            return None
    given = survey.settings.chord_variables(chord.options.expose_env).get("PYTHONPATH", "")
    own = [RUNTIME, os.path.dirname(chord.path), survey.settings.chords]
    return list(filter(None, [*own, *given.split(os.pathsep), *installed]))
