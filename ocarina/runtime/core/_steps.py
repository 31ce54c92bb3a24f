"""Running numbered calls in a process pool, in the order that a sorter allows."""

from __future__ import annotations

import mmap
import pickle
import sys
import traceback
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import closing, suppress
from graphlib import TopologicalSorter
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from ._pool import Parcel, Spool, Workers

Call = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]

_STARTED = 1
_HALT = -1
# Enough to keep every process busy. Before Python 3.12, many thousands deadlock the pool.
_QUEUED_AHEAD = 64


class Failure(NamedTuple):
    text: str
    pickled_exception: bytes = b""

    def exception(self) -> BaseException | None:
        """The step's own exception, if it can be rebuilt. The text always has its traceback."""
        with suppress(Exception):
            exception: BaseException = pickle.loads(self.pickled_exception)
            return exception
        return None


class Ending:
    def __init__(self) -> None:
        self.values: dict[int, Any] = {}
        self.failures: dict[int, Failure] = {}
        self.death: str | None = None
        self.interrupted: list[int] = []


class _Shared(NamedTuple):
    calls: Sequence[Call]
    spool: Spool
    board: mmap.mmap
    """A byte for each step that says it has started, and a last one that says start no more."""


_shared: _Shared


def run_steps(calls: Sequence[Call], sorter: TopologicalSorter[int], processes: int) -> Ending:
    ending = Ending()
    with closing(Spool()) as spool, closing(Workers()) as workers:
        shared = _Shared(calls, spool, mmap.mmap(-1, len(calls) + 1))
        try:
            with ProcessPoolExecutor(processes, workers, _adopt, (shared,)) as pool:
                try:
                    _feed(pool, processes + _QUEUED_AHEAD, sorter, shared, ending)
                except BaseException:
                    workers.kill()
                    raise
        except BrokenProcessPool:
            ending.death = workers.cause_of_death()
            ended = ending.values.keys() | ending.failures.keys()
            started = (i for i in range(len(calls)) if shared.board[i] == _STARTED)
            ending.interrupted = [index for index in started if index not in ended]
    return ending


def _feed(
    pool: ProcessPoolExecutor,
    most: int,
    sorter: TopologicalSorter[int],
    shared: _Shared,
    ending: Ending,
) -> None:
    ready = deque(sorter.get_ready())
    submitted: dict[Future[Parcel | None], int] = {}
    finished: SimpleQueue[Future[Parcel | None]] = SimpleQueue()
    while True:
        try:
            while ready and len(submitted) < most and not ending.failures:
                future = pool.submit(_play, ready[0])
                submitted[future] = ready.popleft()
                future.add_done_callback(finished.put)
        except BrokenProcessPool:
            if not submitted:  # Otherwise the steps that had finished are collected first.
                raise
        if not submitted:
            return
        try:
            future = finished.get(timeout=1)
        except Empty:
            # Python 3.9's pool watches a new process only from the next time that it is woken.
            pool.submit(int)
            continue
        index = submitted.pop(future)
        if (parcel := future.result()) is None:
            continue
        try:
            outcome = pickle.loads(shared.spool.unpack(parcel))
        except Exception as error:
            outcome = _unsendable(error)
        if isinstance(outcome, Failure):
            shared.board[_HALT] = True
            ending.failures[index] = outcome
        else:
            ending.values[index] = outcome
            sorter.done(index)
            ready.extend(sorter.get_ready())


def _adopt(shared: _Shared) -> None:
    global _shared
    _shared = shared


def _play(index: int) -> Parcel | None:
    """Runs in a worker. None means that the step was not started."""
    if _shared.board[_HALT]:
        return None
    _shared.board[index] = _STARTED
    try:
        value = _call(*_shared.calls[index])
    except BaseException as error:
        _shared.board[_HALT] = True
        failure = _raised(error)
    else:
        try:
            return _shared.spool.pack(pickle.dumps(value))
        except Exception as error:
            _shared.board[_HALT] = True
            failure = _unsendable(error)
    return _shared.spool.pack(pickle.dumps(failure))


def _call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        value = function(*args, **kwargs)
        if isinstance(value, Coroutine):
            import asyncio

            return asyncio.run(value)
        return value
    except SystemExit as stop:
        if stop.code:
            raise
        return None
    finally:
        # So that a step's output comes before that of the steps which wait for it.
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()


def _summary(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def _raised(error: BaseException) -> Failure:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    text = f"failed: {_summary(error)}" + (f"\n\n{trace}" if frames else "")
    try:
        return Failure(text, pickle.dumps(error))
    except Exception:
        return Failure(text)


def _unsendable(error: Exception) -> Failure:
    return Failure(
        f"ran, but its result cannot be sent between processes ({_summary(error)}). "
        "Return plain data, or nothing."
    )
