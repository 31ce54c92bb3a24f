"""What the engine and the workers tell each other. `ocarina.workers` carries it."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError
from ocarina.model.message import Message
from ocarina.model.run import Ending, RunError
from ocarina.model.settings import Settings


class BrokerDown(OcarinaError):
    """It may pass, unlike a missing setting or package, which is a plain OcarinaError."""


class Worker(NamedTuple):
    """A worker's latest sign of life. All times here are on the broker's clock."""

    id: str
    life: str
    """New at each start."""
    queues: list[str]
    slots: int
    busy: int
    seen: float
    epoch: str
    """It has told the broker of all its runs in this epoch."""
    state: str
    """listening, stalled, leaving or left."""


class Report(NamedTuple):
    """A worker's account of a run. The first one is its claim."""

    worker: str
    life: str
    started: float
    due: int
    wall: int
    output: str = ""
    message_count: int = 0
    ending: Ending | None = None


class Order(NamedTuple):
    ticket: str
    queue: str
    chord: Chord
    request: dict[str, Any]
    due: int
    wall: int
    announce: bool
    """False if it only replaces the order behind a ticket that is in the queue already."""


class Requests(NamedTuple):
    """What to do at the broker in one exchange. Each part names runs by their tickets."""

    epoch: str | None = None
    """Nothing is sent or withdrawn in any other."""
    send: tuple[Order, ...] = ()
    withdraw: tuple[str, ...] = ()
    stop: tuple[str, ...] = ()
    close: tuple[str, ...] = ()
    look: tuple[tuple[str, int], ...] = ()
    """With how many of each one's messages have been taken."""
    queues: tuple[str, ...] = ()


class Sighting(NamedTuple):
    announced: float | None = None
    """When its ticket was last put in the queue."""
    withdrawn: bool = False
    report: Report | None = None
    messages: tuple[Message, ...] = ()
    refusal: RunError | None = None
    """Why its order could not be sent."""


class Scene(NamedTuple):
    """How things stood after an exchange."""

    now: float
    epoch: str
    """New whenever the broker may have forgotten something, as after a restart."""
    epoch_began: float
    workers: dict[str, Worker]
    strangers: list[str]
    """The ids of workers whose signs of life cannot be read."""
    backlog: dict[str, int]
    sightings: dict[str, Sighting]

    def listeners(self, queue: str, lost_after: float) -> list[str]:
        return sorted(
            worker.id
            for worker in self.workers.values()
            if queue in worker.queues
            and worker.state == "listening"
            and self.now - worker.seen < lost_after
        )

    def nobody_listens(self, queue: str) -> str:
        from shlex import quote

        text = (
            f"No worker is listening on the queue {queue!r}. "
            f"Start one with `ocarina worker --queue {quote(queue)}`."
        )
        if names := ", ".join(sorted(set(map(name_of, self.strangers)))[:5]):
            text += f" These workers have another [workers] secret than this home: {names}."
        return text


class Link(Protocol):
    def exchange(self, requests: Requests) -> Scene:
        """Blocks, for a limited time. Raises BrokerDown."""

    def watch(self, on_news: Callable[[str], None]) -> None:
        """From now on calls that, in another thread, with the ticket of a run that has changed."""

    def close(self) -> None: ...


Connect = Callable[[Settings], Link]
"""Raises OcarinaError if a setting or package is missing."""


def name_of(worker_id: str) -> str:
    return worker_id.rpartition("/")[0]
