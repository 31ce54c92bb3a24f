"""Opening a ledger, and bringing it to the current format."""

import sqlite3

from ocarina.ledger.schema import APPLICATION_ID, STEPS
from ocarina.model.errors import OcarinaError
from ocarina.model.files import locked

THROWAWAY = ":memory:"
WAIT_FOR_LOCK = 120


class LedgerError(OcarinaError):
    pass


def connect(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=WAIT_FOR_LOCK, isolation_level=None)
    try:
        # A run is started only once that is on disk, or a power cut could double it.
        db.execute("PRAGMA synchronous = FULL")
        if path == THROWAWAY:
            _migrate(db, path)
        elif _version(db, path) < len(STEPS):
            # SQLite does not wait for its turn to change the journal mode, so we do.
            with locked(f"{path}.upgrade"):
                _migrate(db, path)
    except BaseException:
        db.close()
        raise
    return db


def is_corruption(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _version(db: sqlite3.Connection, path: str) -> int:
    version, application, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise LedgerError(f"{path} is another program's database. Move it away, or use --home.")
    if version > len(STEPS):
        raise LedgerError(
            f"{path} has format {version}, from a newer release, and this one reads up to "
            f"{len(STEPS)}. It was left untouched. Upgrade Ocarina."
        )
    return int(version)


def _migrate(db: sqlite3.Connection, path: str) -> None:
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("BEGIN IMMEDIATE")
    with db:
        for step in STEPS[_version(db, path) :]:
            for statement in step.split(";"):
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(STEPS)}")
