"""Keeping the broker told of a worker and its runs, and told again when it has forgotten."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

from ocarina.engine.link import Report, Worker
from ocarina.engine.settling import STOPPED
from ocarina.model.run import RunError
from ocarina.player.folder import RunFolder
from ocarina.workers.board import KEPT, WITHDRAWN, Board

_STALLED_AFTER = 90
_WRITTEN_OFF = RunError("interrupted", "It was ended, because its home had given it up.")


class Claim:
    """A run that this worker answers for, until its home has taken the ending."""

    def __init__(self, ticket: str, report: Report, folder: RunFolder) -> None:
        self.ticket = ticket
        self.report = report
        self.folder = folder
        self.stop: RunError | None = None
        self.is_closed = False
        self.lock = Lock()
        self.told: tuple[str, Report] | None = None
        """What the broker holds, and in which epoch."""
        self.messages = RunFolder(folder.path)
        """Stands after the messages that the broker holds."""
        self.messages_told = 0


class Reporter:
    def __init__(self, board: Board, worker_id: str, queues: Sequence[str], slots: int) -> None:
        self._board = board
        self._beating = Lock()
        self._teller = ThreadPoolExecutor(1)
        self.claims: dict[str, Claim] = {}
        life = os.urandom(8).hex()
        self.worker = Worker(worker_id, life, list(queues), slots, 0, 0, "", "listening")
        self.state = "listening"
        self.last_served = time.monotonic()
        """When it last got a ticket, or had no call to take one."""

    def beat(self) -> None:
        """Raises BrokerDown."""
        board = self._board
        with self._beating, board.reaching():
            claims = [(claim, claim.told) for claim in list(self.claims.values())]
            pipe = board.quick.pipeline()
            for key in (board.run_key(claim.ticket) for claim, _ in claims):
                pipe.hexists(key, "report").hstrlen(key, "report").hget(key, "stop")
            answers = iter(pipe.execute())
            # After the look, so that a loss in between is not taken for the home's doing.
            epoch = board.epoch()
            for claim, told in claims:
                exists, length, stop = next(answers), next(answers), next(answers)
                if length == len(WITHDRAWN) and (exists or (told and told[0] == epoch.id)):
                    claim.is_closed, claim.stop = True, _WRITTEN_OFF
                elif board.seal.open(board.run_key(claim.ticket), stop):
                    claim.stop = STOPPED
                if not claim.is_closed:
                    self._tell(claim, epoch.id)
                elif claim.report.ending:
                    del self.claims[claim.ticket]
                    claim.folder.remove()
            busy = sum(not claim.report.ending for claim, _ in claims)
            state = "stalled" if self._is_stalled(busy) else self.state
            worker = self.worker._replace(busy=busy, seen=epoch.now, epoch=epoch.id, state=state)
            board.show_worker(worker)
            self.worker = worker

    def tell(self, claim: Claim) -> None:
        """Returns at once, so that its slot is free. If this fails, a later beat does it."""
        self._teller.submit(self._tell, claim, self.worker.epoch)

    def _is_stalled(self, busy: int) -> bool:
        """Celery can stop consuming after a lost connection. The worker must not seem well then."""
        keys = map(self._board.queue_key, self.worker.queues)
        if busy or self.state != "listening" or not self._board.quick.exists(*keys):
            self.last_served = time.monotonic()
            return False
        return time.monotonic() - self.last_served > _STALLED_AFTER

    def _tell(self, claim: Claim, epoch: str) -> None:
        board, key = self._board, self._board.run_key(claim.ticket)
        with claim.lock:
            if claim.is_closed:
                return
            if not claim.told or claim.told[0] != epoch:
                claim.messages, claim.messages_told = RunFolder(claim.folder.path), 0
            # The report before the messages: if it has an ending, they are all there.
            told, report, count = claim.told, claim.report, claim.messages_told
            if told == (epoch, report) and report.ending:
                return
            pipe = board.redis.pipeline()
            for message in claim.messages.new_messages():
                pipe.hset(key, count, board.seal.close(f"message {count} {claim.ticket}", message))
                count += 1
            if told == (epoch, report) and count == claim.messages_told:
                return
            claim.told = None
            counted = report._replace(message_count=count)
            pipe.hset(key, "report", board.seal.close(f"report {claim.ticket}", counted))
            pipe.expire(key, KEPT).publish(board.news, claim.ticket).execute()
            claim.told, claim.messages_told = (epoch, report), count
