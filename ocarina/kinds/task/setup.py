"""The process that installs a task's packages or builds its image, in the task's folder."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Callable

from ocarina.kinds.task import containers, node
from ocarina.kinds.task.preparing import prepared_mark
from ocarina.model.files import replace_file

_JOBS: dict[str, Callable[..., None]] = {"node": node.install, "image": containers.build}


def main(run_folder: str, job: str, *arguments: str) -> None:
    try:
        # A rehearsal or another home may be preparing the same folder.
        fcntl.flock(os.open(".", os.O_RDONLY), fcntl.LOCK_EX)
        _JOBS[job](*arguments)
        replace_file(prepared_mark(run_folder), b"")
    except subprocess.CalledProcessError as error:
        sys.exit(f"{os.path.basename(error.cmd[0])} ended with status {error.returncode}.")
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
