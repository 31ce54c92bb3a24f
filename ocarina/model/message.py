"""Something to send."""

from typing import Any, NamedTuple


class Message(NamedTuple):
    channel: str
    """The module in `notify/` that sends it."""
    destination: str
    """Recipients, URL or queue; empty if the settings name it. Order is kept for each one."""
    payload: dict[str, Any]
    """JSON, in the channel's own shape. It holds none of Ocarina's credentials."""
    created: float
