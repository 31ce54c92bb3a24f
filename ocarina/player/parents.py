"""Starting and talking to warm parents, one for each base interpreter."""

import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ocarina.model.command import Command
from ocarina.runtime import FOLDER as RUNTIME
from ocarina.runtime._ocarina import protocol
from ocarina.runtime.core import _folder

_START = (
    "import sys; sys.path[:] = [sys.argv[1], *filter(None, sys.path)]; "
    "import _ocarina.parent; _ocarina.parent.{}()"
)
# On macOS, system libraries can crash in a forked process, as when a chord looks for a proxy.
_PLAYS_IN_A_FORK = sys.platform != "darwin"
# macOS gives a socket 8 KiB, and refuses descriptors that do not fit instead of waiting.
_LINK_BYTES = 2**20
_READ_AT_START_UP = ("PYTHON", "LD_", "DYLD_", "LANG", "LC_", "MALLOC_", "GLIBC_")

Start = tuple[str, tuple[tuple[str, str], ...]]


def start_for(command: Command) -> Start:
    """What a parent must have been started with for its forks to suit `command`."""
    if not command.python:
        return sys.executable, ()
    early = (item for item in command.variables.items() if item[0].startswith(_READ_AT_START_UP))
    return command.python.base, tuple(sorted(early))


class WarmParent:
    def __init__(self, start: Start) -> None:
        interpreter, variables = start
        self.link, theirs = socket.socketpair()
        with theirs:
            self.link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _LINK_BYTES)
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _LINK_BYTES)
            self._process = subprocess.Popen(
                _python_argv(interpreter, "main"),
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd="/",
                env=dict(variables),
                start_new_session=True,
            )

    def order(self, command: Command, folder: str, outputs: tuple[int, ...]) -> None:
        order = {
            "folder": folder,
            "argv": command.argv,
            "cwd": command.cwd,
            "variables": _variables(command, folder),
            "python": command.python and command.python.executable,
            "setup": bool(command.setup),
            "on_stop": command.on_stop,
        }
        if command.python and not _PLAYS_IN_A_FORK:
            start = _python_argv(command.python.base, "main_unforked")
            order.update(python=None, argv=(*start, command.python.executable, *command.argv))
        protocol.send(self.link, order, outputs)

    def news(self) -> dict[str, Any]:
        """A child's pid or exit status. Raises EOFError if the parent is gone."""
        report: dict[str, Any] = protocol.receive(self.link)[0]
        return report

    def has_news(self) -> bool:
        with suppress(BlockingIOError, ConnectionError):
            return bool(self.link.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
        return False

    def close(self) -> str:
        """The parent then ends whatever it still runs. Returns why it could not start, if so."""
        self.link.close()
        return self._process.communicate()[0].decode(errors="replace").strip()


def _python_argv(interpreter: str, function: str) -> list[str]:
    return [interpreter, "-S", "-X", "utf8", "-c", _START.format(function), RUNTIME]


def _variables(command: Command, folder: str) -> Mapping[str, str]:
    variables = {**command.variables, _folder.VARIABLE: folder}
    if command.python:
        # So that a Python which the chord starts can import `core` too.
        paths = (RUNTIME, variables.get("PYTHONPATH"))
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return variables
