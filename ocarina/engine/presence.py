"""Telling whether the process behind a tick is alive.

Each process locks one random byte of one file. Such a lock ends with its process, passes to no
child, and cannot be mistaken for another's after a reboot, as a process id can.
"""

import fcntl
import itertools
import os
import zlib
from functools import cache

from ocarina.model.settings import Settings

_tick_numbers = itertools.count(1)


def new_tick_id(settings: Settings) -> str:
    _, own_byte = _announce(settings.var_folder(), os.getpid())
    return f"{own_byte:x}.{next(_tick_numbers)}.{_boot()}"


def is_of_this_boot(tick_id: str | None) -> bool:
    return (tick_id or "").endswith(f".{_boot()}")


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
def _boot() -> str:
    """The clock cannot tell one boot from the next, as a power cut may set it back."""
    try:
        with open("/proc/sys/kernel/random/boot_id", "rb") as file:
            name = file.read()
    except OSError:
        import subprocess

        name = subprocess.getoutput("/usr/sbin/sysctl -n kern.bootsessionuuid").encode()
    return f"{zlib.crc32(name):x}"


@cache
def _announce(var: str, _pid: int) -> tuple[int, int]:
    """The descriptor is never closed, since closing any one of them would drop the lock."""
    descriptor = os.open(os.path.join(var, "ticks.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    byte = int.from_bytes(os.urandom(6))
    fcntl.lockf(descriptor, fcntl.LOCK_EX, 1, byte)
    return descriptor, byte
