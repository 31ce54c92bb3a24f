"""The runs that this process has out with the workers, and its exchanges about them."""

import os
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, wait
from queue import SimpleQueue

from ocarina.engine.line import Line
from ocarina.engine.link import BrokerDown, Requests, Scene
from ocarina.engine.outages import BROKER, Outages, of_queue
from ocarina.engine.presence import is_alive, new_tick_id
from ocarina.engine.remote_run import RemoteRun
from ocarina.engine.session import Session
from ocarina.ledger.queue import Offer
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError
from ocarina.model.run import Run, RunError

_LOOK_EVERY = 1.0
_SECONDS_A_RUN = 0.002
"""Looking at all runs is spaced out when there are many. News of one is acted on at once."""
_CROWD = 10
_NEWS_GATHERS_FOR = 0.04
"""With a crowd of runs out, so that one exchange collects several results."""
_PATIENCE = 5.0
_LONGEST_EXCHANGE = 300
_BROKER_BACK = "broker back"


class Remote:
    """Each offer has one holder, and passes to another process only when that one is gone."""

    def __init__(self, session: Session, wake: Callable[[], None]) -> None:
        self._session = session
        self._wake = wake
        self._holder = new_tick_id(session.settings)
        self._line = Line(session, self._on_news)
        self._outages = Outages(session)
        self._runs: dict[str, RemoteRun] = {}
        self._news: SimpleQueue[str] = SimpleQueue()
        self._to_look_at: set[str] = set()
        self._unfinished: set[str] = set()
        """The runs that this process has yet to look at, send or withdraw."""
        self._unseen: set[str] = set()
        """Those that it has taken over, and has yet to ask the broker about."""
        self._to_close: set[str] = set()
        self._exchange: tuple[Requests, Future[Scene]] | None = None
        self._next_full_look = self._exchange_began = 0.0
        self._epoch: str | None = None
        self._is_down = False
        self._listening_since = 0.0

    def offer(self, chord: Chord, run: Run, tick: str) -> None:
        assert chord.options.worker
        self._session.console.debug(f"Offering {chord.name} to the queue {chord.options.worker}")
        self._hold(chord, run, Offer(os.urandom(16).hex(), chord.options.worker), tick)

    def adopt(self, tick: str, names: Collection[str] | None = None) -> None:
        """Takes over the offers that no live process holds; with `names`, only those chords'."""
        session = self._session

        def orphans() -> list[tuple[Run, Offer]]:
            return [
                (run, offer)
                for run, offer in session.ledger.queue.offers()
                if not is_alive(session.settings, offer.holder)
                and (names is None or run.chord in names)
            ]

        if orphans():
            with session.ledger.transaction():
                for run, offer in orphans():
                    chord = session.chords.get(run.chord) or Chord(run.chord, "", "")
                    self._hold(chord, run, offer, tick)
                    self._unseen.add(offer.ticket)

    def poll(self) -> list[RemoteRun]:
        """Never waits. Returns the runs that have been seen, which may have started or ended."""
        seen = []
        if self._exchange and self._exchange[1].done():
            (requests, future), self._exchange = self._exchange, None
            seen = self._conclude(requests, future)
            self._unseen.difference_update(ticket for ticket, _ in requests.look)
        if not self._exchange:
            seen += self._begin()
        for run in seen:
            if run.ending or run.is_withdrawn:
                self._runs.pop(run.offer.ticket, None)
                self._unfinished.discard(run.offer.ticket)
                self._unseen.discard(run.offer.ticket)
        return list(dict.fromkeys(seen))

    @property
    def is_catching_up(self) -> bool:
        """Whether a run that it has taken over may have ended, and the answer is worth awaiting."""
        is_overdue = self._exchange and time.monotonic() - self._exchange_began > _PATIENCE
        return bool(self._unseen) and not is_overdue

    def is_awaited(self, tick: str, seconds: float) -> bool:
        """Whether the tick should stay: to send its runs, or that long for their results."""
        runs, now = [run for run in self._runs.values() if run.tick == tick], time.monotonic()
        if seconds == float("inf"):
            return bool(runs)
        if self._is_down or (self._exchange and now - self._exchange_began > _LONGEST_EXCHANGE):
            return False
        return any(
            run.offer.ticket in self._unfinished
            or (now - run.sent_at < seconds and run.offer.listeners)
            for run in runs
        )

    def stop(self, ticks: Collection[str]) -> None:
        for ticket, run in self._runs.items():
            if run.tick in ticks:
                self._session.ledger.queue.request_stop(run.run)
                self._to_look_at.add(ticket)

    @property
    def is_active(self) -> bool:
        return bool(self._runs)

    def close(self) -> None:
        """Leaves what is still out to whichever process comes next."""
        if not self._is_down and self._await_exchange() and self._to_close:
            wait([self._line.start(Requests(close=tuple(self._to_close)))], _PATIENCE)
        self._wake = lambda: None
        self._line.close()
        self._outages.tell_all()
        with self._session.ledger.transaction():
            for run in self._runs.values():
                self._session.ledger.queue.set_offer(run.run, run.offer._replace(holder=""))

    def _hold(self, chord: Chord, run: Run, offer: Offer, tick: str) -> None:
        offer = offer._replace(holder=self._holder)
        self._session.ledger.queue.set_offer(run, offer)
        self._runs[offer.ticket] = RemoteRun(self._session, chord, run, tick, offer, self._close)
        self._to_look_at.add(offer.ticket)
        self._unfinished.add(offer.ticket)

    def _close(self, ticket: str) -> None:
        self._to_close.add(ticket)

    def _on_news(self, ticket: str) -> None:
        if ticket in self._runs:
            self._news.put(ticket)
            self._wake()

    def _await_exchange(self) -> bool:
        return not self._exchange or bool(wait([self._exchange[1]], _PATIENCE).done)

    def _begin(self) -> list[RemoteRun]:
        """Starts the next exchange, if there is call for one. Returns the runs that need none."""
        while not self._news.empty():
            self._to_look_at.add(self._news.get())
        if (now := time.monotonic()) >= self._next_full_look:
            self._next_full_look = now + max(_LOOK_EVERY, len(self._runs) * _SECONDS_A_RUN)
            self._to_look_at.update(self._runs)
        elif self._is_down:
            return []
        runs = [run for ticket, run in self._runs.items() if ticket in self._to_look_at]
        self._to_look_at = set()
        requests = self._requests([run for run in runs if not (run.ending or run.is_withdrawn)])
        if requests.look or requests.close:
            is_crowded = len(self._runs) > _CROWD and not requests.send
            future = self._line.start(requests, _NEWS_GATHERS_FOR if is_crowded else 0)
            future.add_done_callback(lambda _: self._wake())
            self._exchange, self._exchange_began = (requests, future), now
        return [run for run in runs if run.ending or run.is_withdrawn]

    def _requests(self, runs: list[RemoteRun]) -> Requests:
        send, withdraw, stop = [], [], []
        to_stop = self._session.ledger.queue.offers_to_stop() if runs else []
        pauses, now = self._session.pauses(), time.time()
        for run in runs:
            run.reread()
            is_paused = run.run.origin != "trigger" and pauses.until(run.run.chord) > now
            if run.has_begun:
                stop += [run.offer.ticket] if run.run.id in to_stop else []
            elif run.run.id in to_stop or is_paused or run.is_unwanted or run.is_refused:
                if run.offer.epoch is None:
                    run.note_withdrawn()
                elif run.offer.epoch == self._epoch:
                    withdraw.append(run.offer.ticket)
            elif run.wants_sending and run.offer.epoch == self._epoch and (order := run.order()):
                send.append(order)
        runs = [run for run in runs if not (run.ending or run.is_withdrawn)]
        return Requests(
            self._epoch,
            tuple(send),
            tuple(withdraw),
            tuple(stop),
            tuple(self._to_close),
            tuple((run.offer.ticket, run.messages_taken) for run in runs),
            tuple({run.offer.queue for run in runs}),
        )

    def _conclude(self, requests: Requests, future: Future[Scene]) -> list[RemoteRun]:
        session = self._session
        runs = [self._runs[ticket] for ticket, _ in requests.look]
        try:
            scene = future.result()
        except OcarinaError as error:
            self._is_down = True
            if session.rehearsal or not isinstance(error, BrokerDown):
                self._refuse_unsent(runs, str(error))
            if not session.settings.get("workers", "broker"):
                self._write_off_local(runs)
            if any(not (run.ending or run.is_withdrawn) for run in runs):
                self._outages.note(BROKER, str(error))
            return runs
        if self._is_down:
            self._is_down, self._listening_since = False, scene.now
        is_new_epoch, self._epoch = scene.epoch != self._epoch, scene.epoch
        self._to_close.difference_update(requests.close)
        if self._outages.cause(BROKER):
            # Its workers may have been cut off too, and the next tick must allow for that.
            session.ledger.meta.set(_BROKER_BACK, scene.now)
        for queue in requests.queues:
            waiting = [run for run in runs if run.offer.queue == queue and not run.has_begun]
            waiting = [run for run in waiting if not scene.sightings[run.offer.ticket].report]
            if scene.listeners(queue, session.settings.lost_after):
                self._outages.note(of_queue(queue), None)
            elif session.rehearsal:
                self._refuse_unsent(waiting, scene.nobody_listens(queue))
            elif waiting:
                self._outages.note(of_queue(queue), scene.nobody_listens(queue))
        with session.ledger.transaction():
            back = session.ledger.meta.get(_BROKER_BACK) or 0
            for run in runs:
                if not run.ending:
                    run.reread()
                    since = max(self._listening_since, back if run.has_begun else 0)
                    run.see(scene.sightings[run.offer.ticket], scene, since)
        # A Redis that is full or read-only answers, but is not mended until it takes an order.
        if requests.send or not any(run.wants_sending for run in runs):
            self._outages.note(BROKER, None)
        again = set(self._with_more_to_do(runs, requests, is_new_epoch))
        self._to_look_at |= again
        self._unfinished = self._unfinished - scene.sightings.keys() | again
        return runs

    def _with_more_to_do(
        self, runs: list[RemoteRun], requests: Requests, is_new_epoch: bool
    ) -> Iterable[str]:
        """Whatever was just tried in vain waits for the next full look."""
        tried = {*requests.withdraw, *requests.stop}
        to_stop = self._session.ledger.queue.offers_to_stop()
        for run in runs:
            has_errand = run.wants_sending or run.is_refused or run.run.id in to_stop
            if is_new_epoch or (has_errand and run.offer.epoch == self._epoch):
                yield from {run.offer.ticket} - tried

    def _write_off_local(self, runs: list[RemoteRun]) -> None:
        """The owner has done away with workers, so no answer will ever free these chords."""
        for run in runs:
            if not run.ending and run.run.chord not in self._session.remote_chords:
                run.write_off(
                    "It was sent to a worker, and [workers] broker has been removed since. "
                    "What became of it is not known."
                )

    def _refuse_unsent(self, runs: list[RemoteRun], cause: str) -> None:
        for run in runs:
            if run.offer.epoch is None:
                run.refuse(RunError("environment", cause))
