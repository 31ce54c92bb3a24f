"""What a tick would do, with nothing queued or played."""

from typing import NamedTuple

from ocarina.engine.decision import Entry
from ocarina.engine.queueing import backfill_entries, entries_for
from ocarina.engine.session import Session
from ocarina.engine.tick import Finding, Tick
from ocarina.model.chord import Chord
from ocarina.model.run import Ending


class Preview(NamedTuple):
    entries: list[tuple[Chord, Entry]]
    faults: list[tuple[Chord, str]]


def preview(session: Session, hour_ending: int | None = None) -> Preview:
    tick = Tick(session, hour_ending)
    findings = tick.decide(session.chords.values())
    if tick.questions:
        findings += _ask(tick)
    found = Preview([], [])
    for chord, finding in sorted(findings, key=lambda pair: pair[0].name):
        if isinstance(finding, Ending):
            assert finding.error
            found.faults.append((chord, finding.error.message))
        elif hour_ending is not None:
            found.entries.extend((chord, e) for e in backfill_entries(session, chord, finding))
        elif finding.due:
            found.entries.extend((chord, e) for e in entries_for(session, chord, finding, tick.now))
    return found


def _ask(tick: Tick) -> list[tuple[Chord, Finding]]:
    from ocarina.engine.asking import ask_all, inquiry_for

    findings: list[tuple[Chord, Finding]] = []
    inquiries = [inquiry_for(tick, question, findings.extend) for question in tick.questions]
    ask_all(tick.session, tick.id, inquiries)
    return findings
