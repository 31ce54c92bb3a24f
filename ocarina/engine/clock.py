"""Ticking for as long as the process lives, each chord at its own times."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ocarina.engine import emergency
from ocarina.engine.agenda import Agenda, NotedTick
from ocarina.engine.alerts import note_own_problem
from ocarina.engine.conductor import Conductor
from ocarina.engine.dispatch import Dispatch
from ocarina.engine.lookout import Lookout
from ocarina.engine.passes import decide_and_queue, report
from ocarina.engine.presence import new_tick_id
from ocarina.engine.session import Session
from ocarina.engine.takeover import recover_vanished
from ocarina.engine.triggers import Lanes
from ocarina.ledger import DatabaseError, LedgerError, is_corruption
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError
from ocarina.model.run import Run, RunError
from ocarina.model.settings import Settings
from ocarina.timing.schedule import HOUR, MINUTE

_LOOK_EVERY = 1.5
_QUIET_BEFORE_DUE = 0.15
"""No chore is begun this close to a due time."""
_RETRY_AFTER = 2
_LATE_AFTER = 30
_GRACE_IS_OVER = RunError("interrupted", "It was ended, because `ocarina serve` was stopped.")


class Snapshot(NamedTuple):
    """What the clock last read, for other threads."""

    settings: Settings
    chords: dict[str, Chord]
    problems: tuple[str, ...] = ()


class MustRestart(Exception):
    """Only the end of this process lets go of its runs, so that they are recovered."""


class Clock:
    """`run` belongs to one thread. The other public members are for any."""

    def __init__(
        self,
        session: Session,
        dispatch: Dispatch,
        load_settings: Callable[[], Settings],
        *,
        ticks: bool = True,
        grace: float = 0,
    ) -> None:
        new_tick_id(session.settings)  # Takes the process's lock before threads can race for it.
        self._session = session
        self._dispatch = dispatch
        self._grace = grace
        self._conductor = Conductor(session, dispatch)
        self._conductor.answers_first = False
        self._conductor.on_settled = self._on_settled
        self._lookout = Lookout(session, load_settings)
        self._agenda = Agenda(session)
        self._lanes = Lanes(session, self._conductor)
        self._next_look = self._next_round = self._retry_at = self._complained = -float("inf")
        self._turned = self._rested = time.monotonic()
        self._decided = 0
        self._has_news = self._has_triggers = False
        self._trouble: str | None = None
        self._stop_by: float | None = None
        self.ticks = ticks
        self.snapshot = Snapshot(session.settings, session.chords)

    @property
    def trouble(self) -> str | None:
        """Why it is not doing its work, if it is not."""
        if self._stop_by is not None:
            return "Ocarina is stopping."
        if time.monotonic() - self._turned > _LATE_AFTER:
            return self._trouble or f"The clock has been held up for over {_LATE_AFTER} seconds."
        return self._trouble

    def wake(self, *, look: bool = False) -> None:
        """Has new triggers taken up now; with `look`, new files too."""
        self._has_triggers = True
        if look:
            self._next_look = -float("inf")
        self._conductor.player.wake()

    def stop(self) -> None:
        """Running chords get the grace period. A second call ends that."""
        self._stop_by = time.monotonic() + (self._grace if self._stop_by is None else 0)
        self._conductor.player.wake()

    def run(self) -> None:
        """Returns once it has been stopped."""
        try:
            while self._stop_by is None:
                self._turned = time.monotonic()
                if self._turned >= self._retry_at:
                    self._try_to_work()
                self._conductor.step(self._seconds_to_spare())
            self._wind_down()
        except (LedgerError, MustRestart):
            raise
        except Exception as error:
            self._complain(error)
            if self._stop_by is not None:
                raise OcarinaError("It has stopped. The next tick recovers its runs.") from error
            raise MustRestart from error

    def close(self) -> None:
        self._conductor.close()

    def _try_to_work(self) -> None:
        """An error here has changed nothing, so runs go on and it is simply tried again."""
        try:
            self._work()
        except (OcarinaError, DatabaseError, OSError) as error:
            if isinstance(error, LedgerError) or is_corruption(error):
                raise
            self._complain(error)
            self._retry_at = time.monotonic() + _RETRY_AFTER
            self._next_look = self._next_round = -float("inf")
            self._agenda.reconsider(self._session.chords if self.ticks else ())
        else:
            self._trouble = None

    def _work(self) -> None:
        if time.time() < self._decided:  # The clock has been set back.
            self._decided = 0
            self._agenda.reconsider(self._session.chords)
        spare, now = self._agenda.earliest - time.time(), time.monotonic()
        may_dawdle = spare > _QUIET_BEFORE_DUE or now > self._next_look + _LOOK_EVERY / 4
        if may_dawdle and now >= self._next_look:
            self._next_look = now + _LOOK_EVERY
            self._look()
            if now >= self._next_round:
                self._next_round = now + MINUTE
                self._round()
        if self._has_triggers or self._agenda.earliest <= time.time():
            # Before a tick, which would put them in line with its own runs.
            self._has_triggers = False
            self._lanes.take_up()
        if self._agenda.earliest <= time.time():
            self._tick(self._agenda.due(time.time()))

    def _seconds_to_spare(self) -> float:
        now = time.monotonic()
        if now < self._retry_at:
            return self._retry_at - now
        until_due, until_look = self._agenda.earliest - time.time(), self._next_look - now
        return max(0, until_due if until_due < until_look + _QUIET_BEFORE_DUE else until_look)

    def _look(self) -> None:
        session = self._session
        self._check_ledger()
        if (changed := self._lookout.look()) is not None:
            if self._lookout.problems != self.snapshot.problems:
                self._next_round = -float("inf")
                for problem in set(self._lookout.problems) - set(self.snapshot.settings.unknown):
                    session.console.error(problem)
            self.snapshot = Snapshot(session.settings, session.chords, self._lookout.problems)
            self._agenda.reconsider(changed if self.ticks else ())
        self._lanes.take_up()
        if self._has_news and not self._conductor.is_busy:
            self._has_news = False
            self._dispatch.alert()

    def _check_ledger(self) -> None:
        ledger = self._session.ledger
        if ledger.is_replaced:
            self._session.console.error(f"The ledger {ledger.path} has been replaced.")
            raise MustRestart

    def _tick(self, chords: list[Chord]) -> None:
        tick = NotedTick(self._session, self._agenda)
        self._conductor.hold(tick.id)  # First, so that an error strands no row that it queued.
        decide_and_queue(tick, chords)
        self._decided, self._has_news = tick.now, True
        self._agenda.note_questions(tick)
        self._conductor.add(tick)

    def _round(self) -> None:
        """Once a minute, all that a tick under cron does besides starting runs."""
        session, dispatch, settings = self._session, self._dispatch, self._session.settings
        if not self.ticks:
            recover_vanished(session, None)
            dispatch.alert()
        else:
            heartbeat, subject = settings.get("alerts", "heartbeat"), f"round {time.time()}"
            dispatch.ping(heartbeat, "start", subject)
            self._tick(self._agenda.due(time.time(), with_sound=True))
            if problems := self._lookout.problems:
                note_own_problem(session, "Ocarina's set-up has a fault", "\n\n".join(problems))
                dispatch.alert()
            dispatch.deliver()
            unheard = dispatch.take_undelivered_alerts()
            dispatch.ping(heartbeat, "fail" if unheard else "success", subject, unheard)
            if settings.get("metrics", "textfile"):
                from ocarina.engine.metrics import write_textfile

                write_textfile(session)
        is_idle = self._agenda.earliest - time.time() > 2 * MINUTE
        if is_idle or time.monotonic() - self._rested > HOUR:
            self._rested = time.monotonic()
            self._conductor.player.rest()

    def _on_settled(self, run: Run) -> None:
        self._has_news = self._has_triggers = True
        console = self._session.console
        if run.error_kind and not console.live:
            console.error(f"Run {run.id} of {run.chord} failed: {run.error_message}")

    def _wind_down(self) -> None:
        conductor = self._conductor
        conductor.stop_starting()
        while conductor.is_busy:
            if time.monotonic() >= (self._stop_by or 0):
                conductor.stop_all(_GRACE_IS_OVER)
            conductor.step(0.1)
        if self._trouble is None:
            report(self._session, self._dispatch)

    def _complain(self, error: Exception) -> None:
        """On stderr when the cause is new, and to the owner without the ledger."""
        settings = self._session.settings
        error = emergency.rescue_ledger(error, settings)
        cause = emergency.explain(error, settings)
        is_new, self._trouble = cause != self._trouble, cause
        if is_new:
            self._session.console.error(cause)
        if is_new or time.monotonic() - self._complained > MINUTE:
            self._complained = time.monotonic()
            emergency.tell_owner(error, cause, settings)
