"""What imported `shouldRun`s have answered, so that an open page does not keep running them."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from ocarina.engine.forecast import is_imported
from ocarina.engine.session import Session
from ocarina.model.chord import Chord

_KEPT_FOR = 300
_MOST_KEPT = 2000

T = TypeVar("T")


class Memory:
    def __init__(self) -> None:
        self._kept: dict[tuple[object, str], tuple[object, float, Any]] = {}
        self._guard = threading.Lock()

    def recall(
        self,
        session: Session,
        question: object,
        chords: Sequence[Chord],
        find: Callable[[Sequence[Chord]], Sequence[T]],
        holds_until: Callable[[T], float | None],
    ) -> list[T]:
        """What `find` gives for each chord, in order."""
        now, pauses = time.time(), session.pauses()
        stamps = {
            c.name: _stamp(session, c, pauses.until(c.name)) for c in chords if is_imported(c)
        }
        found: dict[str, T] = {}
        for name, stamp in stamps.items():
            kept = self._kept.get((question, name))
            if kept and kept[0] == stamp and 0 < kept[1] - now <= _KEPT_FOR:
                found[name] = kept[2]
        missing = [chord for chord in chords if chord.name not in found]
        for chord, answer in zip(missing, find(missing), strict=True):
            found[chord.name] = answer
            if chord.name in stamps:
                until = min(holds_until(answer) or now + _KEPT_FOR, now + _KEPT_FOR)
                self._keep((question, chord.name), (stamps[chord.name], until, answer))
        return [found[chord.name] for chord in chords]

    def _keep(self, key: tuple[object, str], entry: tuple[object, float, Any]) -> None:
        with self._guard:
            self._kept[key] = entry
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]


def _stamp(session: Session, chord: Chord, paused_until: float) -> object:
    """Changes when the chord is edited, paused or played."""
    edited, ledger, name = None, session.ledger, chord.name
    with suppress(OSError):
        edited = os.stat(chord.path).st_ctime_ns
    runs = (ledger.history.recent(name, 1), ledger.queue.running(name))
    return edited, chord.options, chord.fault, paused_until, runs, ledger.standings.get(name)
