"""Telling whether the process behind a tick is alive.

Each process locks one random byte of one file. Such a lock ends with its process, passes to no
child, and cannot be mistaken for another's after a reboot, as a process id can.
"""

import fcntl
import itertools
import os
from functools import cache

from ocarina.model.settings import Settings

_tick_numbers = itertools.count(1)


def new_tick_id(settings: Settings) -> str:
    _, own_byte = _announce(settings.var_folder(), os.getpid())
    return f"{own_byte:x}.{next(_tick_numbers)}"


def is_alive(settings: Settings, tick_id: str | None) -> bool:
    descriptor, own_byte = _announce(settings.var_folder(), os.getpid())
    try:
        byte = int((tick_id or "").partition(".")[0], 16)
    except ValueError:
        return False
    if byte == own_byte:
        return True
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, byte)
    except (BlockingIOError, PermissionError):
        return True
    fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, byte)
    return False


@cache
def _announce(var: str, _pid: int) -> tuple[int, int]:
    """The descriptor is never closed, since closing any one of them would drop the lock."""
    descriptor = os.open(os.path.join(var, "ticks.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    byte = int.from_bytes(os.urandom(6))
    fcntl.lockf(descriptor, fcntl.LOCK_EX, 1, byte)
    return descriptor, byte
