"""Finds the chords in a folder. It only reads, and reads again only what has changed."""

import os
import stat
import time
from collections.abc import Iterable

from ocarina.discovery.cache import Cache
from ocarina.discovery.walk import walk
from ocarina.kinds import Source, read_chords
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError
from ocarina.model.options import FromVariable, OptionError, resolve_options
from ocarina.model.settings import Settings

# A file may change twice within one step of its timestamps, so a fresh one is not cached.
_SETTLES_NS = 2_000_000_000

_Entry = tuple[tuple[int, ...], list[Chord], bool]
"""A file's stamp, its chords, and whether their options need variables."""


def discover(settings: Settings) -> dict[str, Chord]:
    """Every chord by name, in name order, broken ones included."""
    cache = Cache(settings, "chords", (settings.chords, settings.defaults))
    known: dict[str, _Entry] = cache.load() or {}
    settled: dict[str, _Entry] = {}
    found: list[Chord] = []
    now = time.time_ns()
    changed = False
    for path, name, status in walk(settings.chords):
        try:
            if isinstance(status, OSError):
                raise status
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            entry = known.get(path)
            if entry and entry[0] == stamp:
                settled[path] = entry
            else:
                entry = (stamp, *_read(Source(path, name), status, settings))
                if abs(now - status.st_ctime_ns) > _SETTLES_NS:
                    settled[path], changed = entry, True
        except OSError as error:
            if os.path.lexists(path):
                fault = f"{path} cannot be read: {error.strerror}."
                found.append(Chord(name, "", path, fault=fault))
            continue
        found += (_with_options(chord, settings) for chord in entry[1]) if entry[2] else entry[1]
    if changed or len(settled) != len(known):
        cache.save(settled)
    return _with_order_checked(_by_name(found))


def _read(source: Source, status: os.stat_result, settings: Settings) -> tuple[list[Chord], bool]:
    chords = read_chords(source)
    if status.st_mode & stat.S_IWOTH:
        fault = f"{source.path} can be changed by any user of this machine. Run chmod o-w on it."
        chords = [chord._replace(fault=fault) for chord in chords]
    declarations = (settings.defaults, *(chord.declared for chord in chords))
    if any(isinstance(v, FromVariable) for declared in declarations for v in declared.values()):
        return chords, True
    return [_with_options(chord, settings) for chord in chords], False


def _with_options(chord: Chord, settings: Settings) -> Chord:
    declared = {**settings.defaults, **chord.declared}
    if not declared:
        return chord
    try:
        return chord._replace(options=resolve_options(declared, settings.chord_variables))
    except (OptionError, OcarinaError) as error:
        return chord._replace(fault=chord.fault or f"{chord.path}: {error}")


def _by_name(chords: Iterable[Chord]) -> dict[str, Chord]:
    named: dict[str, Chord] = {}
    for chord in sorted(chords, key=lambda chord: (chord.name, chord.path)):
        if twin := named.get(chord.name):
            chord = twin._replace(
                fault=f"Two chords are called {chord.name!r}, in {twin.path} and {chord.path}. "
                "Rename one."
            )
        named[chord.name] = chord
    return named


def _with_order_checked(chords: dict[str, Chord]) -> dict[str, Chord]:
    if any(chord.options.after for chord in chords.values()):
        from ocarina.discovery.order import order_faults

        for name, fault in order_faults(chords).items():
            chords[name] = chords[name]._replace(fault=f"{chords[name].path}: {fault}")
    return chords
