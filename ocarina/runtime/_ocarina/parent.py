"""The warm parent: forks a child for each command, and ends them all if the tick dies.

It starts without credentials, has no threads and imports only the standard library.
"""

from __future__ import annotations

import gc
import importlib
import io
import os
import select
import signal
import site
import socket
import sys
import time
from contextlib import suppress
from typing import Any

from . import protocol, python_chord  # noqa: F401 (imported once here, not in each child)
from .pinning import pin

Order = dict[str, Any]

_WORK_AT_EXIT = ("threading", "atexit")
_BUFFERED_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def main() -> None:
    link = socket.socket(fileno=os.dup(0))
    _prepare()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    os.close(nothing)
    os.environ.clear()
    compile("def f(): pass", "", "exec")  # The compiler sets itself up at its first use.
    gc.freeze()  # so that a child's collections do not copy our pages
    forked = _Parent(link).serve()
    if forked:
        _become(*forked)
    else:
        os._exit(0)


def main_unforked() -> None:
    """In an interpreter that a child has started in its own place."""
    _prepare()
    _play(sys.argv[2], sys.argv[3:])


def _prepare() -> None:
    for package in ("core", "_ocarina"):
        pin(sys.modules[package])
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(  # type: ignore[union-attr]
            encoding="utf-8", errors="backslashreplace", line_buffering=True
        )


class _Parent:
    def __init__(self, link: socket.socket) -> None:
        self.link = link
        self.children: dict[int, Order] = {}
        self.woken, self.waker = os.pipe()
        os.set_blocking(self.waker, False)
        signal.set_wakeup_fd(self.waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self) -> tuple[Order, list[int]] | None:
        """Returns in each child with its order, and in the parent when the tick is gone."""
        with suppress(EOFError, ConnectionError):
            while True:
                ready, _, _ = select.select([self.link.fileno(), self.woken], [], [])
                if self.woken in ready:
                    os.read(self.woken, 4096)
                    for folder, status in self._reap():
                        protocol.send(self.link, {"folder": folder, "status": status})
                if self.link.fileno() in ready:
                    order, outputs = protocol.receive(self.link)
                    pid = os.fork()
                    if pid == 0:
                        self._leave()
                        return order, outputs
                    self.children[pid] = order
                    for descriptor in outputs:
                        os.close(descriptor)
                    protocol.send(self.link, {"folder": order["folder"], "pid": pid})
        self._abandon()
        return None

    def _leave(self) -> None:
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self.link.close()
        os.close(self.woken)
        os.close(self.waker)

    def _reap(self) -> list[tuple[str, int]]:
        ended = []
        with suppress(ChildProcessError):
            while (waited := os.waitpid(-1, os.WNOHANG))[0]:
                if order := self.children.pop(waited[0], None):
                    status = os.waitstatus_to_exitcode(waited[1])
                    _note_exit(order, str(status))
                    if status and order["on_stop"]:
                        _run_on_stop(order)
                    ended.append((order["folder"], status))
        return ended

    def _abandon(self) -> None:
        self._reap()
        groups = list(self.children)
        for order in self.children.values():
            _note_exit(order, protocol.ABANDONED)
        deadline = time.monotonic() + protocol.KILL_AFTER
        groups = self._signal(groups, signal.SIGTERM)
        while groups and time.monotonic() < deadline:
            time.sleep(0.02)
            self._reap()
            groups = self._signal(groups, 0)
        self._signal(groups, signal.SIGKILL)
        while self.children and time.monotonic() < deadline + 1:
            time.sleep(0.02)
            self._reap()

    def _signal(self, groups: list[int], number: int) -> list[int]:
        """Returns the groups that still exist."""
        reached = []
        for group in groups:
            try:
                os.killpg(group, number)
            except OSError:
                if group not in self.children:
                    continue
                with suppress(OSError):  # It is too young to have its own group.
                    os.kill(group, number)
            reached.append(group)
        return reached


def _note_exit(order: Order, status: str) -> None:
    """Leaves the status where the next tick finds it, should this one die. The first stands."""
    if not order["setup"]:
        path = os.path.join(order["folder"], protocol.EXIT_STATUS)
        with suppress(OSError):
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                os.write(descriptor, status.encode())
            finally:
                os.close(descriptor)


def _run_on_stop(order: Order) -> None:
    if os.fork() == 0:
        try:
            os.execvpe(order["on_stop"][0], order["on_stop"], order["variables"])
        finally:
            os._exit(127)


def _become(order: Order, outputs: list[int]) -> None:
    """In the child: turns into the command."""
    os.dup2(outputs[0], 1)
    os.dup2(outputs[-1], 2)
    for descriptor in outputs:
        os.close(descriptor)
    argv = order["argv"]
    try:
        _announce(order)
        os.chdir(order["cwd"])
        if not order["python"]:
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these two.
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(argv[0], argv, order["variables"])
    except (OSError, ValueError) as error:
        os.write(2, os.fsencode(f"Cannot start {argv[0]}: {error}\n"))
        os._exit(127)
    os.environ.update(order["variables"])
    time.tzset()
    _play(order["python"], argv)


def _play(executable: str, argv: list[str]) -> None:
    _enter_environment(executable)
    modules_before = len(sys.modules)
    importlib.import_module(argv[0]).main(argv[1:])
    if len(sys.modules) == modules_before + 1 and sys.modules.keys().isdisjoint(_WORK_AT_EXIT):
        _exit_early()


def _exit_early() -> None:
    """Ends a chord that imported nothing, and so has no threads or exit hooks to wait for.

    Python's own exit takes the parent's modules apart as well, which copies all their pages
    and takes longer than the rest of such a run.
    """
    for thing in (*gc.get_objects(), sys.__stdout__, sys.__stderr__):
        if type(thing) in _BUFFERED_FILES:
            with suppress(OSError, ValueError):
                thing.flush()  # type: ignore[union-attr]
    sys.modules.popitem()
    gc.collect()
    os._exit(0)


def _announce(order: Order) -> None:
    """Signs the pid file, unless a later tick has already written this run off as not begun."""
    name = protocol.SETUP_PID if order["setup"] else protocol.MAIN_PID
    descriptor = protocol.lock_pid_file(os.path.join(order["folder"], name))
    if descriptor is None or os.pread(descriptor, 1, 0) == b"-":
        os._exit(1)
    os.write(descriptor, b"%-*d" % (protocol.PID_BYTES, os.getpid()))


def _enter_environment(executable: str) -> None:
    """Finishes the start-up that `-S` held back, as `executable` would have done it."""
    sys.executable = executable
    prefix = os.path.dirname(os.path.dirname(executable))
    if os.path.exists(os.path.join(prefix, "pyvenv.cfg")):
        sys.prefix = sys.exec_prefix = prefix
    sys.flags = _FlagsWithSite(_FLAGS)  # type: ignore[assignment]
    site.main()


_FLAGS: Any = sys.flags


class _FlagsWithSite(tuple):  # type: ignore[type-arg]
    """The flags that multiprocessing copies to the interpreters it starts."""

    no_site = 0
    safe_path = True  # or a chord called signal.py would hide that module from them

    def __getattr__(self, name: str) -> Any:
        return getattr(_FLAGS, name)
