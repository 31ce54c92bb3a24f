"""Looking through a whole ledger for damage. That is slow, so it is done only on suspicion."""

import json
import os
import sqlite3
from collections import deque
from contextlib import closing, suppress

from ocarina.ledger.opening import (
    SUSPECT,
    THROWAWAY,
    Damage,
    is_corruption,
    open_draft,
    open_existing,
)

_SCHEMA = "SELECT type, name, sql FROM sqlite_master"
_JSON_COLUMNS = {
    "runs": ("input", "upstream", "result", "offer"),
    "cues": ("result",),
    "messages": ("payload",),
}


def may_be_damage(error: BaseException) -> bool:
    """Whether a ledger that is damaged, rather than locked or out of space, could raise it."""
    if not isinstance(error, sqlite3.DatabaseError):
        return isinstance(error, ValueError | TypeError | LookupError | ArithmeticError)
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
    return is_corruption(error) or code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


def suspect(path: str) -> None:
    """Asks the next tick to look, for its own work may never touch the damaged part."""
    with suppress(OSError):
        os.close(os.open(path + SUSPECT, os.O_CREAT, 0o600))


def clear_suspicion(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path + SUSPECT)


def find_damage(path: str) -> str | None:
    try:
        with closing(open_existing(path)) as db:
            _inspect(db)
    except (sqlite3.DatabaseError, ValueError, TypeError) as error:
        if not may_be_damage(error):
            raise
        # SQLite may quote a damaged value, which is neither readable nor safe to show.
        return str(error) if is_corruption(error) else "some of it cannot be read"
    return None


def _inspect(db: sqlite3.Connection) -> None:
    """SQLite's own check knows nothing of what the names and texts should be."""
    if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise Damage("it fails SQLite's integrity check")
    with closing(open_draft(THROWAWAY)) as fresh:
        expected = set(fresh.execute(_SCHEMA))
    if missing := expected - set(db.execute(_SCHEMA)):
        raise Damage("its {} {} is missing or changed".format(*min(missing)))
    for table in (name for kind, name, _ in expected if kind == "table"):
        deque(db.execute(f"SELECT * FROM {table}"), maxlen=0)
        for column in _JSON_COLUMNS.get(table, ()):
            for (text,) in db.execute(f"SELECT {column} FROM {table} WHERE {column} NOT NULL"):
                json.loads(text)
