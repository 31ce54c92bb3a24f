"""Finds the chords in a folder. It only reads, and reads again only what has changed."""

import os
import stat
import time
from collections.abc import Iterable, Mapping

from ocarina.discovery.cache import Cache
from ocarina.discovery.outside import OUTSIDE_VARIABLES, find_outside, joined
from ocarina.discovery.walk import Companions, walk
from ocarina.kinds import Source, read_chords
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError, OcarinaError
from ocarina.model.options import FromVariable, OptionError, resolve_options
from ocarina.model.settings import Settings

# A file may change twice within one step of its timestamps, so a fresh one is not cached.
SETTLES_NS = 2_000_000_000

_VARIABLES_THAT_KINDS_READ = (
    *OUTSIDE_VARIABLES,
    "CONSECUTIVE_ERROR_POSTPONE_THRESHOLD",
    "PERCENTAGE_ERROR_POSTPONE_THRESHOLD",
    "PY_SCHEDULER_JOBS_MODULE",
)

_Entry = tuple[tuple[object, ...], list[Chord], bool]
"""A file's stamp, its chords, and whether their options need variables."""


def discover(settings: Settings) -> dict[str, Chord]:
    """Every chord by name, in name order, broken ones included."""
    cache = Cache(settings, "chords", _what_reading_depends_on(settings))
    known: dict[str, _Entry] = cache.load() or {}
    settled: dict[str, _Entry] = {}
    found: list[Chord] = []
    now = time.time_ns()
    changed = False
    files, outside = walk(settings.chords), None
    try:
        if source := find_outside(settings):
            files, outside = joined(source, files), source.path
    except ChordError as error:
        found.append(Chord("CRON_JOB_LOCATION", "yaml_jobs", settings.chords, fault=str(error)))
    for path, name, status, companions in files:
        entry = known.get(path)
        try:
            if isinstance(status, OSError):
                raise status
            stamp: tuple[object, ...]
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            changed_at = status.st_ctime_ns
            if companions:
                # A task may write to its folder, so of that only the permissions count.
                times = [its.st_ctime_ns for _, its in companions[1:]]
                stamp += (*times, *((its_path, its.st_mode) for its_path, its in companions))
                changed_at = max([changed_at, *times])
            if entry and entry[0] == stamp:
                settled[path] = entry
            else:
                kinds = ("yaml_jobs",) if path == outside else ()
                chords = read_chords(Source(path, name, settings), kinds)
                entry = (stamp, *_completed(chords, ((path, status), *companions), settings))
                if abs(now - changed_at) > SETTLES_NS:
                    settled[path], changed = entry, True
        except OSError as error:
            if entry and entry[1] and os.path.lexists(path):
                settled[path] = entry  # So that it is still known to have held chords.
            if path in settled or path == outside or _may_hold_chords(path, status):
                fault = f"{path} cannot be read: {error.strerror}."
                found.append(Chord(name, "", path, fault=fault))
            continue
        found += (_with_options(chord, settings) for chord in entry[1]) if entry[2] else entry[1]
    if changed or len(settled) != len(known):
        cache.save(settled)
    return _with_order_checked(_by_name(found))


def idle_executables(settings: Settings, chords: Mapping[str, Chord]) -> list[str]:
    """The paths of programs in the chords folder that are no chord, and that no chord names."""
    from ocarina.discovery.executables import find_idle

    return find_idle(settings, chords.values())


def _what_reading_depends_on(settings: Settings) -> object:
    variables = [settings.own_variables.get(name) for name in _VARIABLES_THAT_KINDS_READ]
    return settings.chords, settings.defaults, settings.sections.get("aws"), variables


def _may_hold_chords(path: str, status: os.stat_result | OSError) -> bool:
    """Whether something that cannot be read is worth an alert. Mere data is not."""
    from ocarina.discovery.executables import is_named_like_code

    if isinstance(status, OSError):
        is_folder = os.path.isdir(path) or not os.path.islink(path)
        return os.path.lexists(path) and (is_folder or is_named_like_code(path))
    return os.path.lexists(path) and (is_named_like_code(path) or bool(status.st_mode & 0o111))


def _completed(
    chords: list[Chord], files: Companions, settings: Settings
) -> tuple[list[Chord], bool]:
    if not chords:
        return chords, False
    for path, status in files:
        if status.st_mode & stat.S_IWOTH:
            fault = f"{path} can be changed by any user of this machine. Run chmod o-w on it."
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
