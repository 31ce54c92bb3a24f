"""Mail."""

from collections.abc import Sequence

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import SECONDS, Attempt
from ocarina.notify._channel import Channel, Payload, host_and_port, missing_settings
from ocarina.runtime.core._text import cut, one_line

_ALERT_LENGTH = 100_000
_SLOW_UPLINK = 128 * 1024  # bytes a second
_PORTS = {"tls": 465, "starttls": 587, "none": 25}


def sender(settings: Settings) -> str:
    """`[email] from`, else a username that is an address. Raises ValueError."""
    from ocarina.runtime.core._mail import address_list

    return address_list(settings.get("email", "from") or settings.get("email", "username"))


def endpoint(settings: Settings) -> tuple[str, int, str]:
    """The host, port and security, with the defaults filled in."""
    host, port = host_and_port(settings, "email")
    if chosen := settings.get("email", "security"):
        security = chosen
    elif port == _PORTS["tls"]:
        security = "tls"
    elif _is_this_machine(host) and not settings.get("email", "password"):
        security = "none"
    else:
        security = "starttls"
    return host, port or _PORTS[security], security


def _is_this_machine(host: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Email(Channel):
    def problem(self, settings: Settings) -> str | None:
        username = settings.get("email", "username", "")
        needed = ["server"] if "@" in username else ["server", "from"]
        if username or settings.get("email", "password"):
            needed += ["username", "password"]
        if missing := missing_settings(settings, "email", *needed):
            return missing
        if username and settings.get("email", "security") == "none":
            return (
                "[email] security = none would send the password in clear. "
                "Use starttls or tls, or remove username and password."
            )
        try:
            sender(settings)
        except ValueError as error:
            return f"[email] from: {error}"
        return None

    def send(self, messages: Sequence[Message], settings: Settings, attempt: Attempt) -> None:
        from ocarina.notify import _mime, _smtp

        (message,) = messages
        mail = _mime.compose(message, sender(settings))
        _smtp.submit(mail, endpoint(settings), settings, attempt)

    def seconds(self, messages: Sequence[Message]) -> float:
        payload = messages[0].payload
        size = len(payload["body"]) + sum(map(len, payload.get("attachments", {}).values()))
        return SECONDS + size // _SLOW_UPLINK

    def alert(self, title: str, body: str) -> Payload:
        subject = cut(one_line(title), 250)
        return {"subject": subject, "body": cut(body, _ALERT_LENGTH), "plain": True}

    def probe(self, settings: Settings, title: str, body: str) -> tuple[str, Payload] | None:
        if not settings.get("email", "server"):
            return None
        return "" if self.problem(settings) else sender(settings), self.alert(title, body)

    def describe(self, payload: Payload) -> str:
        from ocarina.notify._html import as_text, is_html

        body = payload["body"]
        text = as_text(body) if not payload.get("plain") and is_html(body) else body
        attached = [f"(attached: {name})" for name in payload.get("attachments", ())]
        return "\n".join([payload["subject"], text, *attached])


CHANNEL = Email()
