"""Push notifications."""

from collections.abc import Sequence
from typing import Any

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import Attempt, DeliveryError
from ocarina.notify._channel import Channel, Payload, missing_settings
from ocarina.runtime.core._push import push_text
from ocarina.runtime.core._text import cut, one_line

_API = "https://api.pushover.net/1"


class _Session:
    """What `pushover-complete` posts through. Alone it has no timeout and a fixed address."""

    def __init__(self, settings: Settings, attempt: Attempt) -> None:
        self.settings = settings
        self.attempt = attempt
        self.response: Any = None

    def post(self, _url: str, data: Payload, **_files: Any) -> Any:
        from ocarina.notify import _http

        base = self.settings.get("pushover", "url", _API).removesuffix("messages.json")
        url = f"{base.rstrip('/')}/messages.json"
        self.response = _http.post(url, self.attempt, self.settings.own_variables, data=data)
        return self.response


class Pushover(Channel):
    def problem(self, settings: Settings) -> str | None:
        return missing_settings(settings, "pushover", "token", "user")

    def send(self, messages: Sequence[Message], settings: Settings, attempt: Attempt) -> None:
        from pushover_complete import PushoverAPI

        (message,) = messages
        attempt.subject = "Pushover"
        session = _Session(settings, attempt)
        try:
            # Its docstring invites the call, and only this method takes a session.
            PushoverAPI(settings.get("pushover", "token"))._send_message(
                settings.get("pushover", "user").replace(" ", ""),
                timestamp=int(message.created),
                html=None,
                session=session,
                **message.payload,
            )
        except Exception:
            # The library's errors do not tell a refusal from an outage. The status does.
            if session.response is None:
                raise
        if failure := _failure(session.response, settings):
            raise failure

    def alert(self, title: str, body: str) -> Payload:
        return push_text(title, body)

    def probe(self, settings: Settings, title: str, body: str) -> tuple[str, Payload] | None:
        begun = settings.get("pushover", "token") or settings.get("pushover", "user")
        return ("", self.alert(title, body)) if begun else None

    def describe(self, payload: Payload) -> str:
        return "\n".join(payload[key] for key in ("title", "message", "url") if key in payload)


def _failure(response: Any, settings: Settings) -> DeliveryError | None:
    try:
        reply = dict(response.json())
    except (ValueError, TypeError, RuntimeError):
        reply = {}
    status = response.status_code
    if status == 200 and reply.get("status") == 1:
        return None
    if status == 429:
        return DeliveryError("Pushover's monthly quota for [pushover] token is spent.", "refused")
    if status >= 500 or (status == 200 and "status" not in reply):
        return DeliveryError(f"Pushover answered HTTP {status} and took no message.", "later")
    reasons = one_line("; ".join(map(str, reply.get("errors") or ["no reason given"])))
    for key in ("token", "user"):
        if len(secret := settings.get("pushover", key)) >= 8:
            reasons = reasons.replace(secret, "***")
    return DeliveryError(
        f"Pushover refused the message (HTTP {status}: {cut(reasons, 300)}). "
        "Check [pushover] token, user and url.",
        "refused",
    )


CHANNEL = Pushover()
