"""What the player and its warm parents agree on: the files of a run folder, and their socket."""

from __future__ import annotations

import fcntl
import json
import os
import socket
import struct
from typing import Any

MAIN_PID = "main.pid"
SETUP_PID = "setup.pid"
PID_BYTES = 20
"""What is written to a pid file is padded to this, so that it covers what was there."""
EXIT_STATUS = "exit"
ABANDONED = "abandoned"
"""In place of an exit status: the process was ended because its tick died."""
KILL_AFTER = 5.0
"""Seconds from TERM to KILL."""

_LENGTH = struct.Struct("!I")
_HIGH_DESCRIPTOR = 50  # out of the way of a shell's `exec 9>file`


def lock_pid_file(path: str) -> int | None:
    """Opens and locks it, or returns None if a live process has.

    A POSIX record lock lasts through exec, is not inherited by children and ends with its
    process, so it is held exactly while a run's main process lives.
    """
    opened = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    descriptor: int = fcntl.fcntl(opened, fcntl.F_DUPFD, _HIGH_DESCRIPTOR)
    os.close(opened)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return None
    return descriptor


def send(link: socket.socket, message: Any, descriptors: tuple[int, ...] = ()) -> None:
    body = json.dumps(message).encode()
    packet = _LENGTH.pack(len(body)) + body
    sent = socket.send_fds(link, [packet], descriptors) if descriptors else 0
    if sent < len(packet):
        link.sendall(packet[sent:])


def receive(link: socket.socket) -> tuple[Any, list[int]]:
    """Raises EOFError if the other side is gone."""
    try:
        header, descriptors, _, _ = socket.recv_fds(link, _LENGTH.size, 2)
        (remaining,) = _LENGTH.unpack(header)
        body = b""
        while len(body) < remaining and (part := link.recv(remaining - len(body))):
            body += part
        return json.loads(body), descriptors
    except (OSError, ValueError, struct.error) as error:
        raise EOFError from error
