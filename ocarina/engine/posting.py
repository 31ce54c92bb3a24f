"""Putting messages into the outbox, or in a rehearsal, showing them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from ocarina import notify
from ocarina.engine.session import Session
from ocarina.ledger.outbox import NOT_KEPT
from ocarina.model.errors import OcarinaError
from ocarina.model.message import Message
from ocarina.model.run import Run

_SUMMARY_LIMIT = 1000
_canonical = json.JSONEncoder(sort_keys=True).encode


def post(
    session: Session,
    message: Message,
    *,
    run: Run | None = None,
    fingerprint: bytes | None = None,
    alert_text: str | None = None,
) -> None:
    if session.rehearsal:
        session.console.show(f"[rehearsal, not sent] {notify.describe(message)}\n")
        return
    outbox = session.ledger.outbox
    chord = session.chords.get(run.chord) if run else None
    if chord and not chord.options.stores_details:
        outbox.forget_alerts()  # If this message is lost, an alert will quote it.
        summary = NOT_KEPT
    elif alert_text and outbox.forgets_alerts():
        summary = NOT_KEPT
    else:
        summary = session.mask.text(notify.describe(message), _SUMMARY_LIMIT)
    outbox.add(message, summary, run=run, fingerprint=fingerprint, alert_text=alert_text)


class RunPost:
    """Takes one attempt's messages, leaving out those that an earlier attempt gave."""

    def __init__(self, session: Session, run: Run) -> None:
        self._session = session
        self._run = run
        self._times_seen: Counter[bytes] = Counter()

    def add(self, messages: Iterable[Message]) -> bool:
        """Returns whether there were any."""
        remaining = iter(messages)
        if (first := next(remaining, None)) is None:
            return False
        with self._session.ledger.transaction():
            for message in self._addressed(chain([first], remaining)):
                content = _canonical(message[:3]).encode()
                digest = hashlib.blake2b(content, digest_size=16).digest()
                # Saying the same thing twice in one attempt is meant.
                self._times_seen[digest] += 1
                fingerprint = digest + self._times_seen[digest].to_bytes(4)
                post(self._session, message, run=self._run, fingerprint=fingerprint)
        return True

    def _addressed(self, messages: Iterable[Message]) -> Iterator[Message]:
        for message in messages:
            if message.channel != "owner" or self._session.rehearsal:
                yield message
                continue
            title, body = message.payload["title"], message.payload["body"]
            try:
                routes = notify.alert_routes(self._session.settings)
            except OcarinaError:
                routes = []
            if not routes:  # The settings have changed since the chord was told of them.
                self._session.console.error(f"{title}\n{body}")
            yield from notify.alert_messages(routes, title, body, message.created)
