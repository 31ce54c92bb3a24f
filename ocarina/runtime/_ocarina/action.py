"""Plays a Python file or a program as a job's action. Asked questions, it runs none of it."""

from __future__ import annotations

import ast
import os
import signal
import sys
import types
from typing import Any

from .importing import offer_libraries
from .performing import Refusal, call_main, perform, request

_ENTRY_POINTS = ("main", "execute")


def main(arguments: list[str]) -> None:
    path, root = arguments

    def load() -> ast.Module | None:
        if not path.endswith(".py"):
            return None
        with open(path, "rb") as file:
            return ast.parse(file.read(), path)

    def play(tree: ast.Module | None) -> Any:
        if "questions" in request():
            return ""
        return _run_script(tree, path, root) if tree else _become_program(path)

    perform(load, play, path)


def _run_script(tree: ast.Module, path: str, root: str) -> Any:
    """Runs it as `python FILE` would, then calls the entry point that it left uncalled."""
    offer_libraries(os.path.dirname(path), root)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    sys.argv = [path]
    exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    defined = {n.name for n in tree.body if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef))}
    unused = defined - {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    entry = next((name for name in _ENTRY_POINTS if name in unused), None)
    return entry and call_main(getattr(module, entry))


def _become_program(path: str) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these two.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(path, [path])
    except OSError as error:
        raise Refusal(
            f"{path} cannot be started: {error.strerror}. Check its #! line, and its line endings."
        ) from None
