"""Plays a function that a module registers. Asked questions, it only finds the function."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .importing import offer_libraries
from .performing import Refusal, call, call_main, perform, request

if TYPE_CHECKING:
    from ..py_scheduler import JobRegistry
else:
    from py_scheduler import JobRegistry


def main(arguments: list[str]) -> None:
    module_name, name, path, root = arguments

    def load() -> Callable[..., Any]:
        offer_libraries(os.path.dirname(path), root)
        sys.argv = [path]
        registry = _registry_of(module_name, path)
        if name not in registry.names():
            known = ", ".join(sorted(map(str, registry.names()))) or "nothing"
            raise Refusal(
                f"{path}: name: {name!r} is not registered. {module_name} registers {known}."
            )
        return registry.get(name)

    def play(function: Callable[..., Any]) -> Any:
        if "questions" in request():
            return ""
        if logging := sys.modules.get("logging"):
            # Jobs written for py-scheduler count on their INFO lines being shown.
            logging.basicConfig(level=logging.INFO, format="%(message)s")
        return call_main(function) if hasattr(function, "__code__") else call(function)

    perform(load, play, path)


def _registry_of(module_name: str, path: str) -> JobRegistry:
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise Refusal(
            f"{path}: jobs_register_module: there is no module {module_name}. Put it beside the "
            "file or in the chords folder, or name its package in the file's `requirements`."
        ) from None
    if not callable(getattr(module, "register", None)):
        place = getattr(module, "__file__", None) or module_name
        raise Refusal(f"{place} has no function called register. Add `def register(registry):`.")
    registry = JobRegistry()
    call(module.register, registry)
    return registry
