"""All that leaves a process: alerts, the outbox and heartbeats. Each starts only when needed."""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

from ocarina.engine.alerts import raise_alerts
from ocarina.engine.session import Session

if TYPE_CHECKING:
    from ocarina.engine.courier import Courier
    from ocarina.engine.heartbeats import Heartbeats


class Dispatch:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._without_channel: list[str] = []

    @cached_property
    def courier(self) -> "Courier":
        from ocarina.engine.courier import Courier

        return Courier(self._session)

    @cached_property
    def _heartbeats(self) -> "Heartbeats":
        from ocarina.engine.heartbeats import Heartbeats

        return Heartbeats(self._session)

    def ping(
        self,
        url: str | None,
        event: Literal["start", "success", "fail"],
        subject: str,
        body: str = "",
    ) -> None:
        if url and not self._session.rehearsal:
            self._heartbeats.send(url, event, subject, body)

    def deliver(self) -> None:
        """Starts on whatever waits in the outbox, and returns at once."""
        if self._session.ledger.outbox.destinations():
            self.courier.nudge()

    @property
    def is_delivering(self) -> bool:
        return "courier" in vars(self) and self.courier.is_busy

    def alert(self) -> None:
        """Says what there is to say, and returns at once."""
        self._without_channel = [*self._without_channel, *raise_alerts(self._session)][-10:]
        self.deliver()

    def flush(self) -> None:
        """Alerts and waits, and once more if that turned up a message that was lost."""
        for _ in range(2):
            self.alert()
            if "courier" in vars(self):
                self.courier.wait()
            if not self._session.ledger.incidents.untold_notices():
                break

    def take_undelivered_alerts(self) -> str:
        """What the owner should have been told but has not; empty if nothing."""
        texts, self._without_channel = self._without_channel, []
        if "courier" in vars(self):
            texts += self.courier.undelivered_alerts
            self.courier.undelivered_alerts = []
            if not texts and (count := self._session.ledger.outbox.waiting_count(alerts_only=True)):
                texts.append(f"Alerts that could not be delivered yet: {count}")
        return "\n\n".join(texts)

    def close(self) -> None:
        if "_heartbeats" in vars(self):
            self._heartbeats.close()
