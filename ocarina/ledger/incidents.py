"""What the owner has been told, and has yet to be."""

from typing import NamedTuple

from ocarina.ledger.table import TODAY, Table

_NOTICE_DAYS = 90


class Incident(NamedTuple):
    chord: str
    in_a_row: int = 0
    """Troubles since the chord last did well."""
    untold: int = 0
    """Troubles that no message has counted yet."""
    run: int = 0
    """The row of the latest trouble."""
    is_open: bool = False
    """Whether the last word to the owner was that the chord is failing."""
    alerted: float | None = None
    recovered: float | None = None


class Notice(NamedTuple):
    """Something to say once."""

    key: str
    title: str
    body: str
    avoid: str | None = None
    """A channel that must not carry it."""


class Incidents(Table):
    def get(self, chord: str) -> Incident:
        row = self._db.execute("SELECT * FROM incidents WHERE chord = ?", (chord,)).fetchone()
        return Incident(*(row or (chord,)))

    def all(self) -> list[Incident]:
        return list(map(Incident._make, self._db.execute("SELECT * FROM incidents")))

    def save(self, incident: Incident) -> None:
        self._db.execute("INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?)", incident)

    def note_success(self, chord: str) -> None:
        self._db.execute("UPDATE incidents SET in_a_row = 0 WHERE chord = ?", (chord,))

    def forget(self, chord: str) -> None:
        self._db.execute("DELETE FROM incidents WHERE chord = ?", (chord,))

    def notify_once(self, notice: Notice) -> None:
        """Does nothing if a notice with that key has been given."""
        self._db.execute(
            "INSERT OR IGNORE INTO notices (key, title, body, avoid, day) "
            f"VALUES (?, ?, ?, ?, {TODAY})",
            notice,
        )

    def untold_notices(self) -> list[Notice]:
        rows = self._db.execute("SELECT key, title, body, avoid FROM notices WHERE NOT told")
        return list(map(Notice._make, rows))

    def mark_notices_told(self) -> None:
        self._db.execute("UPDATE notices SET told = 1, title = '', body = '' WHERE NOT told")

    def expire_notices(self) -> None:
        self._db.execute(f"DELETE FROM notices WHERE told AND day < {TODAY} - {_NOTICE_DAYS}")
