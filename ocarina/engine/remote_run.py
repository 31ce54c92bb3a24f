"""One run that is offered to the workers, and what each sighting of it means.

Its row stays `waiting` until a worker has claimed it. Every step is written to the ledger before
the broker hears of it, so any later process can carry on from there.
"""

import time
from collections.abc import Callable
from typing import Any

from ocarina.engine.link import Order, Report, Scene, Sighting, name_of
from ocarina.engine.playing import Attempt, run_request
from ocarina.engine.session import Session
from ocarina.engine.settling import STOPPED
from ocarina.ledger.queue import Offer
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.message import Message
from ocarina.model.run import Ending, Run, RunError
from ocarina.player.performance import masked_error
from ocarina.timing.durations import format_duration
from ocarina.timing.moments import Moment
from ocarina.timing.schedule import HOUR

_ORDER_STAYS_FRESH = HOUR


class RemoteRun(Attempt):
    def __init__(
        self,
        session: Session,
        chord: Chord,
        run: Run,
        tick: str,
        offer: Offer,
        close: Callable[[str], None],
    ) -> None:
        super().__init__(session, chord, run, tick)
        self.offer = offer
        self.messages_taken = 0
        self.is_withdrawn = False
        self.sent_at = -float("inf")
        """When this process last announced it, on the monotonic clock."""
        self.wants_sending = False
        self._close = close
        self._wants_announcing = self._just_started = False
        self._refusal: RunError | None = None
        self._ending: Ending | None = None
        self._messages: list[Message] = []
        self._output = self._printed = ""

    @property
    def ending(self) -> Ending | None:
        return self._ending

    @property
    def has_begun(self) -> bool:
        return self.run.outcome == "running"

    @property
    def is_unwanted(self) -> bool:
        """Whether it should not begin after all, as far as its row and chord tell."""
        chord = self._session.chords.get(self.run.chord)
        has_moved = not chord or bool(chord.fault) or chord.options.worker != self.offer.queue
        return not self.has_begun and (self.run.outcome != "waiting" or has_moved)

    def collect_messages(self) -> bool:
        messages, self._messages = self._messages, []
        return self._post.add(messages)

    def clear_away(self) -> None:
        if self.offer.epoch:
            self._close(self.offer.ticket)

    def take_start(self) -> bool:
        """True once, when a worker has been seen to begin it."""
        started, self._just_started = self._just_started, False
        return started

    def take_back(self) -> None:
        """Makes the row of a withdrawn run an ordinary one again."""
        queue = self._session.ledger.queue
        with self._session.ledger.transaction():
            self.reread()
            was_stopped = self.run.id in queue.offers_to_stop()
            queue.set_offer(self.run, None)
            if self.run.outcome == "waiting" and was_stopped:
                queue.pass_over(self.run, "skipped", STOPPED.message, time.time())
            elif self.run.outcome == "waiting":
                queue.hand_to(self.run, self.tick)
        self.clear_away()

    def show_ending(self, run: Run, ending: Ending) -> None:
        self._pass_on(ending.output)
        super().show_ending(run, ending)

    def reread(self) -> None:
        """Other processes may have merged its row with a newer time, or passed it over."""
        gone = self.run._replace(outcome="skipped")
        self.run = self._session.ledger.history.get(self.run.id) or gone
        self.chord = self._session.chords.get(self.run.chord, self.chord)

    def order(self) -> Order | None:
        """None if the run has ended for want of one."""
        run, offer = self.run, self.offer
        try:
            request = run_request(self._session, self.chord, run)
        except ChordError as error:
            self.refuse(RunError(error.kind, str(error)))
            return None
        if self._wants_announcing:
            self.sent_at = time.monotonic()
        self.wants_sending = False
        announce = self._wants_announcing
        return Order(offer.ticket, offer.queue, self.chord, request, run.due, run.wall, announce)

    def refuse(self, error: RunError) -> None:
        """It fails without being played, as soon as it is certain that no worker has it."""
        self._refusal = error
        if self.offer.epoch is None:
            self.note_withdrawn()

    @property
    def is_refused(self) -> bool:
        return self._refusal is not None

    def note_withdrawn(self) -> None:
        if self._refusal and self.run.outcome == "waiting":
            self._give_up(self._refusal)
        else:
            self.is_withdrawn = True

    def write_off(self, cause: str) -> None:
        """For a run that a worker may have, when there is no way to find out."""
        if self.run.outcome in ("waiting", "running"):
            self._give_up(RunError("interrupted", cause))
        else:
            self.is_withdrawn = True

    def see(self, sighting: Sighting, scene: Scene, listening_since: float) -> None:
        """Call this in a transaction. Silence before `listening_since` is nobody's fault."""
        self.wants_sending = False
        if report := sighting.report:
            self._take(report, sighting, scene)
        if self._ending:
            return
        if self.has_begun:
            self._check_worker(report, scene, listening_since)
        elif self.offer.epoch not in (None, scene.epoch):
            self._after_broker_loss(scene, listening_since)
        elif sighting.withdrawn:
            self.note_withdrawn()
        elif sighting.refusal:
            self.refuse(sighting.refusal)
        else:
            self._keep_on_offer(sighting, scene)

    def _take(self, report: Report, sighting: Sighting, scene: Scene) -> None:
        mask = self._session.mask
        if not self.has_begun:
            self._begin(report, scene)
        self._messages += sighting.messages
        self.messages_taken += len(sighting.messages)
        if (ending := report.ending) and self.messages_taken >= report.message_count:
            error = ending.error and masked_error(ending.error, mask)
            self._ending = ending._replace(error=error, output=mask.text(ending.output))
        elif (output := mask.text(report.output)) not in ("", self._output):
            self._output = output
            self._pass_on(output)
            if self.chord.options.stores_details:
                self._session.ledger.queue.show_output(self.run, output)

    def _begin(self, report: Report, scene: Scene) -> None:
        queue, row, now = self._session.ledger.queue, self.run, time.time()
        if row.due != report.due:
            # A newer time was merged into the row before it was known to have begun.
            queue.merge(row, Moment(report.due, report.wall), self.offer.holder, row.queued)
            queue.add(row.chord, "schedule", Moment(row.due, row.wall), now)
        if row.outcome != "waiting":
            queue.request_stop(row)
        started = now - max(scene.now - report.started, 0)
        row = row._replace(due=report.due, wall=report.wall)
        self.run = queue.start(row, started, name_of(report.worker))
        self._save(listeners=[report.worker], epoch=scene.epoch)
        self._just_started = True
        self._session.console.debug(f"The worker {self.run.worker} is playing {row.chord}")

    def _check_worker(self, report: Report | None, scene: Scene, listening_since: float) -> None:
        limit = self._session.settings.lost_after
        worker = scene.workers.get(next(iter(self.offer.listeners), ""))
        heard = max(worker.seen if worker else 0, scene.epoch_began, listening_since)
        if scene.now - heard >= limit:
            cause = f"has not been heard from for {format_duration(limit)}"
        elif worker and report and report.life != worker.life and not report.ending:
            cause = "was restarted"
        elif worker and not report and worker.epoch == scene.epoch:
            cause = "has no record of it"
        else:
            return
        text = f"The run was cut short: its worker {self.run.worker} {cause}."
        self._give_up(RunError("interrupted", text))

    def _after_broker_loss(self, scene: Scene, listening_since: float) -> None:
        """A claim may have been lost too, so every worker that could hold one must speak first."""
        if scene.now - max(scene.epoch_began, listening_since) < self._session.settings.lost_after:
            return
        back = {worker.id for worker in scene.workers.values() if worker.epoch == scene.epoch}
        missing = ", ".join(name_of(its) for its in self.offer.listeners if its not in back)
        if not missing:
            self._keep_on_offer(Sighting(), scene)
        else:
            self.write_off(
                f"The broker lost its data, and the worker {missing} has not been heard from "
                "since. It may have begun this run, so the run was not sent again."
            )

    def _keep_on_offer(self, sighting: Sighting, scene: Scene) -> None:
        limit, offer = self._session.settings.lost_after, self.offer
        listeners = scene.listeners(offer.queue, limit)
        # A worker that dies as it takes a ticket from the queue takes it along.
        is_mislaid = not scene.backlog.get(offer.queue) and bool(listeners)
        self._wants_announcing = sighting.announced is None or (
            is_mislaid and scene.now - sighting.announced > limit
        )
        is_stale = offer.due != self.run.due or scene.now - offer.written > _ORDER_STAYS_FRESH
        self.wants_sending = (self._wants_announcing or is_stale) and not self._refusal
        self._save(epoch=scene.epoch, listeners=listeners)
        if is_stale:
            self._save(due=self.run.due, written=scene.now)

    def _give_up(self, error: RunError) -> None:
        queue = self._session.ledger.queue
        if not self.has_begun:
            self.run = queue.start(self.run, time.time())
        error = STOPPED if self.run.id in queue.stops_requested() else error
        self._ending = Ending(masked_error(error, self._session.mask), output=self._output)

    def _save(self, **changes: Any) -> None:
        if (offer := self.offer._replace(**changes)) != self.offer:
            self.offer = offer
            self._session.ledger.queue.set_offer(self.run, offer)

    def _pass_on(self, output: str) -> None:
        """Output comes whole each time, and past the limit without its middle."""
        if self._session.console.live and output.startswith(self._printed):
            self._print(output[len(self._printed) :].encode())
            self._printed = output
