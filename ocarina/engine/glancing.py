"""Asking `shouldRun` for someone who would rather not know than wait."""

import time
from collections.abc import Sequence
from contextlib import closing

from ocarina.engine.asking import Asker, Inquiry
from ocarina.engine.session import Session
from ocarina.engine.settling import STOPPED
from ocarina.kinds import Call, command_for
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.player.player import Player


def ask_briefly(session: Session, tick: str, inquiries: Sequence[Inquiry], deadline: float) -> None:
    """Those that need an install, or are not done by `deadline` (monotonic), get no answer."""
    if time.monotonic() >= deadline:
        return
    with closing(Player()) as player:
        asker = Asker(session, player)
        for inquiry in inquiries:
            if not _needs_install(session, inquiry.chord):
                asker.add(tick, inquiry)
        while asker.is_busy():
            if time.monotonic() >= deadline:
                asker.cancel(STOPPED)
            for performance in player.poll(0.1):
                asker.take(performance)


def _needs_install(session: Session, chord: Chord) -> bool:
    try:
        return bool(command_for(chord, Call(session.settings, "")).setup)
    except ChordError:
        return False  # Asking reports it.
