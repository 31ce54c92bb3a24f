"""The workers and queues of a home, for `status`, `check` and the dashboard."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import closing
from typing import NamedTuple

from ocarina.engine.session import Session
from ocarina.model.errors import OcarinaError

_SHORTEST_GOOD_SECRET = 16


class WorkerSeen(NamedTuple):
    name: str
    state: str
    """listening, stalled, leaving, left or lost."""
    queues: list[str]
    slots: int
    busy: int
    seen: float
    """Unix seconds."""


class QueueSeen(NamedTuple):
    name: str
    chords: list[str]
    waiting: int
    running: int
    workers: list[str]
    """The names of those that listen on it."""


class Fleet(NamedTuple):
    workers: list[WorkerSeen]
    queues: list[QueueSeen]
    problems: list[str]
    """What keeps runs from being played."""
    advice: list[str]


def uses_workers(session: Session) -> bool:
    has_broker = session.connect and session.settings.get("workers", "broker")
    return bool(has_broker or session.remote_chords)


def survey(session: Session, seconds: float = 4, chords: Collection[str] | None = None) -> Fleet:
    """Takes that long at most. A home with no `worker` option and no broker gets an empty one.

    With `chords`, it has only their queues.
    """
    if not uses_workers(session):
        return Fleet([], [], [], [])
    from ocarina.engine.line import Line
    from ocarina.engine.link import Requests, name_of

    settings = session.settings
    queue_of = {name: str(session.chords[name].options.worker) for name in session.remote_chords}
    workers, problems, scene = [], [], None
    with closing(Line(session)) as line:
        try:
            scene = line.start(Requests()).result(seconds)
        except OcarinaError as error:
            problems.append(session.mask.text(str(error)))
        except TimeoutError:
            problems.append(f"The broker in [workers] did not answer within {seconds:g} seconds.")
    for worker in sorted(scene.workers.values()) if scene else ():
        assert scene
        age = scene.now - worker.seen
        state = "lost" if age >= settings.lost_after and worker.state != "left" else worker.state
        facts = (worker.queues, worker.slots, worker.busy, time.time() - age)
        workers.append(WorkerSeen(name_of(worker.id), state, *facts))

    ledger = session.ledger
    offered = {run.id: offer.queue for run, offer in ledger.queue.offers()}
    waiting = Counter(offered.get(r.id) or queue_of.get(r.chord) for r in ledger.queue.waiting())
    running = Counter(offered.get(run.id) for run in ledger.queue.running())
    needed = {*queue_of.values(), *offered.values()}
    needed.update(*(worker.queues for worker in workers if worker.state == "listening"))
    if chords is not None:
        needed = {queue for chord, queue in queue_of.items() if chord in chords}
    queues = []
    for name in sorted(needed):
        listeners = list(map(name_of, scene.listeners(name, settings.lost_after))) if scene else []
        users = [chord for chord, its in queue_of.items() if its == name]
        queues.append(QueueSeen(name, users, waiting[name], running[name], listeners))
        if scene and not listeners:
            problems.append(scene.nobody_listens(name))
    advice = []
    if 0 < len(settings.get("workers", "secret", "")) < _SHORTEST_GOOD_SECRET:
        advice.append(
            f"[workers] secret has fewer than {_SHORTEST_GOOD_SECRET} characters, so whoever can "
            "read the broker could guess it. Make one with `openssl rand -hex 32`."
        )
    return Fleet(workers, queues, problems, advice)
