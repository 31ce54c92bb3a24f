"""A chord in its own home's settings, with none of that home's history, state or secrets."""

import atexit
import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from datetime import datetime, tzinfo
from functools import cache
from pathlib import Path

from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.errors import OcarinaError, did_you_mean
from ocarina.model.options import parse_options, resolve_options
from ocarina.model.settings import Settings
from ocarina.model.settings_file import load_settings
from ocarina.timing.times import parse_time

Time = str | datetime
File = str | os.PathLike[str]

# Not the machine's zone, so that a test means the same everywhere. freezegun also assumes it.
_ZONE = "UTC"


class BrokenChord(Exception):
    """The chord cannot be read, or its `shouldRun` fails. The text names file, line and cause."""


def instant(when: Time | None, zone: tzinfo) -> int:
    """Unix seconds. A time without an offset is local, and None is the clock's."""
    if when is None:
        return int(time.time())
    if isinstance(when, datetime):
        return int(when.replace(tzinfo=when.tzinfo or zone).timestamp())
    return parse_time(str(when), zone)


def stage(
    file: File, name: str | None, variables: Mapping[str, str] | None
) -> tuple[Session, Chord]:
    path = Path(os.path.abspath(file))
    if not path.exists():
        raise FileNotFoundError(f"There is no {path}. Give the path of the chord's file.")
    folder = next((above for above in path.parents if above.name == "chords"), path.parent)
    settings = load_settings(str(folder.parent), chords=str(folder), inherited=_inherited())
    settings.environment = {**settings.environment, **(variables or {})}
    session = _session(settings)
    chord = _chord_in(session, str(path), name)
    if chord.fault:
        raise BrokenChord(chord.fault)
    return session, chord


def empty_stage(timezone: str | None, calendar: str | None) -> tuple[Session, Chord]:
    """For code that is tested without a chord's file."""
    options = resolve_options(parse_options({"timezone": timezone, "calendar": calendar}), dict)
    return _session(Settings(_scratch(), inherited={})), Chord("test", "", "", options=options)


def _session(settings: Settings) -> Session:
    settings.var = os.path.join(_scratch(), "var")
    settings.dotenv = {}
    settings.defaults = {"timezone": _ZONE, **settings.defaults}
    general = {"timezone": _ZONE, **settings.sections.get("ocarina", {})}
    settings.sections = {**settings.sections, "ocarina": general}
    return Session(settings, rehearsal=True)


def _inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("OCARINA_")}


def _chord_in(session: Session, path: str, name: str | None) -> Chord:
    found = {
        chord.name: chord
        for chord in session.chords.values()
        if path in (chord.path, os.path.dirname(chord.path))
    }
    if not found:
        raise BrokenChord(
            f"{path} holds no chord. A Python chord defines shouldRun or a `chord` dict, "
            "and its name does not start with _."
        )
    if name is None and len(found) > 1:
        raise OcarinaError(f"{path} holds several chords. Give one as name=: {', '.join(found)}.")
    if name is not None and name not in found:
        raise OcarinaError(f"{path} has no chord called {name!r}.{did_you_mean(name, found)}")
    return found[name or next(iter(found))]


@cache
def _scratch() -> str:
    """One for the whole process, so that a chord's requirements are installed once."""
    folder = tempfile.mkdtemp(prefix="ocarina-testing-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
