"""Plays the rows that ticks hold. Each has `parallel` places, so no tick waits for another."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ocarina.engine.asking import Asker, inquiry_for
from ocarina.engine.dispatch import Dispatch
from ocarina.engine.followers import queue_ready_children, upstream_for
from ocarina.engine.playing import Attempt, Playing
from ocarina.engine.postponing import is_postponed
from ocarina.engine.presence import new_tick_id
from ocarina.engine.session import Session
from ocarina.engine.settling import STAYS_FOR_RETRY, STOPPED, settle
from ocarina.engine.takeover import recover_vanished
from ocarina.engine.tick import Tick
from ocarina.engine.troubles import note_trouble
from ocarina.model.chord import Chord
from ocarina.model.run import Run, RunError
from ocarina.player.performance import Performance
from ocarina.player.player import Player

if TYPE_CHECKING:
    from ocarina.engine.remote import Remote
    from ocarina.engine.remote_run import RemoteRun

_LOOK_EVERY = 0.25
"""Seconds between looks for new messages and requests to stop."""
_RECOVER_EVERY = 5
_ALERT_EVERY = 60
"""Failures within this long of each other make one digest."""


class Conductor:
    def __init__(self, session: Session, dispatch: Dispatch) -> None:
        self._session = session
        self._dispatch = dispatch
        self.player = Player()
        self._asker = Asker(session, self.player)
        self._ticks: dict[str, bool] = {}
        """Each tick in hand, and whether it waits for a turn that another tick is in the way of."""
        self._undecided: dict[str, Tick] = {}
        """Those that have put off chords until the workers' results are in."""
        self._playing: dict[Performance, Playing] = {}
        self._remote: Remote | None = None
        self._delivering: list[Attempt] = []
        """Those whose process has ended, but whose outcome hangs on their messages."""
        self._accepting = self._is_new = True
        self._looked = self._recovered = self._alerted = time.monotonic()
        self.answers_first = True
        """Whether a tick plays only once its `shouldRun`s have answered, to keep name order."""
        self.stays_for_workers: float = session.settings.get("workers", "wait", 10)
        """Seconds that a tick stays for a remote run's result, before it leaves it to another."""
        self.adopts: set[str] | None = None
        """The chords whose remote runs it collects when others have left them. None is all."""
        self.on_settled: Callable[[Run], None] | None = None

    def add(self, tick: Tick) -> None:
        self.hold(tick.id)
        if tick.put_off:
            self._undecided[tick.id] = tick
        for question in tick.questions:
            self._asker.add(tick.id, inquiry_for(tick, question, tick.record))

    def hold(self, tick: str, *, patient: bool = False) -> None:
        """Plays the rows that are queued for `tick`."""
        self._ticks[tick] = patient
        if self._is_new:
            self._is_new = False
            self._adopt(tick)

    @property
    def is_busy(self) -> bool:
        return bool(self._ticks or self._playing or self._delivering)

    def step(self, seconds: float) -> None:
        """Starts what can start, then waits that long at most for something to happen."""
        for tick in list(self._ticks):
            seconds = min(seconds, self._advance(tick))
        if self._remote and self._on_sightings(self._remote.poll()):
            seconds = 0
        if self._delivering:
            seconds = min(seconds, 0.02)
        if not self.is_busy and seconds == float("inf"):
            return
        if self.is_busy or (self._remote and self._remote.is_active):
            seconds = min(seconds, _LOOK_EVERY)
        for performance in self.player.poll(seconds):
            if not self._asker.take(performance):
                self._on_ending(self._playing[performance])
        while self._delivering and not self._dispatch.is_delivering:
            self._finish(self._delivering.pop())
        self._look_around()

    def stop_starting(self) -> None:
        """Leaves whatever has not begun to other ticks."""
        self._accepting = False
        self._undecided.clear()
        self._asker.cancel(STOPPED)

    def stop_all(self, reason: RunError) -> None:
        self.stop_starting()
        for performance, playing in self._playing.items():
            if reason == STOPPED:
                self._session.ledger.queue.request_stop(playing.run)
            performance.stop(reason)

    def stop_remote(self) -> None:
        """`stop_all` leaves the runs that workers have, which need no tick to go on."""
        if self._remote:
            self._remote.stop(self._ticks)

    def close(self) -> None:
        if self._remote:
            self._remote.close()
        self.player.close()

    def _advance(self, tick: str) -> float:
        """Starts the tick's next runs. Returns the seconds until it may have more to start."""
        queue = self._session.ledger.queue
        if tick in self._undecided and not (self._remote and self._remote.is_catching_up):
            (undecided := self._undecided.pop(tick)).decide_put_off()
            self.add(undecided)
        if self._accepting and self._session.remote_chords:
            self._offer_ready(tick)
        if self.answers_first and self._asker.is_busy(tick, counting_installs=False):
            return _LOOK_EVERY
        going = sum(playing.run.tick == tick for playing in self._playing.values())
        while (
            self._accepting and going < self._session.settings.parallel and self._start_next(tick)
        ):
            going += 1
        if going >= self._session.settings.parallel:
            return _LOOK_EVERY
        if not self._accepting:
            queue.release(tick)
        elif not going and not self._ticks[tick] and queue.held_by(tick):
            # Whoever plays the run that is in the way takes these when it ends.
            queue.release(tick, only_blocked=True)
        held, now = queue.held_by(tick), time.time()
        is_deciding = tick in self._undecided or self._asker.is_busy(tick)
        if not (going or held or is_deciding or self._awaits_workers(tick)):
            del self._ticks[tick]
            return float("inf")
        return min((run.not_before - now for run in held if run.not_before > now), default=1)

    def _start_next(self, tick: str) -> bool:
        session, queue = self._session, self._session.ledger.queue
        while queue.next_ready(tick, time.time()):
            with session.ledger.transaction():
                now = time.time()
                if not (run := queue.next_ready(tick, now)):
                    return False
                if not (chord := self._admit(run, tick, now)):
                    continue
                run = queue.start(run, now)
            self._play(chord, run, tick)
            return True
        return False

    def _offer_ready(self, tick: str) -> None:
        """Remote runs take none of the tick's places."""
        ledger, names = self._session.ledger, self._session.remote_chords
        if ledger.queue.ready_among(tick, time.time(), names):
            with ledger.transaction():
                for run in ledger.queue.ready_among(tick, time.time(), names):
                    self._admit(run, tick, time.time())

    def _admit(self, run: Run, tick: str, now: float) -> Chord | None:
        """Returns its chord if it is to be played here and now, and else deals with the row."""
        session, queue = self._session, self._session.ledger.queue
        chord = session.chords.get(run.chord)
        if chord is None:
            queue.hand_to(run, None)
            return None
        if reason := self._why_not(chord, run, now):
            queue.pass_over(run, "skipped", reason, now)
            for failed in session.ledger.history.attempts(run)[-2:-1]:
                note_trouble(session, chord, failed.id)  # No retry will mend it now.
            queue_ready_children(session, tick, chord.name)
            return None
        if chord.options.after and run.origin != "after" and run.attempt == 1:
            queue.set_upstream(run, upstream_for(session, chord))
        if chord.options.worker and chord.name in session.remote_chords:
            self._workers().offer(chord, run, tick)
            return None
        return chord

    def _why_not(self, chord: Chord, run: Run, now: float) -> str | None:
        if run.origin == "trigger":
            return None
        if self._session.pauses().until(chord.name) > now:
            return "It is paused."
        if run.origin != "backfill" and run.attempt == 1:
            may_rest = chord.options.postpone_after or chord.options.postpone_above is not None
            if may_rest and is_postponed(self._session.ledger.standings.get(chord.name), now):
                return "It is postponed, because it keeps failing."
        return None

    def _play(self, chord: Chord, run: Run, tick: str) -> None:
        self._session.console.debug(f"Running main method on {chord.name}")
        playing = Playing(self._session, chord, run, tick)
        self._on_start(playing)
        self._playing[playing.performance] = playing
        self.player.start(playing.performance)

    def _workers(self) -> "Remote":
        if not self._remote:
            from ocarina.engine.remote import Remote

            self._remote = Remote(self._session, self.player.wake)
        return self._remote

    def _awaits_workers(self, tick: str) -> bool:
        remote = self._remote if self._accepting else None
        return bool(remote and remote.is_awaited(tick, self.stays_for_workers))

    def _adopt(self, tick: str | None) -> None:
        """Takes over the remote runs that dead ticks left, if any is out."""
        session, queue = self._session, self._session.ledger.queue
        if self._accepting and session.connect and queue.has_offers():
            heir = tick if tick and self.adopts is None else new_tick_id(session.settings)
            self._workers().adopt(heir, self.adopts)

    def _on_sightings(self, seen: "list[RemoteRun]") -> bool:
        """Returns whether a run has come back, which may have left its tick more to start."""
        back = [remote for remote in seen if remote.ending or remote.is_withdrawn]
        for remote in seen:
            if remote.take_start():
                self._on_start(remote)
            if not remote.ending and remote.collect_messages():
                self._dispatch.deliver()
        for remote in back:
            if remote.ending:
                self._on_ending(remote)
            else:
                self._ticks.setdefault(remote.tick, False)
                remote.take_back()
        return bool(back)

    def _on_start(self, playing: Attempt) -> None:
        if playing.run.attempt == 1:
            url = playing.chord.options.heartbeat
            self._dispatch.ping(url, "start", f"run {playing.run.series}")

    def _on_ending(self, playing: Attempt) -> None:
        if playing.chord.options.fails_if_refused:
            playing.collect_messages()
            self._dispatch.deliver()
            self._delivering.append(playing)
        else:
            self._finish(playing)

    def _finish(self, playing: Attempt) -> None:
        if isinstance(playing, Playing):
            del self._playing[playing.performance]
        session, chord, ending, tick = self._session, playing.chord, playing.ending, playing.tick
        assert ending
        self._ticks.setdefault(tick, False)
        if chord.options.fails_if_refused and (cause := session.ledger.outbox.refusal(playing.run)):
            refused = RunError("exception", f"A message was refused. {cause}")
            ending = ending._replace(error=ending.error or refused)
        with session.ledger.transaction():
            playing.collect_messages()
            run = settle(session, chord, playing.run, ending, tick)
            session.ledger.queue.adopt(tick, chord.name, time.time() + STAYS_FOR_RETRY)
        playing.clear_away()
        playing.show_ending(run, ending)
        if run.outcome != "failed_retry":
            report = f"{ending.output}\n{ending.error.message if ending.error else ''}".strip()
            url, subject = chord.options.heartbeat, f"run {run.series}"
            self._dispatch.ping(url, "fail" if ending.error else "success", subject, report)
        self._dispatch.deliver()
        if self.on_settled:
            self.on_settled(run)

    def _look_around(self) -> None:
        now = time.monotonic()
        if now - self._looked < _LOOK_EVERY:
            return
        self._looked = now
        if self._playing:
            stops = self._session.ledger.queue.stops_requested()
            for performance, playing in self._playing.items():
                if playing.run.id in stops:
                    performance.stop(STOPPED)
                if playing.collect_messages():
                    self._dispatch.deliver()
        if now - self._recovered >= _RECOVER_EVERY:
            self._recovered = now
            self._adopt(next(iter(self._ticks), None))
            if any(self._ticks.values()):
                recover_vanished(self._session, None)
        if now - self._alerted >= _ALERT_EVERY:
            self._alerted = now
            self._dispatch.alert()
