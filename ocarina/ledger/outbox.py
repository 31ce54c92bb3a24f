"""Messages, from before they are sent until some time after."""

import json
from collections.abc import Iterable
from contextlib import closing
from typing import Literal, NamedTuple

from ocarina.ledger.table import TODAY, Table
from ocarina.model.message import Message
from ocarina.model.run import Run
from ocarina.timing.schedule import DAY

State = Literal["waiting", "sent", "refused", "expired"]

RETRY_DAYS = 3
NOT_KEPT = "(not kept)"
"""The summary of a message that is erased once its fate is known, whatever that is."""
_ENDED_KEPT = 20_000
_FULL_BATCH_BYTES = 8 * 2**20
"""A backlog of large mails must not all be in memory at once."""
_WAITING = "state = 'waiting'"
# Some builds of SQLite would leave erased text in the file's free pages.
_OVERWRITE = "PRAGMA secure_delete = ON"


class Queued(NamedTuple):
    id: int
    chord: str | None
    is_overdue: bool
    message: Message


class Record(NamedTuple):
    """What is shown of a message."""

    id: int
    state: State
    channel: str
    destination: str
    created: float
    chord: str | None
    run: int | None
    error: str | None
    summary: str


class Outbox(Table):
    def add(
        self,
        message: Message,
        summary: str,
        *,
        run: Run | None = None,
        fingerprint: bytes | None = None,
        alert_text: str | None = None,
    ) -> None:
        """Does nothing if an attempt at the same run has one like it, waiting or sent."""
        source = (run.chord, run.id, run.series) if run else (None, None, None)
        content = (message.channel, message.destination, json.dumps(message.payload), summary)
        self._db.execute(
            "INSERT INTO messages (channel, destination, payload, summary, chord, run, "
            "series, created, fingerprint, is_alert, fallback, day) "
            f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, {TODAY}) "
            "ON CONFLICT DO UPDATE SET state = 'waiting', run = excluded.run, day = excluded.day, "
            "payload = excluded.payload "
            "WHERE state IN ('refused', 'expired') AND run != excluded.run",
            (*content, *source, message.created, fingerprint, bool(alert_text), alert_text),
        )

    def destinations(self) -> list[tuple[str, str]]:
        """Each channel and destination that has messages waiting."""
        query = f"SELECT DISTINCT channel, destination FROM messages WHERE {_WAITING}"
        return self._db.execute(query).fetchall()

    def first_waiting(self, channel: str, destination: str, count: int, now: float) -> list[Queued]:
        # Overdue by the clock and by days with ticks, so neither a jump nor a holiday ends one.
        rows = self._db.execute(
            f"SELECT id, chord, day <= {TODAY} - {RETRY_DAYS} AND abs(? - created) > ?, payload, "
            f"created FROM messages WHERE {_WAITING} AND channel = ? AND destination = ? "
            "ORDER BY id LIMIT ?",
            (now, RETRY_DAYS * DAY, channel, destination, count),
        )
        batch, size = [], 0
        with closing(rows):
            for id, chord, overdue, text, made in rows:
                message = Message(channel, destination, json.loads(text), made)
                batch.append(Queued(id, chord, bool(overdue), message))
                if (size := size + len(text)) > _FULL_BATCH_BYTES:
                    break
        return batch

    def record(self, outcomes: Iterable[tuple[int, State, str | None]]) -> None:
        """Each outcome is a message's id, its new state, and what went wrong."""
        self._db.execute(_OVERWRITE)
        self._db.executemany(
            "UPDATE messages SET state = ?2, error = ?3, tries = tries + 1, "
            f"payload = CASE WHEN ?2 = 'sent' OR (?2 != 'waiting' AND summary = '{NOT_KEPT}') "
            "THEN NULL ELSE payload END WHERE id = ?1",
            outcomes,
        )

    def forget_alerts(self) -> None:
        """For as long as one may quote text that is not to be stored."""
        self._db.execute(_OVERWRITE)
        self._db.execute(
            f"INSERT OR REPLACE INTO meta VALUES ('forgets alerts until', {TODAY} + ?)",
            (3 * RETRY_DAYS,),
        )

    def forgets_alerts(self) -> bool:
        query = f"SELECT value >= {TODAY} FROM meta WHERE key = 'forgets alerts until'"
        return bool(self._value(query))

    def last_id(self) -> int:
        return int(self._value("SELECT max(id) FROM messages") or 0)

    def fallbacks(self, up_to_id: int) -> list[tuple[str, str | None]]:
        """The text and error of each alert that did not arrive at its first chance."""
        return self._db.execute(
            "SELECT fallback, error FROM messages "
            "WHERE fallback IS NOT NULL AND id <= ? AND state != 'sent'",
            (up_to_id,),
        ).fetchall()

    def clear_fallbacks(self, up_to_id: int) -> None:
        query = "UPDATE messages SET fallback = NULL WHERE fallback IS NOT NULL AND id <= ?"
        self._db.execute(query, (up_to_id,))

    def waiting_count(self, *, alerts_only: bool = False) -> int:
        alerts = "AND is_alert" if alerts_only else ""
        return int(self._value(f"SELECT count(*) FROM messages WHERE {_WAITING} {alerts}"))

    def waiting(self, count: int) -> list[Record]:
        return self._records(f"{_WAITING} LIMIT ?", count)

    def of_run(self, run: Run, count: int = -1) -> list[Record]:
        """What all attempts at that run have given."""
        return self._records("series = ? ORDER BY id LIMIT ?", run.series, count)

    def refusal(self, run: Run) -> str | None:
        """Why a message of this attempt was refused, if one was."""
        query = "SELECT error FROM messages WHERE series = ? AND run = ? AND state = 'refused'"
        cause: str | None = self._value(query, run.series, run.id)
        return cause

    def trim(self) -> None:
        """A run that may yet be retried keeps its messages, or it would send them again."""
        self._db.execute(
            f"DELETE FROM messages WHERE id <= ? AND NOT {_WAITING} AND coalesce(series, 0) NOT IN "
            "(SELECT coalesce(series, id) FROM runs WHERE outcome = 'waiting' UNION "
            "SELECT coalesce(series, id) FROM runs WHERE outcome = 'running')",
            (self.last_id() - _ENDED_KEPT,),
        )

    def expire(self, keep_days: int) -> None:
        query = f"DELETE FROM messages WHERE NOT {_WAITING} AND day < {TODAY} - ?"
        self._db.execute(query, (max(keep_days, 2 * RETRY_DAYS),))

    def _records(self, clauses: str, *parameters: object) -> list[Record]:
        query = f"SELECT {', '.join(Record._fields)} FROM messages WHERE {clauses}"
        return list(map(Record._make, self._db.execute(query, parameters)))
