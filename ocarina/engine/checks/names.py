"""Slips of the pen that Python lets through until the chord is due, or for ever."""

import ast
from collections.abc import Iterator
from datetime import datetime
from difflib import SequenceMatcher

from ocarina.engine.checks.findings import Finding
from ocarina.engine.checks.python_file import PythonFile
from ocarina.engine.checks.survey import Survey
from ocarina.kinds.python.syntax import bound_name
from ocarina.model.errors import did_you_mean
from ocarina.runtime import core
from ocarina.runtime.core import report
from ocarina.runtime.core.now import ATTRIBUTES, PREDICATES

_TESTS_OF_TRUTH = (ast.Return, ast.Lambda, ast.BoolOp, ast.UnaryOp, ast.If, ast.IfExp, ast.Compare)
_IN_CORE = {
    "core": core.__all__,
    "core.report": report.__all__,
    "core.run": [name for name in dir(core.run) if not name.startswith("_")],
}


def misspelt_definitions(survey: Survey) -> Iterator[Finding]:
    for chord, file in survey.python_chords():
        if not chord.has_should_run:
            yield from _near_misses(file, chord.name, "so it is never asked")
    imported = {
        library.path
        for chord in survey.session.chords.values()
        if survey.libraries and chord.kind == "python" and (its := survey.python(chord.path))
        for library in survey.with_libraries(its)
    }
    for name, path in survey.libraries.items():
        library = survey.python(path)
        if library and path not in imported and "main" in library.functions:
            yield from _near_misses(library, name, "so this file never runs")
            yield from _stray_options(library, name)
        if not survey.is_whole and name not in survey.broken:
            message = "It has neither shouldRun nor a `chord` dict, so it is no chord. Add one."
            yield Finding("error", "no-chord", message, name, path)


def parameters_of_main(survey: Survey) -> Iterator[Finding]:
    for chord, file in survey.python_chords():
        main = file.functions.get("main")
        if not main or getattr(main, "decorator_list", None):
            continue
        its = main.args
        positional = [*its.posonlyargs, *its.args]
        unfilled = positional[1 : len(positional) - len(its.defaults)]
        keywords = zip(its.kwonlyargs, its.kw_defaults, strict=True)
        unfilled += [one for one, default in keywords if not default and one.arg != "now"]
        if unfilled:
            message = (
                f"main needs {unfilled[0].arg!r}, but is given nothing besides now. "
                "Give it a default, or read it from core.run.input."
            )
            yield Finding("error", "main", message, chord.name, file.path, main.lineno)


def misuses_of_now(survey: Survey) -> Iterator[Finding]:
    for chord, file in survey.python_chords():
        for node in _attributes_of_now(file):
            if message := _misuse(file, node):
                yield Finding("error", "now", message, chord.name, file.path, node.lineno)


def misuses_of_core(survey: Survey) -> Iterator[Finding]:
    for chord, file in survey.python_chords():
        if "core" not in {meaning.partition(".")[0] for meaning in file.imported.values()}:
            continue
        for node in file.live:
            if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
                continue
            known = _IN_CORE.get(owner := file.dotted(node.value))
            if known and node.attr not in (*known, "now") and not node.attr.startswith("_"):
                message = f"{owner} has no {node.attr!r}.{did_you_mean(node.attr, known)}"
                yield Finding("error", "core", message, chord.name, file.path, node.lineno)


def _near_misses(file: PythonFile, chord: str, effect: str) -> Iterator[Finding]:
    for name, function in file.functions.items():
        folded = name.lower().replace("_", "")
        is_near = SequenceMatcher(None, folded, "shouldrun").ratio() >= 0.82
        if is_near and not file.mentions(name):
            message = f"{name} is not spelt shouldRun, {effect}. Rename it to shouldRun."
            yield Finding("error", "misspelt", message, chord, file.path, function.lineno)


def _stray_options(file: PythonFile, name: str) -> Iterator[Finding]:
    """A schedule that stands by itself, or in a dict of another name, makes no chord."""
    for node in file.top:
        match node:
            case ast.Assign(value=ast.Dict(keys=keys)):
                is_stray = any(getattr(key, "value", None) == "schedule" for key in keys)
            case ast.Assign(targets=[ast.Name(id=target)], value=ast.Constant()):
                is_stray = target.lower() == "schedule"
            case _:
                continue
        if is_stray:
            message = (
                "This schedule is not in a dict called `chord`, so this file never runs. "
                'Write chord = {"schedule": ...}.'
            )
            yield Finding("warning", "misspelt", message, name, file.path, node.lineno)


def _attributes_of_now(file: PythonFile) -> Iterator[ast.Attribute]:
    """Only where the name is surely a `Now`, as `now` is a usual name for a datetime too."""
    for name in ("shouldRun", "main"):
        function = file.functions.get(name)
        if not function or getattr(function, "decorator_list", None):
            continue
        parameters = [*function.args.posonlyargs, *function.args.args]
        if not parameters or (name == "main" and parameters[0].arg != "now"):
            continue
        now, inside = parameters[0].arg, list(ast.walk(function))
        if sum(now in (bound_name(node), getattr(node, "arg", None)) for node in inside) == 1:
            for node in inside:
                if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == now:
                    yield node
    for node in file.live:
        if isinstance(node, ast.Attribute) and file.dotted(node.value) == "core.run.now":
            yield node


def _misuse(file: PythonFile, node: ast.Attribute) -> str | None:
    parent, written = file.parents[node], ast.unparse(node)
    is_called = isinstance(parent, ast.Call) and parent.func is node
    if node.attr in PREDICATES:
        if isinstance(parent, _TESTS_OF_TRUTH):
            return f"{written} lacks its brackets, so it is never called. Write {written}()."
    elif node.attr in ATTRIBUTES:
        if is_called:
            return f"{written} is a value and cannot be called. Remove the brackets."
    elif not node.attr.startswith("_"):
        if hasattr(datetime, node.attr):
            return f"now is no datetime, and has no {node.attr!r}. Write now.datetime.{node.attr}."
        return f"now has no {node.attr!r}.{did_you_mean(node.attr, ATTRIBUTES | PREDICATES)}"
    return None
