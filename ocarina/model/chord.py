"""A chord of any kind: a name, a rule for when, something to execute, and options."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ocarina.model.options import Options
from ocarina.timing.schedule import HOURLY, Schedule


class Chord(NamedTuple):
    name: str
    kind: str
    """The module in `kinds/` that read it and knows how to execute it."""
    path: str
    declared: Mapping[str, Any] = {}
    """The options that its file gives, from `parse_options`."""
    spec: Any = None
    """Whatever else its kind needs to make a command."""
    has_should_run: bool = False
    rule: bytes | None = None
    """Its `shouldRun` as data, if that can be evaluated without importing the file."""
    job_name: str | None = None
    """The name under which a registered job's function is known."""
    fault: str | None = None
    """Why it is broken, with file and line."""
    options: Options = Options()
    """`declared` on top of the defaults, with variables looked up. Discovery fills this in."""

    @property
    def schedule(self) -> Schedule | None:
        """The times that it is considered at. None if only a trigger or `after` starts it."""
        return self.options.schedule or (HOURLY if self.has_should_run else None)
