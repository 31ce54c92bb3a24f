"""Whether a function can only compute. When in doubt, it cannot."""

import ast

from ocarina.engine.checks.python_file import PythonFile
from ocarina.kinds.python.syntax import assigned_value, bound_name

_BUILTINS = frozenset(
    ("abs", "all", "any", "bool", "dict", "divmod", "frozenset", "int", "len", "list", "max")
) | {"min", "range", "round", "set", "sorted", "str", "sum", "tuple"}
_MODULES = ("calendar", "datetime", "math")
_READS_THE_CLOCK = ("now", "today", "utcnow")


def depends_on_time_alone(file: PythonFile, function: str) -> bool:
    """Whether it reaches only its arguments, constants, date arithmetic and others like it."""
    reached = [function]
    for name in reached:
        bindings = [node for node in file.top if bound_name(node) == name]
        if not bindings and name in _BUILTINS and "*" not in file.imported:
            continue
        if len(bindings) != 1:
            return False
        if name in file.imported:
            if file.imported[name].partition(".")[0] not in _MODULES:
                return False
            continue
        definition = file.functions.get(name) or assigned_value(file.parents[bindings[0]], name)
        needed = _free_names(definition) if definition else None
        if needed is None or _is_changed(file, name):
            return False
        reached += needed.difference(reached)
    return True


def _free_names(definition: ast.AST) -> set[str] | None:
    """None if it reads the clock, imports or keeps something between calls."""
    parts = [definition]
    if isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef):  # Not its annotations.
        parts = [*definition.decorator_list, *definition.args.defaults, *definition.body]
    nodes = [node for part in parts for node in ast.walk(part)]
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Global) or (
            isinstance(node, ast.Attribute) and node.attr in _READS_THE_CLOCK
        ):
            return None
    own = {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)}
    own.update(filter(None, map(bound_name, nodes)))
    return {node.id for node in nodes if isinstance(node, ast.Name)} - own


def _is_changed(file: PythonFile, name: str) -> bool:
    """As a list is that the file fills from somewhere."""
    for node in file.nodes:
        match node:
            case ast.Global() if name in node.names:
                return True
            case ast.Attribute(value=ast.Name(id=owner)) if owner == name:
                if node.attr in ("append", "extend", "add", "update", "insert", "setdefault"):
                    return True
            case ast.Subscript(value=ast.Name(id=owner), ctx=ast.Store()) if owner == name:
                return True
    return False
