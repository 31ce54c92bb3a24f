"""Reading and pruning past runs."""

from collections.abc import Sequence

from ocarina.ledger.table import TODAY, Table, from_json
from ocarina.model.run import Run, RunDetails

FEWEST_ROWS = 10
MOST_ROWS = 10_000
LARGEST_ID = 2**63 - 1
_ENDED = "outcome NOT IN ('waiting', 'running')"
_BY_TIMING = "origin IN ('schedule', 'catch-up', 'backfill')"


class History(Table):
    def get(self, run_id: int) -> Run | None:
        found = self._runs("WHERE id = ?", run_id)
        return found[0] if found else None

    def details(self, run_id: int) -> RunDetails:
        given, upstream, webhook, result, error_type, traceback, output = (
            self._db.execute(
                "SELECT input, upstream, webhook, result, error_type, traceback, output "
                "FROM runs WHERE id = ?",
                (run_id,),
            ).fetchone()
            or (None,) * 7
        )
        values = (from_json(given), from_json(upstream) or {}, webhook, from_json(result))
        return RunDetails(*values, error_type, traceback, output or "")

    def recent(self, chord: str, count: int) -> list[Run]:
        """Newest first."""
        return self._runs("WHERE chord = ? ORDER BY id DESC LIMIT ?", chord, count)

    def last_started(self, chord: str) -> Run | None:
        found = self._runs(
            "WHERE chord = ? AND started IS NOT NULL ORDER BY id DESC LIMIT 1", chord
        )
        return found[0] if found else None

    def search(
        self,
        *,
        chord: str | None = None,
        outcomes: Sequence[str] = (),
        since: int | None = None,
        until: int | None = None,
        before_id: int | None = None,
        limit: int = -1,
    ) -> list[Run]:
        """Newest first. Rows due from `since`, inclusive, to `until`, exclusive."""
        filters = {"chord = ?": chord, "due >= ?": since, "due < ?": until, "id < ?": before_id}
        given = {clause: value for clause, value in filters.items() if value is not None}
        clauses = [*given, f"outcome IN ({', '.join('?' * len(outcomes))})" if outcomes else "1"]
        if chord is None and outcomes and "success" not in outcomes:
            clauses.append("outcome != 'success'")  # Only these words let SQLite use that index.
        query = f"WHERE {' AND '.join(clauses)} ORDER BY id DESC LIMIT ?"
        return self._runs(query, *given.values(), *outcomes, limit)

    def attempts(self, run: Run) -> list[Run]:
        """All attempts at the same run, in order."""
        same = "chord = ? AND due = ? AND coalesce(series, id) = ?"
        return self._runs(f"WHERE {same} ORDER BY id", run.chord, run.due, run.series)

    def by_timing_since(self, chord: str, since: int) -> list[Run]:
        """The rows that stand for that chord's due times from `since` on."""
        return self._runs(f"WHERE chord = ? AND due >= ? AND {_BY_TIMING}", chord, since)

    def final_outcomes(self, chord: str, count: int) -> list[str]:
        return self._column(
            "SELECT outcome FROM runs WHERE chord = ? AND started IS NOT NULL "
            "AND outcome IN ('success', 'failed_final') ORDER BY id DESC LIMIT ?",
            chord,
            count,
        )

    def usual_duration(self, chord: str) -> float | None:
        """The median, in seconds, of its latest successes."""
        lengths = sorted(
            self._column(
                "SELECT duration_ms FROM (SELECT duration_ms, outcome FROM runs WHERE chord = ? "
                "ORDER BY id DESC LIMIT 200) WHERE outcome = 'success' "
                "AND duration_ms IS NOT NULL LIMIT 21",
                chord,
            )
        )
        return lengths[len(lengths) // 2] / 1000 if lengths else None

    def trim(self, chord: str) -> None:
        self._forget(chord, MOST_ROWS)

    def expire(self, keep_days: int) -> None:
        """Days rise with ids, so it reads no row after the first that is young enough."""
        young = f"SELECT id FROM runs WHERE day >= {TODAY} - ? ORDER BY id LIMIT 1"
        first_kept = self._value(young, keep_days) or LARGEST_ID
        old = "SELECT DISTINCT chord FROM runs NOT INDEXED WHERE id < ?"
        for chord in self._column(old, first_kept):
            self._forget(chord, FEWEST_ROWS, first_kept)

    def _forget(self, chord: str, newest_kept: int, first_kept: int = LARGEST_ID) -> None:
        self._db.execute(
            f"DELETE FROM runs WHERE chord = ?1 AND {_ENDED} AND id <= min(?3 - 1, "
            "(SELECT id FROM runs WHERE chord = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2))",
            (chord, newest_kept, first_kept),
        )
