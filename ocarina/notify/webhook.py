"""A JSON POST."""

from collections.abc import Sequence
from typing import Any

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import SECONDS, Attempt, DeliveryError
from ocarina.notify._channel import Channel, Payload, stable_id
from ocarina.runtime.core._text import cut

_ALERT_LENGTH = 16_000


def webhook_message(
    url: str,
    body: dict[str, Any],
    created: float,
    *,
    token_variable: str | None = None,
    timeout: float = SECONDS,
) -> Message:
    """The bearer token is looked up at each try, so that it is never stored."""
    payload = {"body": body, "token_variable": token_variable, "timeout": timeout}
    return Message("webhook", url, payload, created)


def host_of(url: str) -> str:
    """The host and port. The login, path and query are often secret."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        # An @ further on means that a password with a slash in it was taken for the host.
        if "@" in parts.path and "@" not in parts.netloc and parts.port:
            return "(hidden)"
        return (parts.hostname or "") + (f":{parts.port}" if parts.port else "")
    except ValueError:
        return "(unreadable)"


class Webhook(Channel):
    def send(self, messages: Sequence[Message], settings: Settings, attempt: Attempt) -> None:
        from ocarina.notify import _http

        (message,) = messages
        variable = message.payload.get("token_variable")
        response = _http.post(
            message.destination,
            attempt,
            settings.own_variables,
            json=message.payload["body"],
            headers={"Idempotency-Key": stable_id(message)},
            auth=_bearer(variable, settings) if variable else None,
        )
        _http.require_success(response, attempt)

    def seconds(self, messages: Sequence[Message]) -> float:
        return float(messages[0].payload.get("timeout", SECONDS))

    def alert(self, title: str, body: str) -> Payload:
        title, body = cut(title, 250), cut(body, _ALERT_LENGTH)
        # Chat services show `text`.
        return {"body": {"type": "alert", "title": title, "body": body, "text": f"{title}\n{body}"}}

    def describe(self, payload: Payload) -> str:
        import json

        body = payload["body"]
        if body.get("type") == "alert":
            return str(body.get("text"))
        return json.dumps(body, ensure_ascii=False)

    def shown(self, destination: str) -> str:
        return host_of(destination)

    def server(self, destination: str) -> str:
        return f"webhook {host_of(destination)}"


def _bearer(variable: str, settings: Settings) -> Any:
    """As `auth` and not as a header, which `requests` would replace with a login from .netrc."""
    token = settings.chord_variables().get(variable, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise DeliveryError(
            f"The webhook's token, {variable}, is not set to one line of ASCII. "
            "Set it in chords/.env or [environment].",
            "refused",
        )

    def sign(request: Any) -> Any:
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    return sign


CHANNEL = Webhook()
