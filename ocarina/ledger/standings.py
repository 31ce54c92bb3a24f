"""Each chord's running totals, which outlast the history that they sum up."""

from typing import NamedTuple

from ocarina.ledger.table import Table

DURATION_BUCKETS = (0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600, float("inf"))


class Standing(NamedTuple):
    chord: str
    job_name: str | None = None
    fault: str | None = None
    """Why the chord could not be evaluated at the last try."""
    last_success: float | None = None
    failures: int = 0
    failures_in_a_row: int = 0
    postponed_until: float | None = None
    postponed_for: float | None = None


_COLUMNS = ", ".join(Standing._fields)


class Standings(Table):
    def get(self, chord: str) -> Standing:
        row = self._db.execute(f"SELECT {_COLUMNS} FROM standings WHERE chord = ?", (chord,))
        return Standing(*(row.fetchone() or (chord,)))

    def all(self) -> dict[str, Standing]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM standings")
        return {row[0]: Standing._make(row) for row in rows}

    def broken(self) -> list[str]:
        return self._column("SELECT chord FROM standings WHERE fault IS NOT NULL")

    def save(self, standing: Standing) -> None:
        slots = ", ".join("?" * len(standing))
        self._db.execute(
            f"INSERT OR REPLACE INTO standings ({_COLUMNS}) VALUES ({slots})", standing
        )

    def absorb(self, chord: str, other: str) -> None:
        """Adds another chord's totals to this one's."""
        ours, theirs = self.get(chord), self.get(other)
        newest = max(ours, theirs, key=lambda standing: standing.last_success or 0)
        self.save(newest._replace(chord=chord, failures=ours.failures + theirs.failures))
        self._db.execute(
            "INSERT INTO durations SELECT ?, up_to, count, seconds FROM durations WHERE chord = ? "
            "ON CONFLICT DO UPDATE SET count = count + excluded.count, "
            "seconds = seconds + excluded.seconds",
            (chord, other),
        )

    def observe(self, chord: str, seconds: float) -> None:
        up_to = next(bound for bound in DURATION_BUCKETS if seconds <= bound)
        self._db.execute(
            "INSERT INTO durations VALUES (?1, ?2, 1, ?3) "
            "ON CONFLICT DO UPDATE SET count = count + 1, seconds = seconds + ?3",
            (chord, up_to, seconds),
        )

    def durations(self) -> list[tuple[str, float, int, float]]:
        """Chord, bucket, and the count and seconds of the attempts in that bucket alone."""
        return self._db.execute("SELECT chord, up_to, count, seconds FROM durations").fetchall()
