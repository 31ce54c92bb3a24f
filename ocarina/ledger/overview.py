"""Questions about many chords at once, whose cost does not grow with the history."""

from typing import NamedTuple

from ocarina.ledger.table import Table
from ocarina.model.run import Outcome


class Slice(NamedTuple):
    """The rows of one chord that have one outcome and are due in one stretch of time."""

    number: int
    outcome: Outcome
    rows: int
    newest_id: int


class Overview(Table):
    def waiting_triggers(self, ready_by: float) -> list[tuple[str, str | None]]:
        """Each chord that has some and the tick that holds them, longest wait first."""
        return self._db.execute(
            "SELECT chord, tick FROM runs INDEXED BY runs_waiting WHERE outcome = 'waiting' "
            "AND origin = 'trigger' AND not_before <= ? AND offer IS NULL "
            "GROUP BY tick, chord ORDER BY min(id)",
            (ready_by,),
        ).fetchall()

    def in_trouble(self) -> list[str]:
        """The chords that are broken, whose last run failed, or that wait to be retried."""
        return self._column(
            "SELECT chord FROM standings WHERE failures_in_a_row OR fault IS NOT NULL UNION ALL "
            "SELECT chord FROM runs INDEXED BY runs_waiting WHERE outcome = 'waiting' "
            "AND attempt > 1"
        )

    def slices(self, chord: str, since: int, until: int, seconds: int) -> list[Slice]:
        """Sums up the rows in stretches of that length, which are numbered from `since`."""
        rows = self._db.execute(
            "SELECT (due - ?2) / ?4, outcome, count(*), max(id) FROM runs "
            "WHERE chord = ?1 AND due >= ?2 AND due < ?3 GROUP BY 1, 2",
            (chord, since, until, seconds),
        )
        return list(map(Slice._make, rows))
