"""Recording that a chord is in trouble, or out of it. `alerts` decides what to say."""

from ocarina.engine.followers import skip_descendants
from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.run import Ending, RunError

_FAULT_LIMIT = 4000


def note_trouble(session: Session, chord: Chord, run_id: int) -> None:
    incident = session.ledger.incidents.get(chord.name)
    in_a_row = incident.in_a_row + 1
    threshold = chord.options.alert_after
    # Those below the threshold are counted once it is reached.
    news = 0 if in_a_row < threshold else threshold if in_a_row == threshold else 1
    session.ledger.incidents.save(
        incident._replace(in_a_row=in_a_row, untold=incident.untold + news, run=run_id)
    )


def note_fault(session: Session, chord: Chord, ending: Ending, now: int) -> None:
    """The chord cannot be evaluated. An unchanged fault stays one row."""
    assert ending.error
    ledger = session.ledger
    session.failed = True
    session.console.progress(f"{chord.name} is broken: {ending.error.message}")
    standing = ledger.standings.get(chord.name)
    latest = ledger.incidents.get(chord.name).run
    if standing.fault != ending.error.message or not latest:
        run = ledger.queue.add(chord.name, "discovery", session.almanac.moment(chord, now), now)
        run = ledger.queue.finish(run, "failed_final", ending, now)
        latest = run.id
        if standing.fault is None:
            skip_descendants(session, run)
        ledger.standings.save(
            standing._replace(fault=ending.error.message, failures=standing.failures + 1)
        )
        ledger.history.trim(chord.name)
    note_trouble(session, chord, latest)


def load_failure(session: Session, fault: str) -> Ending:
    return Ending(RunError("load", session.mask.text(fault, _FAULT_LIMIT)))


def clear_fault(session: Session, name: str) -> None:
    standing = session.ledger.standings.get(name)
    session.ledger.standings.save(standing._replace(fault=None))
    if not standing.failures_in_a_row:
        session.ledger.incidents.note_success(name)
