"""What the parts of the ledger share."""

import json
import sqlite3
from typing import Any

from ocarina.model.run import Run

TODAY = "coalesce((SELECT value FROM meta WHERE key = 'day'), 0)"
"""SQL for the number of days on which a tick has run, which is what ages things."""

_RUN_COLUMNS = ", ".join(Run._fields).replace("series", "coalesce(series, id)")


class Table:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def _value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self._db.execute(query, parameters).fetchone()
        return row[0] if row else None

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._db.execute(query, parameters)]

    def _runs(self, clauses: str, *parameters: object) -> list[Run]:
        rows = self._db.execute(f"SELECT {_RUN_COLUMNS} FROM runs {clauses}", parameters)
        return list(map(Run._make, rows))


def to_json(value: Any) -> str | None:
    return None if value is None else json.dumps(value)


def from_json(text: str | None) -> Any:
    return None if text is None else json.loads(text)
