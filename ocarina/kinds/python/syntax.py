"""Questions about a Python file's syntax tree."""

import ast
import warnings
from collections.abc import Iterable, Iterator

from ocarina.kinds import Source

_OWN_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def parse(source: Source, content: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            # Some mistakes, such as `return` outside a function, only the compiler finds.
            compile(content, source.path, "exec", dont_inherit=True)
            return ast.parse(content)
    except SyntaxError as error:
        cause = error.msg
        if "Missing parentheses in call to" in cause:
            cause = f"this is Python 2, and chords are Python 3. {cause}"
        raise source.error(error.lineno, f"{type(error).__name__}: {cause}") from None
    except ValueError as error:
        raise source.error(None, f"{error}. Save it as UTF-8.") from None
    except (RecursionError, MemoryError):
        raise source.error(None, "it is nested too deeply for Python to read.") from None


def run_at_import(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node that importing the file may execute, in the order of the source."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.If) and _is_main_guard(node.test):
            pending += node.orelse[::-1]
        elif isinstance(node, ast.comprehension):
            pending += (*node.ifs, node.iter)  # Its target is a name of its own.
        elif not isinstance(node, _OWN_SCOPE):
            pending += list(ast.iter_child_nodes(node))[::-1]


def bound_name(node: ast.AST) -> str | None:
    """The name that `node` gives a value to or deletes; `*` for a star import."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.MatchAs() | ast.MatchStar() | ast.ExceptHandler():
            return node.name
    return None


def assigned_value(node: ast.AST, name: str) -> ast.expr | None:
    """The right-hand side, if `node` is `name = ...`."""
    match node:
        case ast.Assign(targets=[ast.Name(id=target)]) | ast.AnnAssign(target=ast.Name(id=target)):
            return node.value if target == name else None
    return None


def _is_main_guard(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return any(map(_is_main_guard, test.values))
    match test:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.In()], comparators=[right]):
            sides = [*ast.walk(left), *ast.walk(right)]
            return any(isinstance(n, ast.Name) and n.id == "__name__" for n in sides) and any(
                isinstance(n, ast.Constant) and n.value == "__main__" for n in sides
            )
    return False
