"""The command line: parse, call the engine, render."""

import atexit
import gc
from collections.abc import Sequence

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main(
    argv: Sequence[str] | None = None,
    checkout: str | None = None,
    setup_error: str | None = None,
    has_packages: bool = True,
) -> int:
    """`bin/ocarina.py` passes its checkout, and why its packages could not be installed.

    Without `has_packages`, there are no older ones to go on with, and all we do is say so.
    """
    # A tick makes many objects and little garbage. Searching them would take a fifth of its time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from ocarina.cli.running import run_command

    return run_command(argv, checkout, setup_error, has_packages)
