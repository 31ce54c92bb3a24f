"""Writing and locking files so that a crash at any moment leaves nothing half done."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

UNFINISHED = ".unfinished"
"""The suffix of an empty file that lies beside a folder for as long as that is being built."""


def replace_file(path: str, content: bytes, *, durable: bool = False, mode: int = 0o600) -> None:
    """Readers see the old content or the new. If `durable`, also after a power cut."""
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except BaseException:
        if os.path.exists(draft):
            os.unlink(draft)
        raise
    if durable:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Waits for the only turn at `path`. The lock dies with the process."""
    with open(path, "ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def locked_folder(path: str, *, shared: bool = False) -> Iterator[None]:
    """Like `locked`, but it writes nothing, and so works on a full or read-only disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
