"""One process's view of a home: its settings, chords and ledger."""

import os
import time
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from ocarina.discovery import discover
from ocarina.engine.almanac import Almanac
from ocarina.engine.console import Console
from ocarina.ledger import FILE_NAME, THROWAWAY, Ledger
from ocarina.ledger.pauses import Pauses
from ocarina.ledger.states import States
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError, did_you_mean
from ocarina.model.masking import Mask
from ocarina.model.settings import Settings
from ocarina.timing.moments import Moment

if TYPE_CHECKING:
    from ocarina.engine.link import Connect


class Session:
    """For one thread. Whatever it reads is read when it is first needed."""

    def __init__(
        self,
        settings: Settings,
        *,
        debug: bool = False,
        live: bool = False,
        rehearsal: bool = False,
        connect: "Connect | None" = None,
    ) -> None:
        self.settings = settings
        self.rehearsal = rehearsal
        """Whether the ledger is a throwaway, and nothing is sent or saved."""
        self.connect = connect
        """The way to the workers. Without one, every chord is played on this machine."""
        self.mask = Mask(settings.secrets)
        self.console = Console(self.mask, debug=debug, live=live or rehearsal)
        self.almanac = Almanac(settings)
        self.states = States(settings)
        self.failed = False
        """Whether a chord has failed for good, or been found broken."""

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(THROWAWAY) if self.rehearsal else self._real_ledger

    @cached_property
    def _real_ledger(self) -> Ledger:
        return Ledger(os.path.join(self.settings.var_folder(), FILE_NAME))

    @cached_property
    def chords(self) -> dict[str, Chord]:
        folder = self.settings.chords
        self.console.debug(f"Looking for chords in {folder}")
        if not os.path.isdir(folder):
            if folder != os.path.join(self.settings.home, "chords") or os.path.lexists(folder):
                raise OcarinaError(
                    f"The chords folder {folder} is not there. Create it, or correct --chords "
                    "or `chords` in config/main.ini."
                )
            os.makedirs(folder, exist_ok=True)
        chords = discover(self.settings)
        if self.console.debugging:
            for chord in chords.values():
                self.console.debug(f"Found chord {os.path.relpath(chord.path, folder)}")
        return chords

    @cached_property
    def children(self) -> dict[str, list[Chord]]:
        """For each parent's name, the chords that run `after` it."""
        children: dict[str, list[Chord]] = {}
        for chord in self.chords.values():
            for parent in chord.options.after if not chord.fault else ():
                children.setdefault(parent.name, []).append(chord)
        return children

    @cached_property
    def remote_chords(self) -> list[str]:
        """The names of those that workers play. A broken one fails here, without the trip."""
        chords = self.chords.values() if self.connect else ()
        return [chord.name for chord in chords if chord.options.worker and not chord.fault]

    @cached_property
    def channels(self) -> dict[str, dict[str, Any]]:
        """What chords are told of each channel."""
        from ocarina.notify import channel_facts

        return channel_facts(self.settings)

    def last_success(self, chord: Chord) -> float | None:
        """From the real ledger even in a rehearsal, which reads but does not save."""
        if self.rehearsal and not os.path.exists(os.path.join(self.settings.var, FILE_NAME)):
            return None
        return self._real_ledger.standings.get(chord.name).last_success

    def present(self, chord: Chord) -> Moment:
        return self.almanac.moment(chord, time.time())

    def pauses(self) -> Pauses:
        return Pauses(self.settings)

    def chord(self, name: str) -> Chord:
        """The chord that a user means, by its name or its file."""
        if name in self.chords:
            return self.chords[name]
        paths = (os.path.abspath(name), os.path.join(self.settings.chords, name))
        in_file = [chord for chord in self.chords.values() if chord.path in paths]
        if len(in_file) == 1:
            return in_file[0]
        if in_file:
            names = ", ".join(chord.name for chord in in_file[:10])
            raise OcarinaError(f"{in_file[0].path} holds several chords. Name one: {names}.")
        files = (f"{paths[1]}{suffix}" for suffix in ("", ".py", ".sh"))
        if file := next(filter(os.path.isfile, files), None):
            raise OcarinaError(
                f"{file} is no chord. Python needs a shouldRun or a `chord` dict, and a script "
                "needs a #! line and a `# chord: {}` comment. Names that start with _ are skipped."
            )
        namesakes = [known for known in self.chords if known.endswith(f"/{name}")]
        hint = did_you_mean(name, namesakes or self.chords, if_close=not namesakes)
        hint = hint or " `ocarina status` lists the chords, and `ocarina new NAME` writes one."
        raise OcarinaError(f"There is no chord called {name!r} in {self.settings.chords}.{hint}")

    def refresh(self, settings: Settings | None = None) -> None:
        """For a process that lives long: forgets what it read of the chords, zone and settings."""
        self.settings = settings or self.settings
        self.mask = Mask(self.settings.secrets)
        self.console = Console(self.mask, debug=self.console.debugging, live=self.console.live)
        self.almanac = Almanac(self.settings)
        for name in ("chords", "children", "remote_chords", "channels"):
            vars(self).pop(name, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for name in ("ledger", "_real_ledger"):
            if ledger := vars(self).pop(name, None):
                ledger.close()
