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
from ocarina.model.errors import OcarinaError
from ocarina.model.run import Run, RunError

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_STOPS_WITHIN = 12


def play_to_the_end(session: Session, dispatch: Dispatch, tick: Tick) -> None:
    with closing(Conductor(session, dispatch)) as conductor:
        conductor.add(tick)
        _conduct(session, conductor, attended=session.rehearsal)


def attend_to_workers(session: Session) -> None:
    """Passes requests to stop on to the workers, for the runs that no tick is looking after."""
    queue = session.ledger.queue
    if not (to_stop := queue.offers_to_stop()):
        return
    with dispatching(session) as dispatch:
        with closing(Conductor(session, dispatch)) as conductor:
            conductor.adopts = {run.chord for run, _ in queue.offers() if run.id in to_stop}
            conductor.hold(new_tick_id(session.settings))
            conductor.stop_starting()
            _stop_remote(session, conductor)
        report(session, dispatch)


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
        conductor.adopts = {chord.name, *_descendants(session, chord.name)}
        conductor.hold(tick, patient=True)
        if _conduct(session, conductor, attended=True):
            # Given up on, so it must not be played later behind its owner's back.
            with ledger.transaction():
                for attempt in ledger.history.attempts(run):
                    if attempt.outcome == "waiting":
                        ledger.queue.pass_over(attempt, "skipped", STOPPED.message, time.time())
        report(session, dispatch)
    return ledger.history.attempts(run)[-1]


def _descendants(session: Session, name: str) -> set[str]:
    found: set[str] = set()
    pending = [name]
    while pending:
        children = {child.name for child in session.children.get(pending.pop(), ())} - found
        found |= children
        pending += children
    return found


def _conduct(session: Session, conductor: Conductor, *, attended: bool) -> bool:
    """Returns whether a signal cut it short. If `attended`, remote runs are seen to their end."""
    received: list[int] = []
    if attended:
        conductor.stays_for_workers = float("inf")

    def on_signal(number: int) -> None:
        received.append(number)
        conductor.player.wake()

    with catching_signals(on_signal):
        while conductor.is_busy:
            if received:
                conductor.stop_all(_reason(received[0]))
                if attended:
                    attended = False
                    _stop_remote(session, conductor)
            conductor.step(float("inf"))
            if session.ledger.is_replaced:
                # The new one knows nothing of these runs, so their chords could overlap.
                raise OcarinaError(
                    f"The ledger {session.ledger.path} was replaced or moved while chords were "
                    "being played. Any that were still running have been ended."
                )
    return bool(received)


def _stop_remote(session: Session, conductor: Conductor) -> None:
    """The request stands in the ledger, so if no answer comes, the next tick passes it on."""
    conductor.stop_remote()
    deadline = time.monotonic() + _STOPS_WITHIN
    while session.ledger.queue.offers_to_stop() and time.monotonic() < deadline:
        conductor.step(0.1)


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
