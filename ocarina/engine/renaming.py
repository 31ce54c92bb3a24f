"""Renaming a chord, with all that is kept under its name.

The new name gets the mark, state and pause before the file moves, and the old name loses them
after. So whichever file a tick finds, even after a crash, no time runs twice or is lost; and a
rename that was cut short is finished by asking for it again.
"""

import os
import time
from typing import NamedTuple

from ocarina import environments
from ocarina.discovery.walk import check_name, walk
from ocarina.engine.session import Session
from ocarina.engine.takeover import recover_vanished
from ocarina.engine.wording import command
from ocarina.kinds import TASK_FILE, Source, read_chords
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError

_STALE_TICK_MARGIN = 30


class Renamed(NamedTuple):
    old: str
    new: str
    paths: tuple[str, str] | None
    """Where the file or folder was and is, unless it had its new name already."""
    followers: list[Chord]
    """The chords whose `after` still has the old name."""
    kept_own_state: bool
    """Whether both names had a state, so that the old one's was left where it is."""


def rename(session: Session, old: str, new: str, *, merge: bool = False) -> Renamed:
    """`old` may be a chord whose name was already changed by hand. `merge` joins two histories."""
    ledger = session.ledger
    if _is_past_name(session, old):
        new, paths = session.chord(new).name, None
    else:
        chord = session.chord(old)
        old, (new, paths) = chord.name, _target(session, chord, new)
    recover_vanished(session, None)
    with ledger.transaction():
        _refuse_if_in_use(session, old, new, merge)
        if paths:
            _copy_mark(session, old, new)
            ledger.meta.lend_mark(new, ledger.marks.at(new) or 0)
    with ledger.transaction():  # No tick can queue or start a run until this ends.
        _refuse_if_in_use(session, old, new, merge)
        kept_own_state = _move_files(session, old, new, paths)
        if not paths:
            _copy_mark(session, new, old)
        _move_rows(session, old, new)
    followers = [c for c in session.chords.values() if old in (p.name for p in c.options.after)]
    session.refresh()
    return Renamed(old, new, paths, followers, kept_own_state)


def _is_past_name(session: Session, name: str) -> bool:
    ledger = session.ledger
    has_own_mark = ledger.marks.at(name) not in (None, ledger.meta.lent_mark(name))
    return name not in session.chords and (has_own_mark or ledger.knows(name))


def _target(session: Session, chord: Chord, written: str) -> tuple[str, tuple[str, str]]:
    """The new name, and where the file or folder that gives it is and will be."""
    root, folder = session.settings.chords, os.path.dirname(chord.path)
    is_folder = os.path.basename(chord.path) == TASK_FILE and folder != root
    path, suffix = (folder, "") if is_folder else (chord.path, os.path.splitext(chord.path)[1])
    name = written.removesuffix(suffix)
    if written.endswith("/"):
        name += os.path.basename(chord.name)
    check_name(name)
    if name in session.chords:
        raise OcarinaError(f"There is already a chord called {name!r}. Choose another name.")
    if is_folder and name.startswith(f"{chord.name}/"):
        raise OcarinaError(f"{path} cannot be moved into itself. Choose another name.")
    if not is_folder and not _is_named_by_its_file(session, chord, name):
        raise OcarinaError(
            f"{chord.name} is not named by a file of its own, but in {chord.path}. "
            f"Change the name there yourself, then move its history, state and pause with: "
            f"{command(session, 'mv', chord.name, name)}"
        )
    target = os.path.join(root, name + suffix)
    # On a disk that ignores letter case, the file itself answers to its new name.
    is_itself = name.casefold() == chord.name.casefold() and os.path.exists(target)
    if os.path.lexists(target) and not (is_itself and os.path.samefile(target, path)):
        raise OcarinaError(f"{target} is already there. Choose another name, or remove it.")
    if os.path.islink(path) and os.path.dirname(target) != os.path.dirname(path):
        raise OcarinaError(
            f"{path} is a link, which may not work from another folder. "
            "Link it anew as you want it, remove the old link, and run this again."
        )
    return name, (path, target)


def _is_named_by_its_file(session: Session, chord: Chord, new: str) -> bool:
    if os.path.splitext(chord.path)[0] != os.path.join(session.settings.chords, chord.name):
        return False
    source = Source(chord.path, new, session.settings)
    return [found.name for found in read_chords(source)] == [new]


def _refuse_if_in_use(session: Session, old: str, new: str, merge: bool) -> None:
    for name in (old, new):
        if session.ledger.queue.running(name):
            raise OcarinaError(
                f"{name} is running. Wait for it, or end it with: {command(session, 'stop', name)}"
            )
    if session.ledger.knows(new) and not merge:
        raise OcarinaError(
            f"The name {new!r} has a history of its own. Choose another, or add --merge to join "
            f"that of {old!r} to it."
        )


def _copy_mark(session: Session, source: str, target: str) -> None:
    """Only forwards, so that no time which either name has decided is decided again."""
    marks = session.ledger.marks
    if mark := marks.all().get(source):
        marks.move([target], mark, None)
        walls = [wall for wall in map(marks.last_wall, (source, target)) if wall is not None]
        if walls:
            marks.set_last_wall(target, max(walls))


def _move_files(session: Session, old: str, new: str, paths: tuple[str, str] | None) -> bool:
    """Returns whether the new name kept a state of its own."""
    states, pauses = session.states, session.pauses()
    state = states.load(old)
    if paths:  # Whatever the new name has was left by a chord that is gone.
        states.forget(new)
        pauses.forget(new)
    keeps_own = bool(state) and states.load(new) not in ({}, state)
    if state and not keeps_own:
        states.save(new, state)
    pauses.copy(old, new)
    if paths:
        try:
            _move_chord_file(session, new, *paths)
        except (OSError, OcarinaError):
            states.forget(new)
            pauses.forget(new)
            raise
    environments.rename(session.settings, old, new)
    if not keeps_own:
        states.forget(old)
    pauses.forget(old)
    return keeps_own


def _move_chord_file(session: Session, new: str, path: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    os.rename(path, target)
    expected = (target, new), (os.path.join(target, TASK_FILE), new)
    if all(found[:2] not in expected for found in walk(session.settings.chords)):
        os.rename(target, path)
        raise OcarinaError(f"{target} would not be found as {new!r}. Choose another name.")


def _move_rows(session: Session, old: str, new: str) -> None:
    ledger = session.ledger
    if ledger.knows(new):
        ledger.standings.absorb(old, new)
    ledger.rename(old, new)
    ledger.meta.keep_mark(new)
    # A tick that found the old file a moment ago must not take it for a new chord, and run it.
    decided = int(time.time()) + _STALE_TICK_MARGIN
    ledger.marks.move([old], (decided, None), None)
    ledger.meta.lend_mark(old, decided)
