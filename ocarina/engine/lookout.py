"""Keeping a long-lived session in step with the chords, the settings and the machine's zone.

It polls, which also works on network disks and container volumes, where events do not arrive.
"""

import os
import time
from collections.abc import Callable

from ocarina.discovery import SETTLES_NS
from ocarina.discovery.walk import status_of, walk
from ocarina.engine.almanac import Almanac
from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings

_LIST_ELSEWHERE = "CRON_JOB_LOCATION"
_ELSEWHERE_EVERY = 15


class Lookout:
    def __init__(self, session: Session, load_settings: Callable[[], Settings]) -> None:
        self._session = session
        self._load_settings = load_settings
        self._set_up: object = None
        self._files: dict[str, int] = {}
        self._is_settled = False
        self._chords: dict[str, Chord] = {}
        self.problems: tuple[str, ...] = ()
        """What is wrong with the settings."""

    def look(self) -> list[str] | None:
        """The chords that are new or changed; None if nothing had to be read again."""
        session, settings = self._session, self._session.settings
        set_up = self._stamp_set_up(settings)
        is_new_set_up = set_up != self._set_up
        if is_new_set_up:
            settings = self._reloaded()
        files, is_settled = self._stamp_files(settings)
        if not is_new_set_up and self._is_settled and files == self._files:
            return None

        session.refresh(settings)
        self._is_settled = False
        try:
            chords = session.chords
        except (OcarinaError, OSError):
            session.chords = self._chords  # Runs that are under way still need them.
            raise
        changed = [
            name
            for name, chord in chords.items()
            if is_new_set_up
            or not _is_same(chord, self._chords.get(name))
            or files.get(chord.path) != self._files.get(chord.path)
        ]
        self._set_up, self._files, self._chords = set_up, files, chords
        self._is_settled = is_settled
        return changed

    def _stamp_files(self, settings: Settings) -> tuple[dict[str, int], bool]:
        """Also says whether all are old enough that a further edit must show in their times."""
        files, newest, now = {}, 0, time.time_ns()
        for path, _, status, companions in walk(settings.chords):
            files[path] = _stamp(status)
            for _, its_status in companions:
                files[path] ^= _stamp(its_status)
            if not isinstance(status, OSError) and newest < status.st_ctime_ns < now + SETTLES_NS:
                newest = status.st_ctime_ns
        if _LIST_ELSEWHERE in settings.own_variables:
            # It may be in S3. Discovery knows where, and how often to ask.
            files[_LIST_ELSEWHERE] = int(time.monotonic() / _ELSEWHERE_EVERY)
            for path in {chord.path for chord in self._chords.values()} - files.keys():
                files[path] = _stamp(status_of(path))
        return files, now - newest > SETTLES_NS

    def _reloaded(self) -> Settings:
        try:
            settings = self._load_settings()
        except OcarinaError as error:
            self.problems = (f"{error}\nThe settings from before this edit stay in use.",)
            return self._session.settings
        self.problems = settings.unknown
        return settings

    def _stamp_set_up(self, settings: Settings) -> object:
        paths = (settings.path("config/main.ini"), os.path.join(settings.chords, ".env"))
        return [_stamp(status_of(path)) for path in paths], Almanac(settings).home_zone.key


def _stamp(status: os.stat_result | OSError) -> int:
    if isinstance(status, OSError):
        return status.errno or 0
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def _is_same(chord: Chord, before: Chord | None) -> bool:
    """As far as deciding goes. An edit of its own file is seen from the file."""
    return before is not None and (chord.fault, chord.options) == (before.fault, before.options)
