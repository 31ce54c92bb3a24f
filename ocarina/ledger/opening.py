"""Opening a ledger, and bringing it to the current format.

A ledger is made under another name and then renamed, so one that is empty has been damaged. Its
folder is locked while that happens, or a process could pair the new file with the old one's log.
"""

import os
import sqlite3
from contextlib import closing, suppress

from ocarina.ledger.schema import APPLICATION_ID, STEPS
from ocarina.model.errors import OcarinaError
from ocarina.model.files import locked_folder

THROWAWAY = ":memory:"
WAIT_FOR_LOCK = 120
COMPANIONS = ("-wal", "-shm")
DRAFT = ".new"
SUSPECT = ".suspect"
_SMALLEST_DATABASE = 512


class LedgerError(OcarinaError):
    pass


class Damage(sqlite3.DatabaseError):
    """Corruption that SQLite does not report by itself."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def connect(path: str) -> sqlite3.Connection:
    if path == THROWAWAY:
        return open_draft(path)
    folder = os.path.dirname(path)
    with locked_folder(folder, shared=True):
        if os.path.lexists(path):
            return open_existing(path)
    with locked_folder(folder):
        if not os.path.lexists(path):
            put_draft_in_place(path)
        return open_existing(path)


def open_existing(path: str) -> sqlite3.Connection:
    # SQLite would take such a file for a new database, and delete the log beside it.
    if (size := os.path.getsize(path)) < _SMALLEST_DATABASE:
        raise Damage(f"the file has only {size} bytes")
    return _open(path, oldest_version=1)


def open_draft(path: str) -> sqlite3.Connection:
    """Creates it, or goes on where a killed process stopped."""
    return _open(path, oldest_version=0)


def put_draft_in_place(path: str) -> None:
    with closing(open_draft(path + DRAFT)) as db:
        db.execute("PRAGMA journal_mode = WAL")  # Last, so that all else is in the one file.
    for companion in COMPANIONS:
        with suppress(FileNotFoundError):
            os.unlink(path + companion)
    os.replace(path + DRAFT, path)


def is_corruption(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _open(path: str, oldest_version: int) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=WAIT_FOR_LOCK, isolation_level=None)
    try:
        # A run is started only once that is on disk, or a power cut could double it.
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
        if (version := _version(db, path)) < oldest_version:
            raise Damage("it has no format version")
        if version < len(STEPS):
            _migrate(db, path)
    except BaseException:
        _close_untouched(db, path)
        raise
    return db


def _close_untouched(db: sqlite3.Connection, path: str) -> None:
    """The last to close would move a log into the file, unless it can only read."""
    from pathlib import Path

    with closing(db), suppress(OSError, sqlite3.Error, UnicodeError):
        if os.path.getsize(f"{path}-wal"):
            uri = f"{Path(path).absolute().as_uri()}?mode=ro"
            with closing(sqlite3.connect(uri, uri=True)) as reader:
                reader.execute("PRAGMA user_version")
                db.close()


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
    db.execute("BEGIN IMMEDIATE")
    with db:
        for step in STEPS[_version(db, path) :]:
            for statement in step.split(";"):
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(STEPS)}")
