"""When each chord must next be decided, for a process that sleeps in between."""

from collections.abc import Iterable

from ocarina.engine.session import Session
from ocarina.engine.tick import Finding, Tick
from ocarina.model.chord import Chord
from ocarina.model.run import Ending
from ocarina.timing.moments import mark_at, moments, top_of_hour
from ocarina.timing.schedule import HOUR, MINUTE

_NEVER = float("inf")


class Agenda:
    """It only says when to look. What is due is for the tick to say."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._times: dict[str, float] = {}
        self._asking: set[str] = set()
        self._stale: set[str] = set()
        """Those that changed while they were being asked."""
        self._broken: set[str] = set()
        self._earliest: float | None = None

    @property
    def earliest(self) -> float:
        if self._earliest is None:
            self._earliest = min(self._times.values(), default=_NEVER)
        return self._earliest

    def reconsider(self, names: Iterable[str]) -> None:
        """Makes these due now, and forgets chords that are gone."""
        chords = self._session.chords
        self._times = {name: at for name, at in self._times.items() if name in chords}
        self._broken &= chords.keys()
        for name in names:
            if name in self._asking:
                self._stale.add(name)
            else:
                self._times[name] = 0
        self._earliest = None

    def due(self, now: float, *, with_sound: bool = False) -> list[Chord]:
        """`with_sound` adds all that are not broken, so that their marks keep up with the clock."""
        names = (
            name
            for name, at in self._times.items()
            if at <= now or (with_sound and name not in self._broken)
        )
        return [self._session.chords[name] for name in sorted(names)]

    def note_questions(self, tick: Tick) -> None:
        """A chord is not asked again until it has answered."""
        for chord in (*tick.put_off, *(question.chord for question in tick.questions)):
            self._asking.add(chord.name)
            self._times.pop(chord.name, None)
        self._earliest = None

    def note_findings(self, findings: Iterable[tuple[Chord, Finding]], now: int) -> None:
        known: dict[object, int] = {}
        for chord, finding in findings:
            name, options = chord.name, chord.options
            self._asking.discard(name)
            is_broken = isinstance(finding, Ending)
            if name in self._session.chords and (is_broken or self._times.get(name, 0) <= now):
                key = (chord.schedule, options.timezone, options.calendar, bool(chord.fault))
                if key not in known:
                    known[key] = self._next_time(chord, now)
                at = max(known[key], now + MINUTE) if is_broken else known[key]
                self._times[name] = 0 if name in self._stale else at
                (self._broken.add if is_broken else self._broken.discard)(name)
            self._stale.discard(name)
        self._earliest = None

    def _next_time(self, chord: Chord, now: int) -> int:
        """Its schedule's next time, or the top of the next hour if that is sooner."""
        almanac = self._session.almanac
        zone = almanac.zone(chord)
        horizon = max(top_of_hour(now + HOUR, zone), now + 1)
        if chord.fault or not chord.schedule:
            return horizon
        try:
            where = (chord.schedule, zone, almanac.bank_days(chord))
            return next((time.at for time in moments(*where, mark_at(now, zone), horizon)), horizon)
        except ValueError:
            return horizon  # The tick reports a calendar that is of no use.


class NotedTick(Tick):
    """A tick that tells the agenda what it finds, at once or when a chord answers."""

    def __init__(self, session: Session, agenda: Agenda) -> None:
        super().__init__(session)
        self._agenda = agenda

    def record(self, findings: list[tuple[Chord, Finding]]) -> None:
        super().record(findings)
        self._agenda.note_findings(findings, self.now)
