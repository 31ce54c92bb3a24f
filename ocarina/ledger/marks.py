"""How far each chord has been decided."""

from collections.abc import Iterable

from ocarina.ledger.table import Table

StoredMark = tuple[int, int | None]
"""An instant, and the highest local time so far unless the chord's zone was unknown."""


class Marks(Table):
    def all(self) -> dict[str, StoredMark]:
        return {row[0]: row[1:] for row in self._db.execute("SELECT chord, at, wall FROM marks")}

    def at(self, chord: str) -> int | None:
        at: int | None = self._value("SELECT at FROM marks WHERE chord = ?", chord)
        return at

    def move(self, moves: Iterable[tuple[str, int, int | None, int | None]]) -> None:
        """Each move is a chord, its new mark, and the instant that it is moved from.

        A mark goes back only from where the mover saw it, so a slow tick undoes no later one.
        """
        self._db.executemany(
            "INSERT INTO marks (chord, at, wall) VALUES (?1, ?2, ?3) "
            "ON CONFLICT DO UPDATE SET at = ?2, wall = ?3 WHERE at < ?2 OR at = ?4",
            moves,
        )

    def last_wall(self, chord: str) -> int | None:
        """The local time of the last run that its own timing gave it, for `oncePer`."""
        wall: int | None = self._value("SELECT last_wall FROM marks WHERE chord = ?", chord)
        return wall

    def set_last_wall(self, chord: str, wall: int) -> None:
        self._db.execute("UPDATE marks SET last_wall = ? WHERE chord = ?", (wall, chord))
