"""Telling the owner once that remote runs are waiting, however many ticks find them so."""

import time

from ocarina.engine.session import Session
from ocarina.ledger.incidents import Notice

_TITLE = "Runs are waiting for a worker"


class Outages:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._untold: dict[str, tuple[float, str]] = {}
        self._is_out: dict[str, bool] = {}

    def note(self, subject: str, trouble: str | None) -> None:
        """A process that stays lets a short outage pass in silence."""
        meta, now = self._session.ledger.meta, time.monotonic()
        if self._is_out.get(subject) != bool(trouble):
            self._is_out[subject] = bool(trouble)
            if trouble:
                self._untold[subject] = now, trouble
                self._session.console.progress(f"Waiting. {trouble}")
            else:
                self._untold.pop(subject, None)
                if meta.get(f"outage of {subject}"):
                    meta.set(f"outage of {subject}", 0)
        since, _ = self._untold.get(subject, (now, ""))
        if now - since >= self._session.settings.lost_after:
            self._tell(subject)

    def tell_all(self) -> None:
        """For a process that leaves runs waiting."""
        for subject in list(self._untold) if self._session.ledger.queue.has_offers() else ():
            self._tell(subject)

    def _tell(self, subject: str) -> None:
        ledger, key, now = self._session.ledger, f"outage of {subject}", time.time()
        _, trouble = self._untold.pop(subject)
        body = f"{trouble}\n\nThe runs go on when that is mended. Local chords are not affected."
        with ledger.transaction():
            if not ledger.meta.get(key):
                ledger.meta.set(key, now)
                notice = Notice(f"{key} {now}", _TITLE, self._session.mask.text(body))
                ledger.incidents.notify_once(notice)
