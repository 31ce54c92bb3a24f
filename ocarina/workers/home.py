"""A home's side of the broker."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from threading import Event, Thread
from typing import Any

from redis import RedisError

from ocarina.engine.link import Order, Requests, Scene, Sighting
from ocarina.model.errors import ChordError, OcarinaError
from ocarina.model.message import Message
from ocarina.model.run import RunError
from ocarina.model.settings import Settings
from ocarina.timing.schedule import HOUR
from ocarina.workers.board import KEPT, WITHDRAWN, Board, Epoch, celery_queue, read_report
from ocarina.workers.orders import write_order
from ocarina.workers.packing import pack

_MESSAGES_AT_ONCE = 500


class HomeLink:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._board = Board(settings)
        self._closed = Event()

    def exchange(self, requests: Requests) -> Scene:
        board, refusals = self._board, {}
        with board.reaching():
            epoch = board.epoch()
            if epoch.id == requests.epoch:
                refusals = self._send(requests.send, epoch)
            # Workers first: one that shows up in an epoch has given its reports by then.
            workers, strangers = board.workers(epoch.now)
            sightings, backlog = self._ask(requests, may_withdraw=epoch.id == requests.epoch)
        for ticket, refusal in refusals.items():
            sightings[ticket] = sightings[ticket]._replace(refusal=refusal)
        return Scene(epoch.now, epoch.id, epoch.began, workers, strangers, backlog, sightings)

    def watch(self, on_news: Callable[[str], None]) -> None:
        """News only hastens a look that would come anyway, so it need not be reliable."""

        def listen() -> None:
            while not self._closed.is_set():
                with suppress(RedisError, OSError, ValueError), self._board.quick.pubsub() as news:
                    news.subscribe(self._board.news)
                    while not self._closed.is_set():
                        if item := news.get_message(ignore_subscribe_messages=True, timeout=1):
                            on_news(item["data"].decode(errors="replace"))
                self._closed.wait(1)

        Thread(target=listen, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    @cached_property
    def _celery(self) -> Any:
        from ocarina.workers.queues import celery_app

        return celery_app(self._board, self._settings.lost_after)

    def _send(self, orders: tuple[Order, ...], epoch: Epoch) -> dict[str, RunError]:
        """Returns why some could not be sent."""
        board, refusals = self._board, {}
        announced = board.redis.pipeline()  # If this is lost, a second ticket does no harm.
        for order in orders:
            try:
                digest = self._store_bundle(pack(order.chord, self._settings))
                written = write_order(order, self._settings, digest, epoch.id)
            except (ChordError, OcarinaError) as error:
                refusals[order.ticket] = RunError("load", str(error))
                continue
            key, token = board.run_key(order.ticket), board.seal.close(order.ticket, written)
            board.redis.pipeline().hset(key, "order", token).expire(key, KEPT).execute()
            if order.announce:
                self._announce(order)
                announced.hset(key, "announced", int(epoch.now))
        announced.execute()
        return refusals

    def _store_bundle(self, bundle: bytes) -> str:
        board, digest = self._board, self._board.seal.name(bundle)
        if not board.quick.expire(board.bundle_key(digest), KEPT):
            token = board.seal.close_bytes(f"bundle {digest}", bundle)
            board.redis.set(board.bundle_key(digest), token, ex=KEPT)
        return digest

    def _announce(self, order: Order) -> None:
        from kombu.exceptions import OperationalError

        from ocarina.workers.queues import TASK

        with self._board.reaching(OperationalError):
            queue = celery_queue(order.queue)
            self._celery.send_task(TASK, [order.ticket], queue=queue, ignore_result=True)

    def _ask(
        self, requests: Requests, *, may_withdraw: bool
    ) -> tuple[dict[str, Sighting], dict[str, int]]:
        board = self._board
        pipe = board.redis.pipeline()
        for key in map(board.run_key, requests.withdraw if may_withdraw else ()):
            pipe.hsetnx(key, "report", WITHDRAWN).expire(key, KEPT)
        for key in map(board.run_key, requests.stop):
            pipe.hset(key, "stop", board.seal.close(key, "stop")).expire(key, KEPT)
        for key in map(board.run_key, requests.close):
            pipe.delete(key).hset(key, "report", WITHDRAWN).expire(key, HOUR)
        first = len(pipe)
        for ticket, _ in requests.look:
            pipe.hmget(board.run_key(ticket), "announced", "report")
        for queue in requests.queues:
            pipe.llen(board.queue_key(queue))
        answers = iter(pipe.execute()[first:])
        sightings = {
            ticket: self._sighting(ticket, taken, *next(answers)) for ticket, taken in requests.look
        }
        return sightings, dict(zip(requests.queues, answers, strict=True))

    def _sighting(
        self, ticket: str, taken: int, announced: bytes | None, token: bytes | None
    ) -> Sighting:
        board = self._board
        if not (fields := board.seal.open(f"report {ticket}", token)):
            when = int(announced[:12]) if announced and announced.isdigit() else None
            return Sighting(when, withdrawn=token == WITHDRAWN)
        report = read_report(fields)
        messages: list[Message] = []
        for first in range(taken, report.message_count, _MESSAGES_AT_ONCE):
            numbers = range(first, min(first + _MESSAGES_AT_ONCE, report.message_count))
            tokens = board.redis.hmget(board.run_key(ticket), list(numbers))
            for number, token in zip(numbers, tokens, strict=True):
                if not (message := board.seal.open(f"message {number} {ticket}", token)):
                    return Sighting(report=report, messages=tuple(messages))
                messages.append(Message(*message))
        return Sighting(report=report, messages=tuple(messages))
