"""A job list that variables name, which may lie outside the chords folder."""

import os
from collections.abc import Iterable, Iterator

from ocarina.discovery.walk import Found, status_of
from ocarina.kinds import Source
from ocarina.model.settings import Settings

OUTSIDE_VARIABLES = ("CRON_JOB_PROVIDER", "CRON_JOB_LOCATION")


def find_outside(settings: Settings) -> Source | None:
    if not any(name in settings.own_variables for name in OUTSIDE_VARIABLES):
        return None
    from ocarina.kinds.yaml_jobs.elsewhere import outside_source

    return outside_source(settings)


def joined(outside: Source, files: Iterable[Found]) -> Iterator[Found]:
    """The file from elsewhere and the others, among which it may be."""
    status = status_of(outside.path)
    yield outside.path, outside.name, status, ()
    for file in files:
        its = file[2]
        if isinstance(status, OSError) or isinstance(its, OSError):
            if file[0] != outside.path:
                yield file
        elif not os.path.samestat(status, its):
            yield file
