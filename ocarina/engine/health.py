"""Whether the home as a whole works: ticks come, messages leave and alerts reach someone."""

import time
from typing import NamedTuple

from ocarina.engine.decision import FRESH_FOR
from ocarina.engine.session import Session
from ocarina.model.errors import OcarinaError
from ocarina.notify import alert_routes, label
from ocarina.timing.durations import format_duration
from ocarina.timing.schedule import MINUTE

_LATE_IF_EVERY_MINUTE = 5 * MINUTE
_MESSAGES_LOOKED_AT = 1000


class Health(NamedTuple):
    last_tick: float | None
    tick_problem: str | None
    """A sentence, unless ticks are on time."""
    undelivered: int
    """How many messages wait to be sent."""
    delivery_errors: dict[str, str]
    """The last error of each destination that has some waiting."""
    alert_problem: str | None
    """A sentence, if alerts can reach nobody."""

    @property
    def warnings(self) -> list[str]:
        """A sentence for each thing that is wrong."""
        waiting = None
        if self.undelivered:
            count = "1 message is" if self.undelivered == 1 else f"{self.undelivered} messages are"
            errors = (f"\n  {where}: {error}" for where, error in self.delivery_errors.items())
            waiting = f"{count} undelivered. Each tick tries again.{''.join(errors)}"
        return list(filter(None, (self.tick_problem, waiting, self.alert_problem)))


def health(session: Session, *, every_minute: bool = False) -> Health:
    """`every_minute` says that ticks should come that often, and not just every hour."""
    ledger = session.ledger
    last_tick = ledger.meta.last_tick
    errors = {
        label(record.channel, record.destination): session.mask.text(record.error)
        for record in ledger.outbox.waiting(_MESSAGES_LOOKED_AT)
        if record.error
    }
    late_after = _LATE_IF_EVERY_MINUTE if every_minute else FRESH_FOR
    return Health(
        last_tick=last_tick,
        tick_problem=_tick_problem(last_tick, late_after),
        undelivered=ledger.outbox.waiting_count(),
        delivery_errors=errors,
        alert_problem=_alert_problem(session),
    )


def _tick_problem(last_tick: float | None, late_after: int) -> str | None:
    if last_tick is None:
        return "No tick has run yet."
    age = time.time() - last_tick
    if age > late_after:
        return f"Ticks have stopped: the last was {format_duration(age // MINUTE * MINUTE)} ago."
    if age < -late_after:
        return f"The last tick is dated {format_duration(-age)} from now. Check the clock."
    return None


def _alert_problem(session: Session) -> str | None:
    try:
        if alert_routes(session.settings):
            return None
        remedy = "Fill in [pushover], [email] or [alerts] in config/main.ini."
    except OcarinaError as error:
        remedy = session.mask.text(str(error))
    return f"Alerts reach nobody, unless cron can send mail. {remedy}"
