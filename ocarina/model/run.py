"""One attempt to play a chord, and how it ended."""

from typing import Any, Literal, NamedTuple, get_args

Outcome = Literal[
    "waiting", "running", "success", "failed_retry", "failed_final", "skipped", "missed"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
Origin = Literal["schedule", "catch-up", "backfill", "trigger", "after", "discovery"]


class RunError(NamedTuple):
    kind: str
    """exception, exit, signal, timeout, interrupted, load or environment."""
    message: str
    type: str | None = None
    """The exception's class."""
    traceback: str | None = None


class Ending(NamedTuple):
    """What a finished process left behind."""

    error: RunError | None = None
    result: Any = None
    state: dict[str, Any] | None = None
    """The chord's `core.state`, unless it has never had any."""
    output: str = ""
    duration: float | None = None


class Run(NamedTuple):
    """A row of the ledger, without its bulky parts. Times are Unix seconds."""

    id: int
    chord: str
    origin: Origin
    outcome: Outcome
    due: int
    first_due: int
    """The oldest of the due times that this row stands for."""
    wall: int
    """The local time that the chord sees as `now`, as seconds since 1970-01-01 00:00."""
    attempt: int
    series: int
    """The id of the first attempt."""
    tick: str | None
    """The tick that holds it, if any."""
    queued: float
    not_before: float
    started: float | None
    finished: float | None
    duration_ms: int | None
    worker: str | None
    error_kind: str | None
    error_message: str | None
    """Why it failed, or was skipped or missed."""


class RunDetails(NamedTuple):
    """The bulky parts of a row."""

    input: Any
    upstream: dict[str, Any]
    webhook: str | None
    """A URL that whoever triggered the run asked to have called."""
    result: Any
    error_type: str | None
    traceback: str | None
    output: str
