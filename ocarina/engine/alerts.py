"""When the owner is told: on a change, at most once a day for each chord, in one message."""

import time
from collections.abc import Collection
from typing import Literal, NamedTuple

from ocarina.engine.session import Session
from ocarina.ledger.incidents import Incident, Notice
from ocarina.timing.schedule import DAY, HOUR

_TIMES_USUAL = 3


class News(NamedTuple):
    change: Literal["failing", "still failing", "failed for a while", "recovered"]
    incident: Incident


def review(incident: Incident, now: float) -> tuple[News | None, Incident | None]:
    """What there is to say now, and the incident after that; None if nothing is left of it."""
    may_alert = incident.alerted is None or abs(now - incident.alerted) >= DAY
    may_recover = incident.recovered is None or abs(now - incident.recovered) >= DAY
    if incident.is_open and not incident.in_a_row:
        if may_recover:
            told = incident._replace(untold=0, is_open=False, recovered=now)
            return News("recovered", incident), told
    elif incident.untold and may_alert:
        told = incident._replace(untold=0, is_open=incident.in_a_row > 0, alerted=now)
        if not incident.in_a_row:
            return News("failed for a while", incident), told
        return News("still failing" if incident.is_open else "failing", incident), told
    elif not (incident.in_a_row or incident.untold) and may_alert and may_recover:
        return None, None
    return None, incident


def note_long_runs(session: Session, now: float, but: Collection[str] = ()) -> None:
    for run in session.ledger.queue.running():
        if run.chord in but:
            continue
        age = now - (run.started or now)
        if age > HOUR and age > _TIMES_USUAL * (
            session.ledger.history.usual_duration(run.chord) or 0
        ):
            from ocarina.engine.wording import long_run_notice

            session.ledger.incidents.notify_once(long_run_notice(session, run, age))


def note_own_problem(session: Session, title: str, body: str) -> None:
    """Something is wrong with Ocarina's own set-up. It is said once a day."""
    key = f"{title} {session.ledger.meta.day}"
    session.ledger.incidents.notify_once(Notice(key, title, session.mask.text(body)))


def raise_alerts(session: Session) -> list[str]:
    """Queues all there is to say. Returns the alerts that have no channel, now on stderr."""
    incidents, now = session.ledger.incidents, time.time()
    unchanged = all(review(incident, now)[1] is incident for incident in incidents.all())
    if unchanged and not incidents.untold_notices():
        return []
    from ocarina.engine.digest import post_digests

    with session.ledger.transaction():
        news = []
        for incident in incidents.all():
            item, after = review(incident, now)
            if item:
                news.append(item)
            if after is None:
                incidents.forget(incident.chord)
            elif after is not incident:
                incidents.save(after)
        notices = incidents.untold_notices()
        incidents.mark_notices_told()
        return post_digests(session, news, notices, now)
