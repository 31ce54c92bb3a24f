"""Plays a Python chord, or asks its `shouldRun` about the times in the request."""

from __future__ import annotations

import os
import time
import types
from typing import TYPE_CHECKING, Any

from .importing import import_file, offer_libraries
from .performing import Refusal, call, call_main, perform, request

if TYPE_CHECKING:
    from ..core._run import now_at
else:
    from core._run import now_at


def main(arguments: list[str]) -> None:
    path, root = arguments
    began = time.monotonic()

    def load() -> types.ModuleType:
        if not os.path.exists(path):
            raise Refusal(f"{path} was removed before it could run.")
        offer_libraries(os.path.dirname(path), root)
        module = import_file(path)
        if not callable(getattr(module, "main", None)):
            raise Refusal(f"{path} has no function called main. Add `def main():`.")
        return module

    def play(module: types.ModuleType) -> Any:
        if "questions" in request():
            return _answers(module, path, began)
        return call_main(module.main)

    perform(load, play, path)


def _answers(module: types.ModuleType, path: str, began: float) -> str:
    """A 1, 0 or ? for each question, until the patience for those that can wait runs out."""
    asked = request()
    answers = []
    for index, question in enumerate(asked["questions"]):
        if index >= asked["urgent"] and time.monotonic() - began > asked["patience"]:
            break
        try:
            answer = call(module.shouldRun, now_at(question))
        except Exception:
            if index < asked["urgent"] or not asked["forgiving"]:
                raise
            answers.append("?")
            continue
        if callable(answer):
            raise Refusal(
                f"shouldRun in {path} returned the function {getattr(answer, '__name__', answer)} "
                "instead of calling it. Add the brackets."
            )
        answers.append("1" if answer else "0")
    return "".join(answers)
