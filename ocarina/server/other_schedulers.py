"""The routes that clients of now-again and of AWSCronJobScheduler call."""

import os
import re
import time
from collections import Counter
from datetime import datetime
from itertools import chain, count

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from ocarina.engine.session import Session
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.files import locked, replace_file
from ocarina.server.api import as_json, trigger
from ocarina.server.incoming import allowed_webhook, json_object
from ocarina.server.site import Visit
from ocarina.server.streaming import stream


def run_job(visit: Visit) -> Response:
    in_query = {key: value for key, value in visit.request.query_params.items() if value}
    fields = json_object(visit.body) | in_query
    if not isinstance(name := fields.get("job"), str):
        raise HTTPException(400, 'Name the chord, as ?job=NAME or as {"job": "NAME"}.')
    allowed = visit.session.settings.get("server", "webhooks", ())
    webhook = allowed_webhook(fields["webhook"], allowed) if fields.get("webhook") else None
    run = trigger(visit, _job(visit, name), fields.get("input"), webhook)
    return stream(visit.site, run, "text/event-stream")  # Its label, though these are JSON lines.


def _job(visit: Visit, name: str) -> Chord:
    """A now-again job is named by its folder, which lies in tasks/."""
    return visit.known_chord(name, f"tasks/{name}") or visit.chord(name)


def health(visit: Visit) -> Response:
    session, ledger = visit.session, visit.session.ledger
    now = datetime.fromtimestamp(time.time(), session.almanac.home_zone).replace(tzinfo=None)
    running = {run.chord for run in ledger.queue.running()}
    failures = {name: standing.failures for name, standing in ledger.standings.all().items()}
    ended: Counter[str] = Counter()
    for name, _, attempts, _ in ledger.standings.durations():
        ended[name] += attempts
    jobs = [
        {
            "time": now.isoformat(timespec="milliseconds"),
            "jobName": f"jobPublishGroup.{name}",
            "jobFired": max(ended[name], failures.get(name, 0)) + (name in running),
            "jobMisfired": 0,
            "jobCompleted": max(ended[name] - failures.get(name, 0), 0),
            "jobFailed": failures.get(name, 0),
            "jobStatus": "IS RUNNING !!!" if name in running else "IS FINISHED !!!",
        }
        for name in session.chords
    ]
    return as_json(jobs, 202)


def add_job(visit: Visit) -> Response:
    from ocarina.kinds.yaml_jobs.job_list import file_for_job

    session, settings = visit.session, visit.session.settings
    try:
        name, content = file_for_job(json_object(visit.body), settings)
    except ChordError as error:
        raise HTTPException(400, str(error)) from None
    with locked(os.path.join(settings.var, "adding.lock")):
        session.refresh()
        if name in session.chords:
            raise HTTPException(409, f"There is a chord called {name!r} already.")
        path = _free_path(session, name)
        replace_file(path, content, durable=True, mode=0o644)
        session.refresh()
        added = session.chords.get(name)
        # Such as a parent that is not there, which only shows among the other chords.
        if added is None or added.fault:
            os.unlink(path)
            raise HTTPException(400, added.fault if added else f"{name!r} cannot name a chord.")
    visit.site.clock.wake(look=True)
    return PlainTextResponse(f"Add job - {name} successfully", 202)


def _free_path(session: Session, name: str) -> str:
    """The name is in the file's content, so the file's own name can be a tame one."""
    stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:60] or "job"
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (os.path.join(session.settings.chords, f"{stem}.yaml") for stem in stems)
    return next(path for path in paths if not os.path.lexists(path))
