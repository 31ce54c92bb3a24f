"""What `var/envs/` holds: virtualenvs that never change, and a record for each owner.

A build goes into a new folder and ends by replacing its owner's record. So a build that is
killed leaves nothing that looks ready, and a running chord keeps the files that it started with.
"""

import os
import zlib
from contextlib import AbstractContextManager
from typing import NamedTuple

from ocarina.model.files import locked, replace_file
from ocarina.model.settings import Settings

Signature = list[int] | None


class Needs(NamedTuple):
    owner: str
    """A chord's name, or that of a file of jobs. An owner has one environment."""
    folder: str
    """Where relative paths start."""
    requirements: tuple[str, ...] = ()
    python: str | None = None
    """A version or a path."""
    requires_python: str | None = None


class Record(NamedTuple):
    needs: Needs
    root: str
    """Where `var/envs/` was. A virtualenv holds absolute paths, so it cannot move."""
    virtualenv: str | None
    """A folder in `root`, or None if only an interpreter was asked for."""
    executable: str
    base: str
    python_version: str
    follows_own_python: bool
    watched: dict[str, Signature]
    """The files that it was built from."""
    uses_folder: bool
    lines: list[str]
    """The requirements, with `-r` files read in."""
    versions: dict[str, str]
    commits: dict[str, str]
    """The commit that was installed from each repository."""
    absent_days: int = 0
    last_absent_day: int | None = None


def signature(path: str) -> Signature:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return [found.st_size, found.st_mtime_ns]


def root_of(settings: Settings) -> str:
    return os.path.join(settings.var, "envs")


def file_stem(owner: str) -> str:
    """A name that any file system takes, and that differs for `a/b`, `a-b` and `A/b`."""
    readable = "".join(c if c.isascii() and c.isalnum() else "-" for c in owner[-40:])
    return f"{readable.strip('-') or 'chord'}-{zlib.crc32(os.fsencode(owner)):08x}"


def record_path(root: str, owner: str) -> str:
    return os.path.join(root, file_stem(owner) + ".json")


def changing_records(root: str) -> AbstractContextManager[None]:
    """A short turn at changing records, or at adding and removing folders."""
    return locked(os.path.join(root, ".lock"))


def read_record(root: str, owner: str) -> Record | None:
    record = _read(record_path(root, owner))
    return record if record and record.needs.owner == owner else None


def all_records(root: str) -> list[Record]:
    names = os.listdir(root) if os.path.isdir(root) else []
    records = (_read(os.path.join(root, name)) for name in names if name.endswith(".json"))
    return sorted(filter(None, records), key=lambda record: record.needs.owner)


def write_record(root: str, record: Record) -> None:
    import json

    fields = {**record._asdict(), "needs": record.needs._asdict()}
    content = json.dumps({**fields, "checksum": zlib.crc32(json.dumps(fields).encode())}, indent=1)
    replace_file(record_path(root, record.needs.owner), content.encode())


def _read(path: str) -> Record | None:
    import json

    try:
        with open(path, "rb") as file:
            fields = json.loads(file.read())
        if fields.pop("checksum") != zlib.crc32(json.dumps(fields).encode()):
            return None
        needs = Needs(**fields.pop("needs"))
        return Record(needs._replace(requirements=tuple(needs.requirements)), **fields)
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None  # Missing or damaged: either way, the cure is a build.
