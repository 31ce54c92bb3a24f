"""Setting a corrupt ledger aside. It is never deleted."""

import os
import sqlite3
from contextlib import closing, suppress

from ocarina.ledger.meta import Meta
from ocarina.ledger.opening import connect, is_corruption
from ocarina.model.files import locked


def set_aside(path: str, now: int) -> str | None:
    """Returns where it went, or None if another tick has already replaced it."""
    with locked(f"{path}.replace"):
        if _is_sound(path):
            return None
        stem, suffix = os.path.splitext(path)
        kept, draft = f"{stem}.corrupt-{now}-{os.getpid()}{suffix}", f"{stem}.new{suffix}"
        with closing(connect(draft)) as db:
            # What ran before now is unknown, so none of it may run again.
            Meta(db).set("floor", now)
        os.link(path, kept)
        for companion in ("-wal", "-shm"):
            with suppress(FileNotFoundError):
                os.rename(path + companion, kept + companion)
        os.replace(draft, path)
        return kept


def _is_sound(path: str) -> bool:
    try:
        with closing(connect(path)) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if is_corruption(error):
            return False
        raise
