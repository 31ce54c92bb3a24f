"""Playing until all is done, and ending cleanly when told to."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from ocarina.engine.conductor import Conductor
from ocarina.engine.dispatch import Dispatch
from ocarina.engine.passes import dispatching, report
from ocarina.engine.presence import new_tick_id
from ocarina.engine.session import Session
from ocarina.engine.settling import STOPPED
from ocarina.engine.takeover import recover_vanished
from ocarina.engine.tick import Tick
from ocarina.model.chord import Chord
from ocarina.model.run import Run, RunError

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def play_to_the_end(session: Session, dispatch: Dispatch, tick: Tick) -> None:
    with closing(Conductor(session, dispatch)) as conductor:
        conductor.add(tick)
        _conduct(conductor)


def run_now(session: Session, chord: Chord, given: Any = None, at: int | None = None) -> Run:
    """Plays one chord, with its retries and children, and returns its last attempt."""
    tick, now = new_tick_id(session.settings), time.time()
    ledger = session.ledger
    recover_vanished(session, None)
    for other in ledger.queue.running(chord.name):
        session.console.progress(f"Waiting for run {other.id} of {chord.name} to end")
    moment = session.almanac.moment(chord, now if at is None else at)
    run = ledger.queue.add(chord.name, "trigger", moment, now, tick=tick, input=given)
    with dispatching(session) as dispatch, closing(Conductor(session, dispatch)) as conductor:
        conductor.hold(tick, patient=True)
        if _conduct(conductor):
            # Given up on, so it must not be played later behind its owner's back.
            with ledger.transaction():
                for attempt in ledger.history.attempts(run):
                    if attempt.outcome == "waiting":
                        ledger.queue.pass_over(attempt, "skipped", STOPPED.message, time.time())
        report(session, dispatch)
    return ledger.history.attempts(run)[-1]


def _conduct(conductor: Conductor) -> bool:
    """Returns whether a signal cut it short."""
    received: list[int] = []

    def on_signal(number: int) -> None:
        received.append(number)
        conductor.player.wake()

    with catching_signals(on_signal):
        while conductor.is_busy:
            if received:
                conductor.stop_all(_reason(received[0]))
            conductor.step(float("inf"))
    return bool(received)


def _reason(number: int) -> RunError:
    if number == signal.SIGINT:
        return STOPPED
    return RunError(
        "interrupted", f"It was ended, because Ocarina got {signal.Signals(number).name}."
    )


@contextmanager
def catching_signals(handler: Callable[[int], None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so."""
    caught = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = [signal.signal(number, lambda got, _: handler(got)) for number in caught]
    try:
        yield
    finally:
        for number, previous in zip(caught, before, strict=True):
            signal.signal(number, previous)
