"""Joining all there is to say into one message, and finding it a way to the owner."""

import os
from collections.abc import Sequence

from ocarina.engine.alerts import News
from ocarina.engine.posting import post
from ocarina.engine.session import Session
from ocarina.engine.wording import Item, command, host, tell
from ocarina.ledger.incidents import Notice
from ocarina.model.errors import OcarinaError
from ocarina.notify import alert_messages, alert_routes

_MOST_IN_FULL = 20
_MOST_LISTED = 200


def post_digests(
    session: Session, news: Sequence[News], notices: Sequence[Notice], now: float
) -> list[str]:
    """Returns those that had no channel, and went to stderr."""
    if session.rehearsal:
        return []  # Whoever rehearses has seen each failure as it came.
    worst_first = sorted(news, key=lambda item: item.change == "recovered")
    by_avoided: dict[str | None, list[Item]] = {None: [tell(session, n) for n in worst_first]}
    for notice in notices:
        by_avoided.setdefault(notice.avoid, []).append(Item(notice.title, notice.body))
    unsent = []
    for avoided, items in by_avoided.items():
        if not items:
            continue
        title, body = map(session.mask.text, _join(session, items))
        text = f"{title}\n\n{body}"
        try:
            routes = [route for route in alert_routes(session.settings) if route.channel != avoided]
        except OcarinaError as error:
            routes, text = [], f"{text}\n\nThis alert could not be sent. {error}"
        for message in alert_messages(routes, title, body, now):
            post(session, message, alert_text=text)
        if not routes:
            unsent.append(text)
            # Someone at a terminal has just seen each failure. For cron, this comes before the
            # commit, since said twice is better than not at all.
            has_seen = (
                session.console.live and os.isatty(2) and all(item.is_failure for item in items)
            )
            session.console.error(f"{title}. No alert channel is set up." if has_seen else text)
    return unsent


def _join(session: Session, items: Sequence[Item]) -> tuple[str, str]:
    if len(items) == 1:
        return f"{items[0].title} on {host()}", items[0].body
    headlines = [f"- {item.title}" for item in items[:_MOST_LISTED]]
    sections = [f"== {item.title} ==\n{item.body}" for item in items[:_MOST_IN_FULL]]
    if len(items) > _MOST_IN_FULL:
        others = len(items) - _MOST_IN_FULL
        sections.append(f"For the other {others}, run: {command(session, 'status')}")
    title = f"{items[0].title}, and {len(items) - 1} more, on {host()}"
    return title, "\n\n".join(["\n".join(headlines), *sections])
