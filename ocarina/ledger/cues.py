"""What each parent last gave the chords that run `after` it.

A cue is fresh until the child's next run has used it.
"""

from typing import Any

from ocarina.ledger.table import Table, from_json, to_json


class Cues(Table):
    def give(self, child: str, parent: str, due: int, result: Any) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO cues VALUES (?, ?, 1, ?, ?)",
            (child, parent, due, to_json(result)),
        )

    def withdraw(self, child: str, parent: str) -> None:
        self._db.execute(
            "UPDATE cues SET fresh = 0 WHERE child = ? AND parent = ?", (child, parent)
        )

    def fresh(self) -> dict[str, dict[str, int]]:
        """For each child, its parents that have given a fresh cue, and when each was due."""
        found: dict[str, dict[str, int]] = {}
        for child, parent, due in self._db.execute(
            "SELECT child, parent, due FROM cues WHERE fresh"
        ):
            found.setdefault(child, {})[parent] = due
        return found

    def use(self, child: str) -> dict[str, Any]:
        """The latest result of each parent."""
        self._db.execute("UPDATE cues SET fresh = 0 WHERE child = ?", (child,))
        rows = self._db.execute("SELECT parent, result FROM cues WHERE child = ?", (child,))
        return {parent: from_json(result) for parent, result in rows}
