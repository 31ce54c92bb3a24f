"""A worker's part in one run: claiming it, playing it, and accounting for it after a crash."""

import threading
import time

from ocarina.engine.console import Console
from ocarina.engine.link import BrokerDown, Report
from ocarina.engine.recovery import end_processes
from ocarina.kinds import Call, command_for
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError, OcarinaError
from ocarina.model.masking import Mask
from ocarina.model.run import Ending, RunError
from ocarina.model.settings import Settings
from ocarina.player.folder import VANISHED
from ocarina.player.performance import Performance, masked_error
from ocarina.player.player import Player
from ocarina.player.tree import Eviction
from ocarina.timing.schedule import MINUTE
from ocarina.workers.board import Board
from ocarina.workers.orders import WrittenOrder
from ocarina.workers.records import Records
from ocarina.workers.reporting import Claim, Reporter
from ocarina.workers.unpacking import Copies

_LOOK_EVERY = 0.25
_CUT_SHORT = RunError("interrupted", "The run was cut short, because its worker stopped.")
_PLAYED_BEFORE = RunError(
    "interrupted", "Its worker has played it already, and no longer has the result."
)


class Stage:
    """`take` is called in one thread for each slot."""

    def __init__(
        self, settings: Settings, board: Board, records: Records, reporter: Reporter, log: Console
    ) -> None:
        self._settings = settings
        self._board = board
        self._records = records
        self._reporter = reporter
        self._log = log
        self._copies = Copies(settings)
        self._slot = threading.local()
        self.stop: RunError | None = None
        """Set to end every run."""

    def recover(self) -> None:
        """Takes up what an earlier life of this worker left."""
        mask = Mask(self._settings.secrets)
        for ticket, report in self._records.left_behind():
            folder = self._records.folder(ticket)
            if not report.ending:
                was_alive = end_processes(folder)
                ending = folder.ending_left_behind()
                if ending.error and (was_alive or ending.error == VANISHED):
                    Eviction(folder, None).wait()
                    ending = ending._replace(error=_CUT_SHORT)
                error = ending.error and masked_error(ending.error, mask)
                report = report._replace(ending=ending._replace(error=error))
            self._reporter.claims[ticket] = Claim(ticket, report, folder)

    def take(self, ticket: str) -> bool:
        """Returns False if the ticket must go back in the queue, as this worker is leaving."""
        while self._reporter.state == "listening":
            try:
                self._claim_and_play(ticket)
                return True
            except BrokerDown:
                time.sleep(1)
        return False

    def _claim_and_play(self, ticket: str) -> None:
        with self._board.reaching():
            claimed = None if ticket in self._reporter.claims else self._claim(ticket)
        if not claimed:
            self._log.debug(f"Left the ticket {ticket}, which is taken, withdrawn or outdated")
            return
        order, bundle, claim = claimed
        self._log.progress(f"Playing {order.name}")
        try:
            ending = self._play(order, bundle, claim)
        except Exception as error:  # Whatever it is, the home must hear that the run is over.
            kind = error.kind if isinstance(error, ChordError) else "environment"
            is_worded = isinstance(error, ChordError | OcarinaError | OSError)
            ending = Ending(RunError(kind, str(error) if is_worded else repr(error)))
        report = claim.report._replace(ending=ending, output="")
        try:
            self._records.save(ticket, report)
        except OSError as error:
            self._log.debug(f"The result of {order.name} is kept in memory only: {error}")
        claim.report = report
        self._reporter.tell(claim)
        outcome = f"failed: {ending.error.message}" if ending.error else "succeeded"
        self._log.progress(f"{order.name} {outcome}")

    def _claim(self, ticket: str) -> tuple[WrittenOrder, bytes | None, Claim] | None:
        board, reporter, key = self._board, self._reporter, self._board.run_key(ticket)
        fields = board.seal.open(ticket, board.redis.hget(key, "order"))
        if not fields:
            return None
        order = WrittenOrder(*fields)
        # Before the claim, after which the run must not need the broker.
        bundle = None if self._copies.holds(order) else self._fetch_bundle(order.bundle)
        epoch = board.epoch()
        # A restarted Redis may have kept the order and lost the claim. The home sorts that out.
        if order.epoch != epoch.id:
            return None
        if reporter.worker.epoch != epoch.id:
            reporter.beat()
        report = Report(reporter.worker.id, reporter.worker.life, epoch.now, order.due, order.wall)
        if self._records.has_played(ticket):
            report = report._replace(ending=Ending(_PLAYED_BEFORE))
        token = board.seal.close(f"report {ticket}", report)
        # Read back, since an earlier try may have got through and only lost its answer.
        _, held = board.redis.pipeline().hsetnx(key, "report", token).hget(key, "report").execute()
        holder = board.seal.open(f"report {ticket}", held)
        if report.ending or not holder or tuple(holder[:2]) != report[:2] or Report(*holder).ending:
            return None
        claim = Claim(ticket, report, self._records.folder(ticket))
        claim.told = epoch.id, report
        is_first = reporter.claims.setdefault(ticket, claim) is claim
        return (order, bundle, claim) if is_first else None

    def _play(self, order: WrittenOrder, bundle: bytes | None, claim: Claim) -> Ending:
        claim.folder.create(order.request)
        self._records.save(claim.ticket, claim.report)
        self._records.note_played(claim.ticket)
        chord, settings = self._copies.prepare(order, bundle)
        performance = self._performance(order, claim, chord, settings)
        player = self._player()
        player.start(performance)
        while not player.poll(_LOOK_EVERY):
            if reason := claim.stop or self.stop:
                performance.stop(reason)
            if time.monotonic() - self._slot.looked > _LOOK_EVERY:
                self._slot.looked = time.monotonic()
                claim.report = claim.report._replace(output=claim.folder.output())
        assert performance.ending
        return performance.ending

    def _performance(
        self, order: WrittenOrder, claim: Claim, chord: Chord, settings: Settings
    ) -> Performance:
        call = Call(settings, claim.folder.path, order.request["input"])
        return Performance(
            claim.folder,
            lambda: command_for(chord, call),
            Mask(lambda: {*self._settings.secrets(), *order.secrets}),
            chord.options.timeout,
            on_setup=lambda what: self._log.progress(f"{chord.name}: {what}"),
        )

    def _player(self) -> Player:
        slot, now = self._slot, time.monotonic()
        if not hasattr(slot, "player"):
            slot.player, slot.rested = Player(), now
        player: Player = slot.player
        if now - slot.rested > 10 * MINUTE:
            slot.rested = now
            player.rest()
        slot.looked = now
        return player

    def _fetch_bundle(self, digest: str) -> bytes:
        board, key = self._board, self._board.bundle_key(digest)
        if not (bundle := board.seal.open_bytes(f"bundle {digest}", board.redis.get(key))):
            board.redis.delete(key)  # So that the next run sends it again.
        return bundle or b""
