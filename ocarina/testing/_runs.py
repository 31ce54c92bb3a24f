"""Runs whose reports are kept and whose state is given, through a run folder like any other."""

import importlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from ocarina.engine.errands import play_all
from ocarina.engine.folders import errand_folder, request_for
from ocarina.engine.session import Session
from ocarina.kinds import Call, command_for
from ocarina.model.chord import Chord
from ocarina.model.message import Message
from ocarina.model.run import RunError
from ocarina.player.folder import RunFolder
from ocarina.player.performance import Performance
from ocarina.runtime import FOLDER as RUNTIME
from ocarina.runtime.core._json import require_json
from ocarina.runtime.core.now import Now
from ocarina.testing._stage import File, Time, empty_stage, instant, stage
from ocarina.timing.times import iso


class Played(NamedTuple):
    result: Any
    """What `main` returned."""
    output: str
    reports: list[Message]
    """What it gave to `core.report`, in order. Nothing was sent."""
    state: dict[str, Any]
    """What the next run would find in `core.state`."""
    error: RunError | None


def run(
    file: File,
    at: Time | None = None,
    *,
    state: Mapping[str, Any] | None = None,
    input: Any = None,
    upstream: Mapping[str, Any] | None = None,
    attempt: int = 1,
    last_success: Time | None = None,
    variables: Mapping[str, str] | None = None,
    name: str | None = None,
    check: bool = True,
) -> Played:
    """Plays one attempt of a chord in its own process and environment, whether or not it is due.

    `variables` stand in for `chords/.env`. `name` picks one job from a file of several. A run
    that fails raises AssertionError, unless `check` is false.
    """
    __tracebackhide__ = True
    session, chord = stage(file, name, variables)
    request = _request(session, chord, at, state, input, upstream, attempt, last_success)
    with _run_folder(session, request) as folder:
        call = Call(session.settings, folder.path, request["input"])
        timeout = chord.options.timeout
        performance = Performance(folder, lambda: command_for(chord, call), session.mask, timeout)
        play_all([performance])
        reports = list(folder.new_messages())
    assert performance.ending
    error, result, saved, output, _ = performance.ending
    if error and check:
        raise AssertionError(f"{chord.name} failed: {error.message}\n{output}".rstrip())
    return Played(result, output, reports, request["state"] if saved is None else saved, error)


class PretendRun:
    """What code in the test's own process has done with `core`."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._reports: list[Message] = []

    @property
    def reports(self) -> list[Message]:
        self._reports += self._folder.new_messages()
        return self._reports

    @property
    def state(self) -> dict[str, Any]:
        """`core.state` itself."""
        state: dict[str, Any] = _core().state
        return state

    @property
    def now(self) -> Now:
        now: Now = _core().run.now
        return now


@contextmanager
def pretend_run(
    at: Time | None = None,
    *,
    state: Mapping[str, Any] | None = None,
    input: Any = None,
    upstream: Mapping[str, Any] | None = None,
    attempt: int = 1,
    last_success: Time | None = None,
    timezone: str | None = None,
    calendar: str | None = None,
) -> Iterator[PretendRun]:
    """Makes `core` work in this process, so that a test can call `main` with its mocks in place."""
    core = _core()
    session, chord = empty_stage(timezone, calendar)
    request = _request(session, chord, at, state, input, upstream, attempt, last_success)
    with _run_folder(session, request) as folder:
        outer, core._folder.location = core._folder.location, folder.path
        core.state.clear()
        core.state.update(core._folder.request()["state"])
        pretended = PretendRun(folder)
        try:
            yield pretended
        finally:
            core._folder.location = outer
            _ = pretended.reports  # Read while the folder is still there.


def offer_core() -> None:
    """Last on the path, so that a project's own package called `core` is not hidden."""
    if RUNTIME not in sys.path:
        sys.path.append(RUNTIME)


def _core() -> Any:
    offer_core()
    core = importlib.import_module("core")
    if not (core.__file__ or "").startswith(RUNTIME):
        raise ImportError(f"{core!r} hides Ocarina's `core`. Rename it, or use `testing.run`.")
    return core


def _request(
    session: Session,
    chord: Chord,
    at: Time | None,
    state: Mapping[str, Any] | None,
    input: Any,
    upstream: Mapping[str, Any] | None,
    attempt: int,
    last_success: Time | None,
) -> dict[str, Any]:
    state, upstream = dict(state or {}), dict(upstream or {})
    for label, value in (("state", state), ("input", input), ("upstream", upstream)):
        require_json(value, label)
    zone = session.almanac.zone(chord)
    moment = session.almanac.moment(chord, instant(at, zone))
    request = request_for(session, chord, moment, attempt=attempt, input=input, upstream=upstream)
    return request | {
        "state": state,
        "last_success": last_success and iso(instant(last_success, zone), zone),
        "rehearsal": False,
        # Every channel counts as set up, so that tests need no credentials.
        "channels": {
            channel: {"default": facts.get("default") or "default"}
            for channel, facts in request["channels"].items()
        },
    }


@contextmanager
def _run_folder(session: Session, request: dict[str, Any]) -> Iterator[RunFolder]:
    folder = errand_folder(session.settings, "test")
    folder.create(request)
    try:
        yield folder
    finally:
        folder.remove()
