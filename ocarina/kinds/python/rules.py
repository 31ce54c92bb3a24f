"""Turning a simple `shouldRun` into data that can be evaluated without importing its file.

Only syntax that can do nothing but compute with `now` and literals is let through. What
passes is compiled by Python itself, so it means exactly what it would mean if imported.
"""

import ast
import marshal
import types
import warnings

from ocarina.kinds.python.syntax import assigned_value, bound_name
from ocarina.runtime.core.now import ATTRIBUTES, PREDICATES

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
_NOT_NUMBERS = ("day_name", "date", "datetime")
_CAN_REBIND_ANYTHING = ("globals", "vars", "locals", "exec", "eval", "setattr")
_MOST_NODES = 2000
_LARGEST_NUMBER = 2**64  # Products of larger ones could keep the runner busy.


def compile_rule(tree: ast.Module) -> bytes | None:
    """The file's `shouldRun` for `model.rules.load_rule`, or None if it must be imported."""
    definition = _only_definition(tree)
    if definition is None or sum(1 for _ in ast.walk(definition)) > _MOST_NODES:
        return None
    now = _only_parameter(definition.args)
    body = [ast.Return(definition.body)] if isinstance(definition, ast.Lambda) else definition.body
    try:
        if now is None or not all(_is_simple_statement(statement, now) for statement in body):
            return None
        # Written out afresh, so that equal rules are equal data wherever they stand.
        function = ast.parse(f"def shouldRun({now}): pass")
        function.body[0].body = body  # type: ignore[attr-defined]
        with warnings.catch_warnings(action="ignore"):
            module = compile(ast.unparse(function), "<rule>", "exec", dont_inherit=True)
    except RecursionError:
        return None
    return marshal.dumps(next(c for c in module.co_consts if isinstance(c, types.CodeType)), 2)


def _only_definition(tree: ast.Module) -> ast.FunctionDef | ast.Lambda | None:
    """The definition, if nothing else in the file can have a say in what the name means."""
    found: ast.AST | None = None
    line = 0
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef) and statement.name == "shouldRun":
            found, line = None if statement.decorator_list else statement, statement.lineno
        elif value := assigned_value(statement, "shouldRun"):
            found, line = value, statement.lineno
    if not isinstance(found, ast.FunctionDef | ast.Lambda):
        return None
    bindings = 0
    for node in ast.walk(tree):
        bindings += bound_name(node) == "shouldRun"
        match node:
            case ast.alias(name="*") if node.lineno >= line:
                return None
            case ast.Name() if node.id in _CAN_REBIND_ANYTHING:
                return None
            case ast.Attribute(attr="shouldRun") | ast.Attribute(value=ast.Name(id="shouldRun")):
                return None
            case ast.Constant(value="shouldRun"):
                return None
    return found if bindings == 1 else None


def _only_parameter(parameters: ast.arguments) -> str | None:
    positional = [*parameters.posonlyargs, *parameters.args]
    others = parameters.vararg or parameters.kwarg or parameters.kwonlyargs
    return positional[0].arg if len(positional) == 1 and not others else None


def _is_simple_statement(node: ast.stmt, now: str) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Return(value=None):
            return True
        case ast.Return(value=ast.expr() as value):
            return _is_simple(value, now)
        case ast.If():
            branches = (*node.body, *node.orelse)
            return _is_simple(node.test, now) and all(
                _is_simple_statement(s, now) for s in branches
            )
    return False


def _is_simple(node: ast.expr, now: str) -> bool:
    match node:
        case ast.Constant():
            return True
        case ast.Attribute(value=ast.Name(id=owner)):
            return owner == now and node.attr in ATTRIBUTES
        case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=predicate)):
            if owner != now or predicate not in PREDICATES:
                return False
            parts = [*node.args, *(keyword.value for keyword in node.keywords)]
        case ast.BinOp():
            parts = [node.left, node.right]
            # With text or a list, * and % could fill the runner's memory.
            if not isinstance(node.op, _ARITHMETIC) or not all(map(_is_number, parts)):
                return False
        case ast.BoolOp(values=parts) | ast.Tuple(elts=parts):
            pass
        case ast.List(elts=parts) | ast.Set(elts=parts):
            pass
        case ast.UnaryOp():
            parts = [node.operand]
        case ast.Compare():
            parts = [node.left, *node.comparators]
        case ast.IfExp():
            parts = [node.test, node.body, node.orelse]
        case _:
            return False
    return all(_is_simple(part, now) for part in parts)


def _is_number(node: ast.expr) -> bool:
    match node:
        case ast.Constant():
            return isinstance(node.value, int | float) and node.value <= _LARGEST_NUMBER
        case ast.Attribute():
            return node.attr not in _NOT_NUMBERS
    return isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Call)
