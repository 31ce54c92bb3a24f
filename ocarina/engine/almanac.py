"""Each chord's zone and bank days, cached because their libraries are slow to import."""

import os
from contextlib import suppress
from functools import cached_property
from importlib.machinery import PathFinder
from typing import Any
from zoneinfo import ZoneInfo

from ocarina.discovery.cache import Cache
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError, OcarinaError
from ocarina.model.settings import Settings
from ocarina.runtime.core.now import BankDays, BankYear
from ocarina.timing.moments import Moment, local_datetime, wall_at

_ZONE_FILES = ("/etc/localtime", "/etc/timezone")


class Almanac:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bank_days: dict[str | None, BankDays] = {None: BankDays()}

    @cached_property
    def home_zone(self) -> ZoneInfo:
        """The zone of the settings, else the machine's."""
        if name := self._settings.get("ocarina", "timezone"):
            return ZoneInfo(name)
        cache = Cache(self._settings, "zone", (os.environ.get("TZ"), *map(_stamp, _ZONE_FILES)))
        if key := cache.load():
            return ZoneInfo(key)
        from ocarina.timing.zones import machine_zone

        try:
            zone = machine_zone()
        except ValueError as error:
            raise OcarinaError(str(error)) from None
        cache.save(zone.key)
        return zone

    def zone(self, chord: Chord) -> ZoneInfo:
        return ZoneInfo(chord.options.timezone) if chord.options.timezone else self.home_zone

    def moment(self, chord: Chord, at: float) -> Moment:
        return Moment(int(at), wall_at(int(at), self.zone(chord)))

    def local_text(self, chord: Chord, moment: Moment) -> str:
        """The time as the chord's process is told it."""
        return local_datetime(moment.at, moment.wall, self.zone(chord)).isoformat()

    def bank_days(self, chord: Chord) -> BankDays:
        code = chord.options.calendar
        if code not in self._bank_days:
            assert code is not None
            self._bank_days[code] = BankDays(lambda year: self._usable_year(code, year))
        return self._bank_days[code]

    def check_calendar(self, chord: Chord, at: int) -> None:
        """Raises ChordError if the chord's calendar is unknown, or does not cover that time."""
        if code := chord.options.calendar:
            year = local_datetime(*self.moment(chord, at)[:2], self.zone(chord)).year
            if isinstance(problem := self.bank_year(code, year), str):
                raise ChordError(f"{chord.path}: {problem}")

    def bank_year(self, code: str, year: int) -> BankYear | str:
        """The year's bank days, or why they are not known."""
        cache, years = self._cached_years
        if (code, year) not in years:
            from ocarina.timing.calendars import bank_year

            try:
                years[code, year] = bank_year(code, year)
            except ValueError as error:
                years[code, year] = str(error)
            cache.save(years)
        return years[code, year]

    def _usable_year(self, code: str, year: int) -> BankYear:
        if isinstance(found := self.bank_year(code, year), str):
            raise ValueError(found)
        return found

    @cached_property
    def _cached_years(self) -> tuple[Cache, dict[tuple[str, int], BankYear | str]]:
        library = PathFinder.find_spec("holidays")
        cache = Cache(self._settings, "calendars", library and _stamp(library.origin or ""))
        return cache, cache.load() or {}


def _stamp(path: str) -> Any:
    with suppress(OSError):
        status = os.stat(path)
        return os.path.realpath(path), status.st_ino, status.st_ctime_ns
    return None
