"""Reading a Python chord from its syntax tree. Nothing here executes the file."""

import ast
import re
from typing import Any

from ocarina.kinds import Source
from ocarina.kinds.python.inline_metadata import read_inline_metadata
from ocarina.kinds.python.rules import compile_rule
from ocarina.kinds.python.syntax import assigned_value, bound_name, parse, run_at_import
from ocarina.model.chord import Chord
from ocarina.model.options import OptionError, parse_options

MAX_PARSED_BYTES = 512 * 1024
"""Python takes up to 350 times a file's size in memory to parse it."""

_MUTATORS = ("append", "extend", "insert", "remove", "pop", "update", "setdefault", "clear")


def read_python_file(source: Source) -> list[Chord]:
    content = source.content()
    if len(content) > MAX_PARSED_BYTES:
        if not re.search(rb"\bshouldRun\b|\bchord[ \t]*[:=]", content):
            return []
        raise source.error(
            None,
            f"it is larger than the limit of {MAX_PARSED_BYTES >> 10} KiB for a Python chord. Move "
            "its code or data to a library, or if it is one, start its name with _.",
        )
    tree = parse(source, content)
    top = list(run_at_import(tree.body))
    bound = set(map(bound_name, top))
    if "shouldRun" not in bound and not any(map(_assigns_chord_dict, top)):
        return []
    _check_main(source, top, bound)
    dependencies, requires_python = read_inline_metadata(source, content)
    requirements = (
        *_requirements(source, _literal(source, tree, top, "requirements")),
        *dependencies,
    )
    return [
        Chord(
            name=source.name,
            kind="python",
            path=source.path,
            declared=_options(source, _literal(source, tree, top, "chord")),
            spec=(requirements, requires_python),
            has_should_run="shouldRun" in bound,
            rule=compile_rule(tree),
        )
    ]


def _assigns_chord_dict(node: ast.AST) -> bool:
    match assigned_value(node, "chord"):
        case ast.Dict() | ast.DictComp() | ast.Call(func=ast.Name(id="dict")):
            return True
        case ast.BinOp(left=ast.Dict()) | ast.BinOp(right=ast.Dict()):
            return True
    return False


def _check_main(source: Source, top: list[ast.AST], bound: set[str | None]) -> None:
    if not bound & {"main", "*"}:
        raise source.error(
            None,
            "it has no function called main. Add `def main():`, or if this file is a library, "
            "start its name with _.",
        )
    for node in top:
        match node:
            case ast.Call(func=ast.Name(id="main")):
                raise source.error(
                    node.lineno,
                    "main() is called at top level, so it would run at every import. "
                    'Remove the call, or put it under `if __name__ == "__main__":`.',
                )


def _literal(source: Source, tree: ast.Module, top: list[ast.AST], name: str) -> ast.expr | None:
    """What is assigned to `name`, which must happen once, unconditionally."""
    values = [value for statement in tree.body if (value := assigned_value(statement, name))]
    changes: list[Any] = [node for node in top if _changes(node, name)]
    if len(changes) > min(len(values), 1):
        raise source.error(
            changes[-1].lineno,
            f"`{name}` is read without running the file, so it must be assigned one literal, "
            "once, at top level. If this is a variable of your own, rename it.",
        )
    return values[0] if values else None


def _changes(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Subscript(value=ast.Name(id=target), ctx=ast.Store() | ast.Del()):
            return target == name
        case ast.Attribute(value=ast.Name(id=target)):
            return target == name and node.attr in _MUTATORS
    return bound_name(node) == name


def _evaluate(source: Source, node: ast.expr, name: str) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        hint = ' To use a variable, write {"env": "NAME"}.' if name == "chord" else ""
        raise source.error(
            node.lineno,
            f"`{name}` must be a literal, with no names or calls in it, because it is read "
            f"without running the file.{hint}",
        ) from None


def _requirements(source: Source, node: ast.expr | None) -> list[str]:
    if node is None:
        return []
    value = _evaluate(source, node, "requirements")
    lines = value.splitlines() if isinstance(value, str) else value or []
    if not isinstance(lines, list | tuple) or not all(isinstance(line, str) for line in lines):
        raise source.error(node.lineno, '`requirements` must be a list, such as ["requests>=2"].')
    return [line.strip() for line in lines if line.strip() and not line.strip().startswith("#")]


def _options(source: Source, node: ast.expr | None) -> dict[str, Any]:
    if node is None:
        return {}
    written = _evaluate(source, node, "chord")
    if not isinstance(node, ast.Dict):
        raise source.error(node.lineno, '`chord` must be a dict, such as {"timeout": "5m"}.')
    lines: dict[object, int] = {}
    for key in filter(None, node.keys):
        if (name := ast.literal_eval(key)) in lines:
            raise source.error(key.lineno, f"option {name!r} is given twice. Keep one.")
        lines[name] = key.lineno
    try:
        return parse_options(written)
    except OptionError as error:
        raise source.error(lines[error.key], str(error)) from None
