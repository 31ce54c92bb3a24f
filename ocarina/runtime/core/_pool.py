"""A forking process pool that ends promptly, whichever of its processes is killed and when."""

from __future__ import annotations

import fcntl
import io
import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.context import ForkContext, ForkProcess
from typing import IO, Any, Union

Parcel = Union[bytes, tuple[int, int]]
"""A few bytes, or the offset and length of many in a `Spool`."""

_PARENT_CHECK_SECONDS = 0.2
# With the pool's own wrapping, this stays within the 512 bytes that any pipe writes in one piece.
_SMALL_BYTES = 256


class Spool:
    """Carries large results past the pool's pipe, whose reader waits for ever for half a one."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def pack(self, content: bytes) -> Parcel:
        if len(content) <= _SMALL_BYTES:
            return content
        with self._turn() as file:
            return file.seek(0, os.SEEK_END), file.write(content)

    def unpack(self, parcel: Parcel) -> bytes:
        if isinstance(parcel, bytes):
            return parcel
        offset, length = parcel
        with self._turn() as file:
            file.seek(offset)
            return file.read(length)

    @contextmanager
    def _turn(self) -> Iterator[IO[bytes]]:
        # Forked processes share the file's position. Unlike flock, lockf tells them apart.
        fcntl.lockf(self._file, fcntl.LOCK_EX)
        try:
            with open(self._file.fileno(), "r+b", closefd=False) as file:
                yield file
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN)


class _Worker(ForkProcess):
    def start(self) -> None:
        self._parent = os.getpid()
        reading, writing = os.pipe()
        self._ended = io.FileIO(reading)
        with io.FileIO(writing, "w") as self._alive:
            super().start()

    @property
    def sentinel(self) -> int:
        """The usual one stays open, and hides a death, while a process forked by a step lives."""
        return self._ended.fileno()

    def run(self) -> None:
        os.register_at_fork(after_in_child=self._alive.close)
        threading.Thread(target=self._follow_parent, daemon=True).start()
        super().run()

    def terminate(self) -> None:
        """The pool waits for what it terminates, and a step may ignore TERM."""
        self.kill()

    def _follow_parent(self) -> None:
        while os.getppid() == self._parent:
            time.sleep(_PARENT_CHECK_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)


class Workers(ForkContext):
    """Makes a pool's processes. Forked ones need no importable or picklable function."""

    def __init__(self) -> None:
        self._made: list[_Worker] = []

    def Process(self, *args: Any, **kwargs: Any) -> _Worker:  # type: ignore[override]
        self._made.append(_Worker(*args, **kwargs))
        return self._made[-1]

    def kill(self) -> None:
        for worker in self._made:
            if worker.is_alive():
                worker.kill()

    def close(self) -> None:
        for worker in self._made:
            worker._ended.close()

    def cause_of_death(self) -> str:
        """How the first process ended. The pool has since sent KILL to all the others."""
        codes = (worker.exitcode for worker in self._made)
        code = next((c for c in codes if c not in (None, -signal.SIGKILL)), None)
        if code is None:
            return "was killed (signal 9), perhaps for lack of memory"
        return f"was killed (signal {-code})" if code < 0 else f"exited with status {code}"
