"""What installing packages and building an image share: knowing whether it must be done."""

import hashlib
import os
import stat
import sys
from collections.abc import Iterable, Mapping

from ocarina.kinds import Call
from ocarina.model.command import Command

_LARGEST_FILE_READ = 2**20


def fingerprint(folder: str, names: Iterable[str]) -> str:
    """Changes with these files. A large one is judged by its size and time, not its content."""
    digest = hashlib.sha256()
    for name in names:
        path = os.path.join(folder, name)
        try:
            status = os.stat(path)
        except OSError:
            continue
        facts: list[object] = [name, status.st_mode, os.path.islink(path) and os.readlink(path)]
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE_READ:
            with open(path, "rb") as file:
                facts.append(hashlib.file_digest(file, "sha256").digest())
        elif stat.S_ISREG(status.st_mode):
            facts += (status.st_size, status.st_mtime_ns)
        digest.update(ascii(facts).encode())
    return digest.hexdigest()


def is_stamped(stamp: str, expected: str) -> bool:
    try:
        with open(stamp, "rb") as file:
            return file.read() == expected.encode()
    except FileNotFoundError:
        return False


def was_prepared(call: Call) -> bool:
    """Whether this run has prepared already. If the inputs changed meanwhile, the next one does."""
    return os.path.exists(prepared_mark(call.folder))


def prepared_mark(run_folder: str) -> str:
    return os.path.join(run_folder, "task-prepared")


def setup_command(
    words: str, call: Call, folder: str, variables: Mapping[str, str], *arguments: str
) -> Command:
    """Runs `ocarina.kinds.task.setup` in the task's folder."""
    program = (sys.executable, "-E", "-P", "-m", "ocarina.kinds.task.setup")
    return Command((*program, call.folder, *arguments), folder, variables, setup=words)
