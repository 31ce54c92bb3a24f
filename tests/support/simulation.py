"""The real decision code and ledger under a scripted clock, with no processes."""

from datetime import UTC, datetime
from unittest import mock

from ocarina.engine.passes import decide_and_queue
from ocarina.engine.session import Session
from ocarina.engine.settling import settle
from ocarina.engine.tick import Tick
from ocarina.model.run import Ending
from ocarina.model.settings import Settings
from tests.support.home import instant


class Simulation:
    def __init__(self, home, zone="UTC"):
        self.home = home
        self.session = Session(self._settings(zone), rehearsal=True)
        self.ledger = self.session.ledger

    def move_to(self, zone):
        self.session.refresh(self._settings(zone))

    def begin(self, at):
        """A tick that has read the marks and the clock, and no more."""
        with mock.patch("time.time", return_value=instant(at) if isinstance(at, str) else at):
            return Tick(self.session)

    def finish(self, tick, play=True):
        with mock.patch("time.time", return_value=tick.now):
            decide_and_queue(tick, self.session.chords.values())
            assert not tick.questions
            while play and (run := self.ledger.queue.next_ready(tick.id, tick.now)):
                run = self.ledger.queue.start(run, tick.now)
                settle(self.session, self.session.chords[run.chord], run, Ending(), tick.id)

    def tick(self, *times, play=True):
        for at in times:
            self.finish(self.begin(at), play)

    def hourly(self, first, hours):
        self.tick(*(instant(first) + 3600 * hour for hour in range(hours)))

    def rows(self, chord):
        return self.ledger.history.recent(chord, 1_000_000)[::-1]

    def told(self, chord):
        """Each row's outcome and the local time that it is for."""
        return [
            (row.outcome, f"{datetime.fromtimestamp(row.wall, UTC):%d %H:%M}")
            for row in self.rows(chord)
        ]

    def _settings(self, zone):
        sections = {"ocarina": {"timezone": zone, "keep_days": 1000}}
        return Settings(str(self.home.path), sections, inherited={})
