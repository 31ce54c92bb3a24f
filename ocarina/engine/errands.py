"""Playing commands that are no runs, such as installs, and waiting for them."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing

from ocarina.engine.folders import errand_folder
from ocarina.engine.presence import new_tick_id
from ocarina.engine.session import Session
from ocarina.model.command import Command
from ocarina.player.performance import Performance
from ocarina.player.player import Player

_AT_ONCE = 4
_NOTHING = Command(("/bin/sh", "-c", ":"), "/", {})


def setup_errand(
    session: Session,
    next_command: Callable[[str], Command | None],
    on_setup: Callable[[str], None],
) -> Performance:
    """Plays what `next_command(folder)` gives for as long as that is setup, and nothing else."""
    folder = errand_folder(session.settings, new_tick_id(session.settings))

    def next_setup() -> Command:
        if not os.path.exists(folder.path):
            folder.create({})
        command = next_command(folder.path)
        return command if command and command.setup else _NOTHING

    return Performance(folder, next_setup, session.mask, on_setup=on_setup)


def play_all(performances: Iterable[Performance]) -> None:
    """Returns when each has its ending. Their folders are left to the caller."""
    waiting, going = deque(performances), 0
    with closing(Player()) as player:
        while waiting or going:
            while waiting and going < _AT_ONCE:
                player.start(waiting.popleft())
                going += 1
            going -= len(player.poll(1))


def run_errands(errands: Iterable[Performance]) -> None:
    """Plays them all, and removes their folders."""
    errands = list(errands)
    try:
        play_all(errands)
    finally:
        for errand in errands:
            errand.folder.remove()
