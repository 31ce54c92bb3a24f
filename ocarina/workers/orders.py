"""All that a worker is told of a run. The chord itself is read again from its bundle."""

import os
import socket
from typing import Any, NamedTuple

from ocarina.engine.link import Order
from ocarina.kinds import needs_of
from ocarina.model.settings import Settings


class WrittenOrder(NamedTuple):
    epoch: str
    due: int
    wall: int
    shelf: str
    """Names the worker's copy. Chords that share an environment share one."""
    name: str
    path: str
    """From the chords folder."""
    bundle: str
    options: dict[str, Any]
    """Those that bear on playing, as the home resolved them."""
    aws: dict[str, str]
    """The default queue and stream, without which some job lists cannot be read."""
    variables: dict[str, str]
    secrets: list[str]
    """The values among `variables` that must be masked."""
    request: dict[str, Any]


def write_order(order: Order, settings: Settings, bundle: str, epoch: str) -> WrittenOrder:
    chord, options = order.chord, order.chord.options
    needs = needs_of(chord)
    named = options.expose_env or ()
    available = settings.chord_variables(named)
    variables = {name: available[name] for name in named if name in available}
    return WrittenOrder(
        epoch,
        order.due,
        order.wall,
        f"{socket.gethostname()}:{settings.chords}/{needs.owner if needs else chord.name}",
        chord.name,
        os.path.relpath(chord.path, settings.chords),
        bundle,
        {"timeout": options.timeout, "python": options.python, "expose_env": options.expose_env},
        {key: name for key in ("queue", "stream") if (name := settings.get("aws", key))},
        variables,
        sorted(settings.secrets() & set(variables.values())),
        order.request,
    )
