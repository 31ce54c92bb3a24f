"""How far each chord has been decided."""

import json
from collections.abc import Sequence

from ocarina.ledger.table import Table

StoredMark = tuple[int, int | None]
"""An instant, and the highest local time so far unless the chord's zone was unknown."""


class Marks(Table):
    def all(self) -> dict[str, StoredMark]:
        marks: dict[str, StoredMark] = {}
        query = "SELECT at, wall, json_group_array(chord) FROM marks GROUP BY at, wall"
        for at, wall, chords in self._db.execute(query):  # Most share one.
            marks.update(dict.fromkeys(json.loads(chords), (at, wall)))
        return marks

    def at(self, chord: str) -> int | None:
        at: int | None = self._value("SELECT at FROM marks WHERE chord = ?", chord)
        return at

    def move(self, chords: Sequence[str], mark: StoredMark, seen_at: int | None) -> None:
        """A mark goes back only from where the mover saw it, so a slow tick undoes no later one."""
        self._db.execute(
            "INSERT INTO marks (chord, at, wall) SELECT value, ?2, ?3 FROM json_each(?1) "
            "WHERE true ON CONFLICT DO UPDATE SET at = ?2, wall = ?3 WHERE at < ?2 OR at = ?4",
            (json.dumps(chords), *mark, seen_at),
        )

    def last_wall(self, chord: str) -> int | None:
        """The local time of the last run that its own timing gave it, for `oncePer`."""
        wall: int | None = self._value("SELECT last_wall FROM marks WHERE chord = ?", chord)
        return wall

    def set_last_wall(self, chord: str, wall: int) -> None:
        self._db.execute("UPDATE marks SET last_wall = ? WHERE chord = ?", (wall, chord))
