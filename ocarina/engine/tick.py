"""One tick's decisions: from the marks and the clock to rows in the queue."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ocarina.engine.alerts import note_long_runs
from ocarina.engine.followers import cue_mended
from ocarina.engine.presence import new_tick_id
from ocarina.engine.queueing import queue_backfill, queue_verdict
from ocarina.engine.session import Session
from ocarina.engine.troubles import clear_fault, load_failure, note_fault
from ocarina.engine.windows import Verdict, Window, Windows
from ocarina.ledger.marks import StoredMark
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.run import Ending
from ocarina.timing.schedule import HOUR

Finding = Verdict | Ending
"""What is due for a chord, or the failure that kept that from being known."""


class Question(NamedTuple):
    """A chord that must be imported to be decided."""

    chord: Chord
    window: Window


class Tick:
    def __init__(self, session: Session, hour_ending: int | None = None) -> None:
        """With `hour_ending`, it decides the hour up to that time, and moves no mark."""
        self.session = session
        self.id = new_tick_id(session.settings)
        self.hour_ending = hour_ending
        # Marks first: then one that is ahead of the clock cannot be a later tick's.
        self._marks = session.ledger.marks.all()
        self.now = int(time.time())
        self.until = self.now if hour_ending is None else hour_ending
        meta = session.ledger.meta
        floor = meta.get("floor") or 0
        self._windows = Windows(session.almanac, self.until, floor, meta.set_back_from)
        self._paused: set[str] = set()
        self.questions: list[Question] = []
        self.put_off: list[Chord] = []
        """Those with a run at a worker, which may have ended since anyone looked."""

    def without_remote_runs(self, chords: Iterable[Chord]) -> list[Chord]:
        """The others are `put_off`, so that only they wait for the broker."""
        away = {run.chord for run, _ in self.session.ledger.queue.offers()}
        here: list[Chord] = []
        for chord in chords:
            (self.put_off if chord.name in away else here).append(chord)
        return here

    def decide_put_off(self) -> None:
        """Their `questions` replace the earlier ones."""
        chords, self.put_off, self.questions = self.put_off, [], []
        self.record(self.decide(chords))
        if self.hour_ending is None:
            self.mark_new_questions()
            note_long_runs(self.session, self.now)

    def decide(self, chords: Iterable[Chord]) -> list[tuple[Chord, Finding]]:
        """Finds what it can without importing anything. The rest is left in `questions`."""
        findings: list[tuple[Chord, Finding]] = []
        pauses = self.session.pauses()
        debugging = self.session.console.debugging
        for chord in chords:
            paused_until = pauses.until(chord.name)
            if self.hour_ending is not None and paused_until <= self.now:
                paused_until = 0
            if is_paused := paused_until > self.now:
                self._paused.add(chord.name)
            if debugging:
                state = ", which is paused" if is_paused else ""
                self.session.console.debug(f"Considering whether to run {chord.name}{state}")
            try:
                if chord.fault and not is_paused:
                    raise ChordError(chord.fault)
                ends = float("inf") if is_paused else paused_until
                window = self._windows.open(chord, self._start(chord), ends)
            except ChordError as error:
                findings.append((chord, load_failure(self.session, str(error))))
                continue
            if verdict := self._windows.verdict(chord, window):
                findings.append((chord, verdict))
                if debugging:
                    self.explain(chord, window, verdict)
            else:
                self.questions.append(Question(chord, window))
        return findings

    def explain(self, chord: Chord, window: Window, verdict: Verdict) -> None:
        if not window.times:
            self.session.console.debug(f"{chord.name} has no new time to be considered for")
        elif chord.has_should_run:
            self.session.console.debug(f"shouldRun() returned {bool(verdict.due)} for {chord.name}")
        else:
            self.session.console.debug(f"The schedule of {chord.name} is due")

    def mark_new_questions(self) -> None:
        """So that a new chord's first time is not lost if this tick dies before the answer."""
        self._move_marks((chord, None) for chord, _ in self.questions)

    def record(self, findings: list[tuple[Chord, Finding]]) -> None:
        """Queues what is due and moves the marks, in one transaction."""
        session, ledger = self.session, self.session.ledger
        with ledger.transaction():
            broken = set(ledger.standings.broken()) - self._paused
            due = [
                (chord, self._still_undecided(chord, finding))
                for chord, finding in findings
                if isinstance(finding, Verdict) and (finding.due or finding.unknown)
            ]
            if self.hour_ending is None:
                self._move_marks(findings)
                for name in broken - session.chords.keys():
                    clear_fault(session, name)
            for chord, finding in findings:
                if isinstance(finding, Ending):
                    note_fault(session, chord, finding, self.now)
                elif chord.name in broken and self.hour_ending is None:
                    clear_fault(session, chord.name)
                    cue_mended(session, chord, self.id)
            for chord, verdict in due:
                queue = queue_verdict if self.hour_ending is None else queue_backfill
                queue(session, chord, verdict, self.now, self.id)

    def _start(self, chord: Chord) -> StoredMark | None:
        if self.hour_ending is None:
            return self._marks.get(chord.name)
        return self.hour_ending - HOUR, None

    def _still_undecided(self, chord: Chord, verdict: Verdict) -> Verdict:
        """Leaves out the times that another tick has decided since this one read the marks."""
        decided = self.session.ledger.marks.at(chord.name)
        seen = self._marks.get(chord.name)
        if self.hour_ending is not None or decided is None or (seen and seen[0] == decided):
            return verdict
        return verdict._replace(
            due=[moment for moment in verdict.due if moment.at > decided],
            unknown=[moment for moment in verdict.unknown if moment.at > decided],
        )

    def _move_marks(self, findings: Iterable[tuple[Chord, Finding | None]]) -> None:
        """A chord with no verdict keeps its mark, or if it is new, gets its first."""
        moves: defaultdict[tuple[StoredMark, StoredMark | None], list[str]] = defaultdict(list)
        for chord, finding in findings:
            seen = self._marks.get(chord.name)
            if isinstance(finding, Verdict):
                # A broken chord's zone is not known, so neither is its local time.
                mark: StoredMark = (finding.until.at, None) if chord.fault else finding.until
                moves[mark, seen].append(chord.name)
            elif seen is None:
                moves[(self._windows.start_of_new(chord), None), None].append(chord.name)
        for (mark, seen), names in moves.items():
            self.session.ledger.marks.move(names, mark, seen and seen[0])
