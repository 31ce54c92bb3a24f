"""Adding rows, and moving them from `waiting` through `running` to their outcome."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ocarina.ledger.table import TODAY, Table, from_json, to_json
from ocarina.model.run import Ending, Origin, Outcome, Run
from ocarina.timing.moments import Moment

_WAITING = "outcome = 'waiting'"
_AT_HOME = f"{_WAITING} AND offer IS NULL"
_OFFERED = "INDEXED BY runs_offered WHERE offer IS NOT NULL"
_OTHER_ROW = "EXISTS (SELECT 1 FROM runs AS other WHERE other.chord = runs.chord AND other.{})"
# A run on offer may begin at any moment.
_CHORD_IS_RUNNING = "({} OR {})".format(
    *map(_OTHER_ROW.format, ("outcome = 'running'", "offer IS NOT NULL"))
)
# A retry queued by a clock that has since been set back must not wait for it to return.
_IS_READY = "(not_before <= ?2 OR queued > ?2 + 60)"


class Offer(NamedTuple):
    """How far a row has come on its way to a worker. It has one until its ending is in."""

    ticket: str
    queue: str
    holder: str = ""
    """A tick id of the process that looks after it."""
    epoch: str | None = None
    """The broker's, when the run was sent. None if it never has been."""
    listeners: Sequence[str] = ()
    """The workers that may have it."""
    due: int = 0
    """The time that its order was last written for."""
    written: float = 0


