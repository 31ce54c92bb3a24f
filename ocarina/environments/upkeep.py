"""Listing, upgrading, renaming and removing environments."""

import os
from collections.abc import Callable, Collection
from typing import NamedTuple

from ocarina.environments.in_use import remove_unless_used
from ocarina.environments.lookup import build_command, without_credentials
from ocarina.environments.records import (
    Needs,
    Record,
    all_records,
    changing_records,
    read_record,
    record_path,
    root_of,
    write_record,
)
from ocarina.model.command import Command
from ocarina.model.files import UNFINISHED
from ocarina.model.settings import Settings

DAYS_KEPT_WITHOUT_OWNER = 30


class Listed(NamedTuple):
    owner: str
    path: str
    size: int
    """In bytes. uv shares these files with its cache, so the disk may hold less."""
    python: str
    versions: dict[str, str]
    commits: dict[str, str]
    requirements: tuple[str, ...]


class Removed(NamedTuple):
    path: str
    size: int


def listing(settings: Settings) -> list[Listed]:
    root = root_of(settings)
    return [
        Listed(
            owner=record.needs.owner,
            path=(path := os.path.join(root, record.virtualenv)),
            size=_size(path),
            python=record.python_version,
            versions=record.versions,
            commits=record.commits,
            requirements=tuple(map(without_credentials, record.needs.requirements)),
        )
        for record in all_records(root)
        if record.virtualenv
    ]


def upgrade(needs: Needs, settings: Settings) -> Command:
    """Builds anew with the newest versions and commits. If it fails, nothing has changed."""
    return build_command(needs, settings, upgrade=True)


def rename(settings: Settings, old_owner: str, new_owner: str) -> None:
    root = root_of(settings)
    if old_owner == new_owner or not os.path.isdir(root):
        return
    with changing_records(root):
        if record := read_record(root, old_owner):
            write_record(root, record._replace(needs=record.needs._replace(owner=new_owner)))
            os.unlink(record_path(root, old_owner))


def prune(settings: Settings, owners_in_use: Collection[str]) -> list[Removed]:
    """Removes now all that no owner and no process uses."""
    return _sweep(settings, lambda record: record if record.needs.owner in owners_in_use else None)


def forget_unused(settings: Settings, owners_in_use: Collection[str], day: int) -> list[Removed]:
    """The daily sweep. Days are counted, not subtracted, because `day` may start again."""

    def aged(record: Record) -> Record | None:
        if record.needs.owner in owners_in_use:
            return record._replace(absent_days=0, last_absent_day=None)
        if record.last_absent_day == day:
            return record
        if record.absent_days >= DAYS_KEPT_WITHOUT_OWNER:
            return None
        return record._replace(absent_days=record.absent_days + 1, last_absent_day=day)

    return _sweep(settings, aged)


def remove_half_built(settings: Settings) -> None:
    """Removes what killed builds have left. One that is under way holds its folder."""
    root = root_of(settings)
    with changing_records(root):
        finished = {record.virtualenv for record in all_records(root)}
        for flag in (name for name in os.listdir(root) if name.endswith(UNFINISHED)):
            name = flag.removesuffix(UNFINISHED)
            folder = os.path.join(root, name)
            if name in finished or remove_unless_used(folder) or not os.path.exists(folder):
                os.unlink(os.path.join(root, flag))


def _sweep(settings: Settings, revised: Callable[[Record], Record | None]) -> list[Removed]:
    """Revises or drops each record, then removes the folders that no record names."""
    root = root_of(settings)
    if not os.path.isdir(root):
        return []
    with changing_records(root):
        kept = set()
        for record in all_records(root):
            revision = revised(record)
            if revision is None:
                os.unlink(record_path(root, record.needs.owner))
                continue
            kept.add(record.virtualenv)
            if revision != record:
                write_record(root, revision)
        unnamed = [
            entry.path
            for entry in os.scandir(root)
            if entry.is_dir(follow_symlinks=False) and entry.name not in kept
        ]
        measured = [Removed(path, _size(path)) for path in sorted(unnamed)]
        return [folder for folder in measured if remove_unless_used(folder.path)]


def _size(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.lstat(os.path.join(parent, name)).st_size
            except OSError:
                continue  # An installer is at work here.
    return total
