"""What keeps remote runs waiting. The owner is told once, however many ticks find it so."""

import time

from ocarina.engine.session import Session
from ocarina.ledger.incidents import Notice

BROKER = "broker"
_TITLE = "Runs are waiting for a worker"
_CAUSE, _TOLD = "cause of outage of ", "outage of "


def of_queue(name: str) -> str:
    return f"queue {name}"


def current_outages(session: Session) -> list[str]:
    """As the last exchange found them, so nobody is asked. Only those that hold up a run."""
    meta, offers = session.ledger.meta, session.ledger.queue.offers()
    if offers and (cause := meta.get(_CAUSE + BROKER)):
        return [f"{_TITLE}. {cause}"]
    queues = sorted({offer.queue for run, offer in offers if run.outcome == "waiting"})
    causes = (meta.get(_CAUSE + of_queue(queue)) for queue in queues)
    return [f"{_TITLE}. {cause}" for cause in causes if cause]


class Outages:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._untold: dict[str, float] = {}
        """Since when this process has found each so."""
        self._noted: set[str] = set()

    def cause(self, subject: str) -> str:
        """As any process last found it; empty if all was well."""
        return str(self._session.ledger.meta.get(_CAUSE + subject) or "")

    def note(self, subject: str, trouble: str | None) -> None:
        """A process that stays lets a short outage pass in silence."""
        ledger, now = self._session.ledger, time.monotonic()
        cause = self._session.mask.text(trouble) if trouble else ""
        if cause != (before := self.cause(subject)):
            with ledger.transaction():
                ledger.meta.set(_CAUSE + subject, cause)
                if not cause:
                    ledger.meta.set(_TOLD + subject, 0)
        if not cause:
            self._untold.pop(subject, None)
        elif not (before and subject in self._noted):
            self._untold[subject] = now
            self._session.console.progress(f"Waiting. {cause}")
        self._noted.add(subject)
        if now - self._untold.get(subject, now) >= self._session.settings.lost_after:
            self._tell(subject)

    def tell_all(self) -> None:
        """For a process that leaves runs waiting."""
        for subject in list(self._untold) if self._session.ledger.queue.has_offers() else ():
            self._tell(subject)

    def _tell(self, subject: str) -> None:
        ledger, key, now = self._session.ledger, _TOLD + subject, time.time()
        del self._untold[subject]
        with ledger.transaction():
            if (cause := self.cause(subject)) and not ledger.meta.get(key):
                ledger.meta.set(key, now)
                hope = "The runs go on when that is mended. Local chords are not affected."
                ledger.incidents.notify_once(Notice(f"{key} {now}", _TITLE, f"{cause}\n\n{hope}"))
