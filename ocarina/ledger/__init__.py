"""The queue and the history, in SQLite. All SQL is in this package."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import DatabaseError

from ocarina.ledger.cues import Cues
from ocarina.ledger.history import History
from ocarina.ledger.incidents import Incidents
from ocarina.ledger.marks import Marks
from ocarina.ledger.meta import Meta
from ocarina.ledger.opening import SUSPECT, THROWAWAY, Damage, LedgerError, connect, is_corruption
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
        self._file = _identity(path)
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

    @property
    def is_replaced(self) -> bool:
        """Whether it has been set aside or removed since it was opened."""
        return _identity(self.path) != self._file

    def check_if_suspected(self) -> None:
        """Raises if another process has met damage in it, and that is really there."""
        if self.path != THROWAWAY and os.path.exists(self.path + SUSPECT):
            from ocarina.ledger.damage import clear_suspicion, find_damage

            if damage := find_damage(self.path):
                raise Damage(damage)
            clear_suspicion(self.path)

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


def _identity(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None
