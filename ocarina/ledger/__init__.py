"""The queue and the history, in SQLite. All SQL is in this package."""

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import DatabaseError

from ocarina.ledger.cues import Cues
from ocarina.ledger.history import History
from ocarina.ledger.incidents import Incidents
from ocarina.ledger.marks import Marks
from ocarina.ledger.meta import Meta
from ocarina.ledger.opening import THROWAWAY, LedgerError, connect, is_corruption
from ocarina.ledger.outbox import Outbox
from ocarina.ledger.overview import Overview
from ocarina.ledger.queue import Queue
from ocarina.ledger.standings import Standings

__all__ = ["FILE_NAME", "THROWAWAY", "DatabaseError", "Ledger", "LedgerError", "is_corruption"]

FILE_NAME = "ledger.sqlite"
_TABLES_BY_CHORD = ("marks", "runs", "standings", "durations", "incidents", "messages")


class Ledger:
    """One connection, for one thread."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._db = db = connect(path)
        self.meta = Meta(db)
        self.marks = Marks(db)
        self.queue = Queue(db)
        self.history = History(db)
        self.standings = Standings(db)
        self.cues = Cues(db)
        self.incidents = Incidents(db)
        self.outbox = Outbox(db)
        self.overview = Overview(db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with no other writer in between. An inner one joins the outer."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def knows(self, chord: str) -> bool:
        """Whether any run is recorded under that name."""
        return bool(self.history.recent(chord, 1))

    def rename(self, old: str, new: str) -> None:
        with self.transaction():
            for table in _TABLES_BY_CHORD:
                self._db.execute(f"UPDATE OR REPLACE {table} SET chord=? WHERE chord=?", (new, old))
            for column in ("child", "parent"):
                self._db.execute(
                    f"UPDATE OR REPLACE cues SET {column}=? WHERE {column}=?", (new, old)
                )

    def close(self) -> None:
        self._db.close()
