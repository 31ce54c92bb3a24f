"""Facts about the ledger as a whole."""

from typing import Any

from ocarina.ledger.table import TODAY, Table
from ocarina.timing.schedule import DAY, HOUR

_SET_BACK_FROM = "set back from"
_LENT = "lent mark "
_LENT_FOR = HOUR


class Meta(Table):
    def get(self, key: str) -> Any:
        return self._value("SELECT value FROM meta WHERE key = ?", key)

    def set(self, key: str, value: float | str) -> None:
        self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    @property
    def last_tick(self) -> float | None:
        last: float | None = self.get("last_tick")
        return last

    @property
    def set_back_from(self) -> int:
        """The last tick before the clock was last set far back; 0 if it never was."""
        return self.get(_SET_BACK_FROM) or 0

    @property
    def day(self) -> int:
        """On how many days a tick has run."""
        return int(self._value(f"SELECT {TODAY}"))

    def lend_mark(self, chord: str, at: int) -> None:
        """That chord's mark, now at `at`, is dropped after an hour unless a tick has moved it."""
        self.set(f"{_LENT}{chord}", at)

    def lent_mark(self, chord: str) -> int | None:
        at: int | None = self.get(f"{_LENT}{chord}")
        return at

    def keep_mark(self, chord: str) -> None:
        self._db.execute("DELETE FROM meta WHERE key = ?", (f"{_LENT}{chord}",))

    def note_tick(self, now: float) -> bool:
        """Returns whether this is the first tick of a day, however far the clock has jumped."""
        last = self.last_tick
        self.set("last_tick", now)
        if last is not None and now < last - DAY:
            self.set(_SET_BACK_FROM, last)
        if (self.get("floor") or 0) > now + DAY:
            self.set("floor", now)
        new_day = last is None or last // DAY != now // DAY
        if new_day:
            self.set("day", self.day + 1)
        self._drop_lent_marks(now - _LENT_FOR)
        return new_day

    def _drop_lent_marks(self, before: float) -> None:
        lent = f"FROM meta WHERE key GLOB '{_LENT}*' AND value < ?"
        for key, at in self._db.execute(f"SELECT key, value {lent}", (before,)).fetchall():
            chord = key.removeprefix(_LENT)
            self._db.execute("DELETE FROM marks WHERE chord = ? AND at = ?", (chord, at))
            self.keep_mark(chord)
