"""Which chords are paused. It is a file of its own, so that it outlives a corrupt ledger."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ocarina.model.errors import OcarinaError
from ocarina.model.files import locked, replace_file
from ocarina.model.settings import Settings
from ocarina.timing.schedule import CLOCK_SLACK

EVERY_CHORD = "/"
"""The key of a pause for all chords, those yet to be written too. No file gives this name."""
FOREVER = float("inf")


class Pauses:
    """A snapshot. A pause that has ended keeps its end, as times before it must not be run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = os.path.join(settings.var, "pauses.json")
        self._ends: dict[str, float | None] = {}
        self._resumed: set[str] = set()
        self._load()
        if self._resumed_in_the_future():
            with self._changing():
                self._ends.update(dict.fromkeys(self._resumed_in_the_future(), 0))

    def until(self, chord: str) -> float:
        """When its pause ends or ended; 0 if it never had one."""
        end = self._ends.get(chord, self._ends.get(EVERY_CHORD, 0))
        return FOREVER if end is None else end

    def pause(self, chords: Iterable[str], until: float = FOREVER) -> None:
        """A pause for EVERY_CHORD never shortens one that a chord has of its own."""
        end = None if until == FOREVER else until
        with self._changing():
            for chord in chords:
                if chord == EVERY_CHORD:
                    self._ends = {n: e for n, e in self._ends.items() if self.until(n) >= until}
                self._ends[chord] = end
                self._resumed.discard(chord)

    def resume(self, chords: Iterable[str], now: float) -> None:
        with self._changing():
            for chord in chords:
                for name in list(self._ends) if chord == EVERY_CHORD else [chord]:
                    if self.until(name) > now:
                        self._ends[name] = now
                        self._resumed.add(name)

    def copy(self, old: str, new: str) -> None:
        with self._changing():
            if old in self._ends:
                self._ends[new] = self._ends[old]
                (self._resumed.add if old in self._resumed else self._resumed.discard)(new)

    def forget(self, chord: str) -> None:
        with self._changing():
            self._ends.pop(chord, None)

    def _resumed_in_the_future(self) -> list[str]:
        """The clock has been set back since. That must not pause them again."""
        return [name for name in self._resumed if self.until(name) > time.time() + CLOCK_SLACK]

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with locked(os.path.join(self._settings.var_folder(), "pauses.lock")):
            self._load()
            yield
            entries = {
                name: {"resumed": end} if name in self._resumed else end
                for name, end in self._ends.items()
            }
            replace_file(self._path, json.dumps(entries, indent=1).encode(), durable=True)

    def _load(self) -> None:
        self._ends, self._resumed = {}, set()
        try:
            with open(self._path, "rb") as file:
                entries = dict(json.load(file))
            for name, end in entries.items():
                if isinstance(end, dict):
                    self._resumed.add(name)
                    (end,) = end.values()
                self._ends[name] = None if end is None else float(end)
        except FileNotFoundError:
            pass
        except (ValueError, TypeError) as error:
            raise OcarinaError(
                f"{self._path} cannot be read: {error}. Mend it, or remove it to resume all chords."
            ) from None
