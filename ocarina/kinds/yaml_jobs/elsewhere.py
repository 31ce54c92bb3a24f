"""The job list that CRON_JOB_PROVIDER and CRON_JOB_LOCATION name: a file, or a copy from S3."""

import os
import time
import zlib
from contextlib import suppress

from ocarina.kinds import Source
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.files import locked, replace_file
from ocarina.model.settings import Settings

NAME = "CRON_JOB_LOCATION"
"""What the list's own troubles are reported as."""
_DEFAULT_FILE = "definition.yaml"
_ASK_EVERY = 60
_OUTAGE_TOLD_AFTER = 3600

# Beside the copy. Their times say when S3 was last asked, and when it began to fail.
_ASKED = ".asked"
_FAILING = ".failing"
_OUTAGE = ".outage"


def outside_source(settings: Settings) -> Source:
    location = settings.own_variables.get(NAME, "").strip()
    is_url = location.lower().startswith("s3://")
    provider = settings.own_variables.get("CRON_JOB_PROVIDER", "").strip()
    if provider.lower() not in ("", "local", "s3"):
        raise ChordError(f"CRON_JOB_PROVIDER is {provider!r}. Set it to local or S3.")
    if not location:
        raise ChordError(f"CRON_JOB_PROVIDER is set, but {NAME} is not. Set it to the list's path.")
    if provider.lower() == "s3" or (is_url and not provider):
        bucket, _, key = location[len("s3://") if is_url else 0 :].strip("/").partition("/")
        return Source(_kept_copy(settings, bucket, key or _DEFAULT_FILE), NAME, settings)
    path = settings.path(location)
    if os.path.isdir(path):
        path = os.path.join(path, _DEFAULT_FILE)
    if not os.path.isfile(path):
        raise ChordError(
            f"{NAME} is {location!r}, but there is no file at {path}. "
            "Correct it, or for a bucket, set CRON_JOB_PROVIDER to S3."
        )
    return Source(path, NAME, settings)


def troubles(source: Source, start: str) -> list[Chord]:
    """A broken chord if the list is none, or is a copy that S3 has long failed to confirm."""
    from ocarina.kinds.yaml_jobs.recognising import seems_meant_as_jobs

    fault = _text(source.path + _OUTAGE)
    if not seems_meant_as_jobs(start):
        fault = f"{NAME} names a file with no `jobList:` in it ({source.path}). Add the jobs."
    return [Chord(NAME, "yaml_jobs", source.path, fault=fault)] if fault else []


def _kept_copy(settings: Settings, bucket: str, key: str) -> str:
    name = f"{zlib.crc32(os.fsencode(f'{bucket}/{key}')):08x}.yaml"
    copy = os.path.join(settings.var_folder("job-list"), name)
    if _age(copy + _ASKED) >= _ASK_EVERY or not os.path.exists(copy):
        with locked(copy + ".lock"):
            if _age(copy + _ASKED) >= _ASK_EVERY:
                _stamp(copy + _ASKED, "")
                _refresh(settings, bucket, key, copy)
    if not os.path.exists(copy):
        cause = _text(copy + _FAILING) or "It is asked for again within a minute."
        raise ChordError(f"The job list s3://{bucket}/{key} has not been fetched. {cause}")
    return copy


def _refresh(settings: Settings, bucket: str, key: str, copy: str) -> None:
    from ocarina.kinds.yaml_jobs.s3 import download

    was_told = os.path.exists(copy + _OUTAGE)
    try:
        content = download(settings, bucket, key)
    except ChordError as error:
        if not (os.path.exists(copy) and os.path.exists(copy + _FAILING)):
            _stamp(copy + _FAILING, str(error))
        elif not was_told and _age(copy + _FAILING) >= _OUTAGE_TOLD_AFTER:
            _stamp(
                copy + _OUTAGE,
                f"The job list s3://{bucket}/{key} has been out of reach for an hour or more. "
                f"Its jobs go on, from the last copy. {error}",
            )
            os.utime(copy)  # So that discovery reads it again.
        return
    for suffix in (_FAILING, _OUTAGE):
        with suppress(FileNotFoundError):
            os.unlink(copy + suffix)
    with suppress(FileNotFoundError), open(copy, "rb") as file:
        if not was_told and file.read() == content:
            return
    replace_file(copy, content, durable=True)


def _stamp(path: str, text: str) -> None:
    replace_file(path, text.encode(errors="replace"))
    os.utime(path, (time.time(),) * 2)


def _age(path: str) -> float:
    """A time ahead of a clock that was set back counts as being as long ago."""
    try:
        return abs(time.time() - os.stat(path).st_mtime)
    except FileNotFoundError:
        return float("inf")


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
