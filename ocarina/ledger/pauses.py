"""Which chords are paused. It is a file of its own, so that it outlives a corrupt ledger."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ocarina.model.errors import OcarinaError
from ocarina.model.files import locked, replace_file
from ocarina.model.settings import Settings

EVERY_CHORD = "/"
"""The key of a pause for all chords, those yet to be written too. No file gives this name."""
FOREVER = float("inf")


class Pauses:
    """A snapshot. A pause that has ended keeps its end, as times before it must not be run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = os.path.join(settings.var, "pauses.json")
        self._ends = self._load()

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

    def resume(self, chords: Iterable[str], now: float) -> None:
        with self._changing():
            for chord in chords:
                for name in list(self._ends) if chord == EVERY_CHORD else [chord]:
                    if self.until(name) > now:
                        self._ends[name] = now

    def copy(self, old: str, new: str) -> None:
        with self._changing():
            if old in self._ends:
                self._ends[new] = self._ends[old]

    def forget(self, chord: str) -> None:
        with self._changing():
            self._ends.pop(chord, None)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with locked(os.path.join(self._settings.var_folder(), "pauses.lock")):
            self._ends = self._load()
            yield
            replace_file(self._path, json.dumps(self._ends, indent=1).encode(), durable=True)

    def _load(self) -> dict[str, float | None]:
        try:
            with open(self._path, "rb") as file:
                ends = dict(json.load(file))
            return {chord: None if end is None else float(end) for chord, end in ends.items()}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError) as error:
            raise OcarinaError(
                f"{self._path} cannot be read: {error}. Mend it, or remove it to resume all chords."
            ) from None
