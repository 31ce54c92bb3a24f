"""Calling a user's function in a run, and writing down how it went."""

from __future__ import annotations

import json
import os
import sys
import types
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from .. import core
    from ..core import _folder
    from ..core._json import MAX_DEPTH, require_json
else:
    import core
    from core import _folder
    from core._json import MAX_DEPTH, require_json

MAX_RESULT_BYTES = 2**20
MAX_STATE_BYTES = 16 * 2**20

_RUNTIME = os.path.dirname(os.path.dirname(__file__))
Loaded = TypeVar("Loaded")


class Refusal(Exception):
    """The user's code cannot be used as it is. The text says all, so there is no traceback."""


def perform(load: Callable[[], Loaded], play: Callable[[Loaded], Any], path: str) -> None:
    """Loads, then plays, noting each phase so that even a sudden death can be explained."""
    core._join_run()
    pid = os.getpid()
    loaded = False
    try:
        _note({"phase": "load"})
        subject = load()
        loaded = True
        _note({"phase": "play"})
        try:
            result = play(subject)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
            result = None
        outcome = {"result": _storable(result), "state": _changed_state()}
    except BaseException as error:
        if os.getpid() != pid:
            raise
        _note({"phase": "done", "error": _explain(error, loaded, path)})
        sys.exit(1)
    if os.getpid() == pid:  # A child that the chord forked may return through here too.
        _note({"phase": "done", **outcome})


def call(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Calls it to its end, async or not."""
    value = function(*arguments, **keywords)
    if isinstance(value, Awaitable):
        import asyncio

        async def awaited() -> Any:
            return await value

        return asyncio.run(awaited())
    if isinstance(value, (types.GeneratorType, types.AsyncGeneratorType)):
        name = getattr(function, "__name__", "the function")
        raise Refusal(f"{name} gave a generator, so its code did not run. Use return, not yield.")
    return value


def call_main(main: Callable[..., Any]) -> Any:
    """Passes `now` if it is wanted: by that name, or as a first argument without a default."""
    plain = isinstance(main, types.FunctionType) and not hasattr(main, "__wrapped__")
    if plain and not main.__code__.co_argcount + main.__code__.co_kwonlyargcount:
        return call(main)  # The usual case, and inspect is slow to import.
    import inspect

    for index, parameter in enumerate(inspect.signature(main).parameters.values()):
        positional = parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        if index == 0 and positional and parameter.default is parameter.empty:
            return call(main, core.run.now)
        if parameter.name == "now":
            return call(main, now=core.run.now)
    return call(main)


def request() -> dict[str, Any]:
    return _folder.request()


def _note(entry: dict[str, Any]) -> None:
    with open(_folder.path(_folder.RESULT), "ab", buffering=0) as file:
        file.write(json.dumps(entry).encode() + b"\n")


def _storable(result: Any) -> Any:
    try:
        text = json.dumps(result, allow_nan=False)
    except (TypeError, ValueError):
        return _storable(repr(result))
    except RecursionError:
        raise Refusal(f"The result is nested more than {MAX_DEPTH} deep. Flatten it.") from None
    if len(text) > MAX_RESULT_BYTES:
        raise Refusal(
            f"The result takes {len(text)} bytes as JSON, and the limit is {MAX_RESULT_BYTES}. "
            "Write it to a file and return the path."
        )
    try:
        require_json(json.loads(text), "The result")
    except ValueError as error:
        raise Refusal(str(error)) from None
    return result


def _changed_state() -> dict[str, Any] | None:
    if not isinstance(core.state, dict):
        raise Refusal(f"core.state must stay a dict, but is now a {type(core.state).__name__}.")
    if not core.state and not _folder.request().get("state"):
        return None
    try:
        require_json(core.state, "core.state")
    except ValueError as error:
        raise Refusal(f"{error} The state was not saved.") from None
    if len(json.dumps(core.state)) > MAX_STATE_BYTES:
        raise Refusal(
            f"core.state takes more than {MAX_STATE_BYTES >> 20} MiB as JSON, and was not saved. "
            "Keep bulky data in a file."
        )
    return core.state


def _explain(error: BaseException, loaded: bool, path: str) -> dict[str, Any]:
    kind = "exception" if loaded else "load"
    if isinstance(error, Refusal):
        return {"kind": kind, "message": str(error)}
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_RUNTIME):
        frames = frames.tb_next
    lines = [f.lineno for f in traceback.extract_tb(frames) if f.filename == path]
    place = f" ({path}, line {lines[-1]})" if lines else ""
    if isinstance(error, SystemExit):
        when = "" if loaded else " while the file was being imported"
        message = f"sys.exit({error.code!r}) was called{when}{place}"
        return {"kind": "exit" if loaded else "load", "message": message}
    text = "".join(traceback.format_exception(type(error), error, frames))
    with suppress(OSError, ValueError):  # The chord may have closed the stream.
        print(text, end="", file=sys.__stderr__)
    summary = "".join(traceback.format_exception_only(type(error), error)).strip()
    return {
        "kind": kind,
        "message": summary + place,
        "type": type(error).__name__,
        "traceback": text,
    }
