"""Setting a corrupt ledger aside. It is never deleted."""

import os
import sqlite3
from contextlib import closing, suppress

from ocarina.ledger.damage import clear_suspicion, find_damage
from ocarina.ledger.incidents import Incidents, Notice
from ocarina.ledger.meta import Meta
from ocarina.ledger.opening import (
    COMPANIONS,
    DRAFT,
    connect,
    open_draft,
    open_existing,
    put_draft_in_place,
)
from ocarina.model.files import locked_folder
from ocarina.timing.schedule import DAY

_NOTICE = "corrupt ledger"
_RECENT = 33 * DAY


def set_aside(path: str, now: int) -> str | None:
    """Returns what to tell the owner, or None if it is sound, as when another tick came first.

    The new ledger tells them too, unless `note_told` is called.
    """
    with locked_folder(os.path.dirname(path)):
        if not (damage := os.path.exists(path) and find_damage(path)):
            clear_suspicion(path)
            return None
        stem, suffix = os.path.splitext(path)
        kept = f"{stem}.corrupt-{now}-{os.urandom(2).hex()}{suffix}"
        story = (
            f"The ledger {path} was corrupt: {damage}. It is kept as {kept}, with its history, "
            "waiting runs and unsent messages. A new one runs all times from now on. "
            "Pauses and core.state are as they were."
        )
        with closing(open_draft(path + DRAFT)) as db, db:
            db.execute("BEGIN")
            # What ran before now is unknown, so none of it may run again.
            Meta(db).set("floor", now)
            db.executemany(
                "INSERT OR REPLACE INTO marks (chord, last_wall, at) VALUES (?, ?, ?)",
                [(*row, now) for row in _last_runs(path, now)],
            )
            db.execute("DELETE FROM notices")
            Incidents(db).notify_once(Notice(_NOTICE, "Ocarina's ledger was corrupt", story))
        for part in ("", *COMPANIONS):
            with suppress(FileNotFoundError):
                os.link(path + part, kept + part)
        # After a kill from here on, the next process finds no ledger, and takes the draft.
        os.unlink(path)
        put_draft_in_place(path)
        clear_suspicion(path)
        return story


def note_told(path: str) -> None:
    with closing(connect(path)) as db:
        db.execute("UPDATE notices SET told = 1 WHERE key = ?", (_NOTICE,))


def _last_runs(path: str, now: int) -> list[tuple[str, int]]:
    """What `oncePer` needs in order not to run twice in a period, if that can still be read."""
    with suppress(sqlite3.DatabaseError, ValueError), closing(open_existing(path)) as db:
        return db.execute(
            "SELECT chord, last_wall FROM marks WHERE typeof(chord) = 'text' "
            "AND typeof(last_wall) = 'integer' AND last_wall BETWEEN ?1 - ?2 AND ?1 + ?2",
            (now, _RECENT),
        ).fetchall()
    return []
