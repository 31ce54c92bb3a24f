"""Settling runs whose tick died."""

import os

from ocarina.engine.folders import folder_of
from ocarina.engine.posting import RunPost
from ocarina.engine.presence import is_alive, is_of_this_boot
from ocarina.engine.session import Session
from ocarina.engine.settling import STOPPED, settle
from ocarina.model.chord import Chord
from ocarina.model.files import locked
from ocarina.model.run import Run
from ocarina.player.folder import VANISHED, RunFolder
from ocarina.player.performance import masked_error
from ocarina.player.tree import Eviction


def recover(session: Session, tick: str | None) -> None:
    settings, queue = session.settings, session.ledger.queue
    runs = settings.var_folder("runs")
    with locked(os.path.join(settings.var, "recovery.lock")):
        # Who is dead is settled before the rows are read, as only a dead tick's rows stand still.
        names = os.listdir(runs)
        ticks = {name.partition("-")[0] for name in names} | {run.tick for run in queue.running()}
        dead = {its for its in ticks if not is_alive(settings, its)}
        remote = {run.id for run, _ in queue.offers()}
        for run in queue.running():
            if run.tick in dead and run.id not in remote:
                _recover_run(session, run, tick)
        in_use = {folder_of(settings, run).path for run in queue.running()}
        for name in names:
            folder = RunFolder(os.path.join(runs, name))
            if name.partition("-")[0] in dead and folder.path not in in_use:
                if not _is_settled(session, folder):
                    _end_what_is_left(folder)
                folder.remove()


def _is_settled(session: Session, folder: RunFolder) -> bool:
    """Then the folder may be half removed, and what still runs was meant to go on."""
    number = folder.path.rpartition("-")[2]
    run = session.ledger.history.get(int(number)) if number.isdecimal() else None
    return bool(run and run.finished and folder_of(session.settings, run).path == folder.path)


def _recover_run(session: Session, run: Run, tick: str | None) -> None:
    ledger = session.ledger
    folder = folder_of(session.settings, run)
    was_alive = _end_what_is_left(folder)
    was_stopped = run.id in ledger.queue.stops_requested()
    # After a power cut the folder may lack what was written to it, so it proves nothing.
    if is_of_this_boot(run.tick) and not folder.main_began() and not was_stopped:
        ledger.queue.hand_to(run, None)
        return
    ending = folder.ending_left_behind()
    if ending.error:
        error = STOPPED if was_stopped else VANISHED if was_alive else ending.error
        ending = ending._replace(error=masked_error(error, session.mask))
    RunPost(session, run).add(folder.new_messages())
    chord = session.chords.get(run.chord) or Chord(run.chord, "", "")
    settled = settle(session, chord, run, ending, tick)
    session.console.progress(f"Found run {run.id} of {run.chord} left behind: {settled.outcome}")


def _end_what_is_left(folder: RunFolder) -> bool:
    """Also the children of a process that was killed. Returns whether the main one was alive."""
    was_alive = end_processes(folder)
    error = folder.ending_left_behind().error
    if error and (was_alive or error.kind in ("interrupted", "signal")):
        Eviction(folder, None).wait()
    return was_alive


def end_processes(folder: RunFolder) -> bool:
    """Returns whether its main process was still alive."""
    was_alive = False
    for _ in range(3):  # One that is only starting has not yet written its process id.
        if (pid := folder.live_pid()) is None:
            break
        was_alive = True
        Eviction(folder, pid).wait()
    return was_alive
