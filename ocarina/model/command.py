"""Something to execute. This is all that the player knows of a chord."""

from collections.abc import Mapping
from typing import NamedTuple

SETUP_TIMEOUT = 15 * 60


class Interpreter(NamedTuple):
    executable: str
    """What the chord sees as `sys.executable`, usually inside a virtualenv."""
    base: str
    """The real binary behind it. Interpreters with one base share a warm parent."""


class Command(NamedTuple):
    argv: tuple[str, ...]
    cwd: str
    variables: Mapping[str, str]
    """The whole environment of the process."""
    python: Interpreter | None = None
    """If set, `argv[0]` is a module in `runtime/`, and its `main(argv[1:])` is called."""
    setup: str | None = None
    """Set, to words such as "installing requests", if this only prepares for the real command.

    It gets `SETUP_TIMEOUT`, and after it succeeds the kind is asked for a command again.
    """
    ends_at_eof_line: bool = False
    """Whether a line `EOF` or `EOF: value` on stdout ends the run with that result."""
    on_stop: tuple[str, ...] = ()
    """A program that ends what signals cannot reach, such as a container."""