class Queue(Table):
    def add(
        self,
        chord: str,
        origin: Origin,
        moment: Moment,
        now: float,
        *,
        tick: str | None = None,
        first_due: int | None = None,
        input: Any = None,
        upstream: dict[str, Any] | None = None,
        webhook: str | None = None,
        request_key: str | None = None,
    ) -> Run:
        """A new waiting row. With no `tick`, it is for the first one that comes by."""
        first_due = moment.at if first_due is None else first_due
        extras = (to_json(input), to_json(upstream), webhook, request_key)
        cursor = self._db.execute(
            "INSERT INTO runs (chord, origin, due, first_due, wall, tick, queued, input, upstream,"
            " webhook, request_key, outcome, attempt, not_before, day) "
            f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'waiting', 1, 0, {TODAY})",
            (chord, origin, moment.at, first_due, moment.wall, tick, now, *extras),
        )
        return self._runs("WHERE id = ?", cursor.lastrowid)[0]

    def add_retry(self, run: Run, now: float, delay: float, tick: str | None) -> None:
        kept = "chord, origin, due, first_due, wall, input, upstream, webhook"
        self._db.execute(
            f"INSERT INTO runs ({kept}, outcome, attempt, series, tick, queued, not_before, day) "
            f"SELECT {kept}, 'waiting', attempt + 1, ?, ?, ?, ?, {TODAY} FROM runs WHERE id = ?",
            (run.series, tick, now, now + delay, run.id),
        )

    def merge(self, run: Run, moment: Moment, tick: str, now: float) -> None:
        """Makes a waiting row stand for a newer time as well."""
        self._db.execute(
            "UPDATE runs SET due = ?, wall = ?, tick = ?, queued = ? WHERE id = ?",
            (moment.at, moment.wall, tick, now, run.id),
        )

    def set_upstream(self, run: Run, upstream: dict[str, Any]) -> None:
        self._db.execute("UPDATE runs SET upstream = ? WHERE id = ?", (to_json(upstream), run.id))

    def hand_to(self, run: Run, tick: str | None) -> None:
        """Makes it wait for that tick. It must be waiting, or its `main` never have begun."""
        self._db.execute(
            "UPDATE runs SET tick = ?, outcome = 'waiting', started = NULL, worker = NULL "
            "WHERE id = ?",
            (tick, run.id),
        )

    def adopt(self, tick: str, chord: str, ready_by: float) -> None:
        """Gives the tick that chord's rows that no tick holds."""
        self._db.execute(
            f"UPDATE runs SET tick = ?1 WHERE {_WAITING} AND tick IS NULL AND chord = ?3 "
            f"AND {_IS_READY}",
            (tick, ready_by, chord),
        )

    def release(self, tick: str, *, only_blocked: bool = False) -> None:
        """Lets go of a tick's waiting rows; or only of those whose chord is running."""
        blocked = f"AND {_CHORD_IS_RUNNING}" if only_blocked else ""
        self._db.execute(
            f"UPDATE runs SET tick = NULL WHERE {_AT_HOME} AND tick = ? {blocked}", (tick,)
        )

    def next_ready(self, tick: str, now: float) -> Run | None:
        """The tick's first row, in name order, that can start now."""
        found = self._runs(
            f"WHERE {_WAITING} AND tick = ?1 AND {_IS_READY} AND NOT {_CHORD_IS_RUNNING} "
            "ORDER BY chord, id LIMIT 1",
            tick,
            now,
        )
        return found[0] if found else None

    def held_by(self, tick: str) -> list[Run]:
        return self._runs(f"WHERE {_AT_HOME} AND tick = ?", tick)

    def ready_among(self, tick: str, now: float, chords: Sequence[str]) -> list[Run]:
        """For each of those chords, the tick's first row, if it can start now."""
        return self._runs(
            f"WHERE id IN (SELECT min(id) FROM runs WHERE {_AT_HOME} AND tick = ?1 AND {_IS_READY} "
            f"AND chord IN (SELECT value FROM json_each(?3)) AND NOT {_CHORD_IS_RUNNING} "
            "GROUP BY chord) ORDER BY chord",
            tick,
            now,
            to_json(chords),
        )

    def set_offer(self, run: Run, offer: Offer | None) -> None:
        self._db.execute(
            "UPDATE runs SET offer = ?, tick = coalesce(nullif(?, ''), tick) WHERE id = ?",
            (to_json(offer), offer and offer.holder, run.id),
        )

    def has_offers(self) -> bool:
        return bool(self._value(f"SELECT 1 FROM runs {_OFFERED}"))

    def offers(self) -> list[tuple[Run, Offer]]:
        runs = self._runs(_OFFERED)
        texts = dict(self._db.execute(f"SELECT id, offer FROM runs {_OFFERED}"))
        return [(run, Offer(*from_json(texts[run.id]))) for run in runs if run.id in texts]

    def offers_to_stop(self) -> list[int]:
        return self._column(f"SELECT id FROM runs {_OFFERED} AND stop_requested")

    def show_output(self, run: Run, output: str) -> None:
        """What a worker's run has printed so far."""
        self._db.execute("UPDATE runs SET output = ? WHERE id = ?", (output, run.id))

    def waiting(self, chord: str | None = None) -> list[Run]:
        if chord is None:
            return self._runs(f"INDEXED BY runs_waiting_of_chord WHERE {_WAITING}")
        return self._runs(f"INDEXED BY runs_waiting_of_chord WHERE {_WAITING} AND chord = ?", chord)

    def waiting_triggers(self) -> int:
        return int(
            self._value(f"SELECT count(*) FROM runs WHERE {_WAITING} AND origin = 'trigger'")
        )

    def running(self, chord: str | None = None) -> list[Run]:
        if chord is None:
            return self._runs("WHERE outcome = 'running'")
        return self._runs("WHERE outcome = 'running' AND chord = ?", chord)

    def by_request_key(self, chord: str, key: str) -> Run | None:
        found = self._runs("WHERE chord = ? AND request_key = ?", chord, key)
        return found[0] if found else None

    def start(self, run: Run, now: float, worker: str | None = None) -> Run:
        self._db.execute(
            "UPDATE runs SET outcome = 'running', started = ?, worker = ? WHERE id = ?",
            (now, worker, run.id),
        )
        return run._replace(outcome="running", started=now, worker=worker)

    def request_stop(self, run: Run) -> None:
        self._db.execute("UPDATE runs SET stop_requested = 1 WHERE id = ?", (run.id,))

    def stops_requested(self) -> list[int]:
        return self._column("SELECT id FROM runs WHERE outcome = 'running' AND stop_requested")

    def finish(self, run: Run, outcome: Outcome, ending: Ending, now: float) -> Run:
        """A row that had not begun keeps its offer, which has yet to be withdrawn."""
        kind, message, error_type, traceback = ending.error or (None,) * 4
        duration_ms = None if ending.duration is None else round(ending.duration * 1000)
        texts = (error_type, traceback, to_json(ending.result), ending.output)
        self._db.execute(
            "UPDATE runs SET outcome = ?, finished = ?, duration_ms = ?, error_kind = ?, "
            "error_message = ?, error_type = ?, traceback = ?, result = ?, output = ?, "
            "offer = CASE outcome WHEN 'waiting' THEN offer END WHERE id = ?",
            (outcome, now, duration_ms, kind, message, *texts, run.id),
        )
        return run._replace(
            outcome=outcome,
            finished=now,
            duration_ms=duration_ms,
            error_kind=kind,
            error_message=message,
        )

    def pass_over(self, run: Run, outcome: Outcome, reason: str, now: float) -> Run:
        """Ends a waiting row as `skipped` or `missed`."""
        self._db.execute(
            "UPDATE runs SET outcome = ?, finished = ?, error_message = ? WHERE id = ?",
            (outcome, now, reason, run.id),
        )
        return run._replace(outcome=outcome, finished=now, error_message=reason)
