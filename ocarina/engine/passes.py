"""The ways in: a tick, a rehearsal or backfill, a dry run, and one run on request."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ocarina.engine.alerts import note_long_runs, note_own_problem
from ocarina.engine.dispatch import Dispatch
from ocarina.engine.session import Session
from ocarina.engine.takeover import clear_killed_builds, recover_vanished, take_over_waiting
from ocarina.engine.tick import Tick
from ocarina.model.chord import Chord


def run_tick(
    session: Session, hour_ending: int | None = None, problems: Sequence[str] = ()
) -> None:
    """Discover, decide, queue, play, report. With `hour_ending`, for that hour and no other.

    `problems` are faults in Ocarina's own set-up that do not stop it, for the owner to hear of.
    """
    chords = session.chords.values()
    tick = Tick(session, hour_ending)
    heartbeat = session.settings.get("alerts", "heartbeat") if hour_ending is None else None

    with dispatching(session) as dispatch:
        dispatch.ping(heartbeat, "start", f"tick {tick.id}")
        decide_and_queue(tick, chords)
        if problems:
            note_own_problem(session, "Ocarina's set-up has a fault", "\n\n".join(problems))
        dispatch.deliver()
        queue = session.ledger.queue
        if tick.questions or tick.put_off or queue.has_offers() or queue.held_by(tick.id):
            from ocarina.engine.foreground import play_to_the_end

            play_to_the_end(session, dispatch, tick)
        report(session, dispatch)
        unheard = dispatch.take_undelivered_alerts()
        dispatch.ping(heartbeat, "fail" if unheard else "success", f"tick {tick.id}", unheard)


def decide_and_queue(tick: Tick, chords: Iterable[Chord]) -> None:
    """The first half of a tick, after which its rows are `waiting` and its questions known."""
    session, ledger = tick.session, tick.session.ledger
    ledger.check_if_suspected()
    recover_vanished(session, tick.id)
    clear_killed_builds(session)
    findings = tick.decide(tick.without_remote_runs(chords))
    if tick.hour_ending is not None:
        tick.record(findings)
        return
    with ledger.transaction():
        is_new_day = ledger.meta.note_tick(tick.now)
        take_over_waiting(session, tick.id, tick.now)
        tick.record(findings)
        tick.mark_new_questions()
        note_long_runs(session, tick.now, but={chord.name for chord in tick.put_off})
    if is_new_day:
        _forget_what_is_old(session)


def report(session: Session, dispatch: Dispatch) -> None:
    dispatch.flush()
    if session.settings.get("metrics", "textfile") and not session.rehearsal:
        from ocarina.engine.metrics import write_textfile

        write_textfile(session)


@contextmanager
def dispatching(session: Session) -> Iterator[Dispatch]:
    dispatch = Dispatch(session)
    try:
        yield dispatch
    finally:
        dispatch.close()


def _forget_what_is_old(session: Session) -> None:
    ledger, settings = session.ledger, session.settings
    with ledger.transaction():
        ledger.history.expire(settings.keep_days)
        ledger.outbox.expire(settings.keep_days)
        ledger.incidents.expire_notices()
    if os.path.isdir(os.path.join(settings.var, "envs")):
        from ocarina.environments import forget_unused
        from ocarina.kinds import environment_owners

        forget_unused(settings, environment_owners(session.chords.values()), ledger.meta.day)
