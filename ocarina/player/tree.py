"""Finding and ending every process of a run, also those that left its group."""

import os
import signal
import time
from contextlib import suppress

import psutil

from ocarina.player.folder import RunFolder
from ocarina.runtime._ocarina import protocol
from ocarina.runtime.core import _folder


class Eviction:
    """Sends TERM at once, and KILL to whatever is left after a grace."""

    def __init__(self, folder: RunFolder, pid: int | None) -> None:
        self._folder = folder
        self._group = pid
        self._kill_at = time.monotonic() + protocol.KILL_AFTER
        self._known: set[psutil.Process] = set()
        self._signal(signal.SIGTERM)

    def is_done(self) -> bool:
        """Call this until it is true."""
        overdue = time.monotonic() - self._kill_at
        if overdue < 0 and any(map(_is_alive, self._known)):
            return False
        found = self._signal(signal.SIGKILL if overdue >= 0 else 0)
        # What survives KILL is stuck in the kernel or not ours, and waiting would not help.
        return not found or overdue > protocol.KILL_AFTER

    def wait(self) -> None:
        while not self.is_done():
            time.sleep(0.02)

    def _signal(self, number: int) -> bool:
        members = {process for process in self._known if _is_alive(process)}
        children: dict[int, list[psutil.Process]] = {}
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                children.setdefault(process.ppid(), []).append(process)
                if pid != os.getpid() and self._belongs(process):
                    members.add(process)
        pending = list(members)
        while pending:
            offspring = children.pop(pending.pop().pid, [])
            members.update(offspring)
            pending += offspring
        self._known = set(filter(_is_alive, members))
        for process in self._known:
            with suppress(psutil.Error):
                process.send_signal(number)
        return bool(self._known)

    def _belongs(self, process: psutil.Process) -> bool:
        if self._group and self._group in (process.pid, os.getpgid(process.pid)):
            return True
        if process.uids().real != os.getuid():
            return False
        # A daemon that ran another program has our variable; one that only forked, our pid file.
        if process.environ().get(_folder.VARIABLE) == self._folder.path:
            return True
        if "_ocarina.parent" not in " ".join(process.cmdline()):
            return False
        pid_file = os.path.realpath(self._folder.file(protocol.MAIN_PID))
        return any(file.path == pid_file for file in process.open_files())


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
