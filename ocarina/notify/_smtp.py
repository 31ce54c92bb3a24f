"""The conversation with a mail server."""

import base64
import contextlib
import smtplib
import socket
import ssl
from collections.abc import Mapping
from email.message import EmailMessage

from ocarina.model.settings import Settings
from ocarina.notify._attempt import Attempt, DeliveryError, Verdict
from ocarina.runtime.core._text import cut, one_line

_SECURITY_ADVICE = "Check [email] port and security: tls suits port 465, starttls suits 587."


class _Client(smtplib.SMTP):
    def __init__(self, host: str, port: int, attempt: Attempt, tls: ssl.SSLContext | None) -> None:
        self.attempt = attempt
        self.tls = tls
        super().__init__(host, port, timeout=attempt.remaining())

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        """The hook that SMTP_SSL uses. The greeting, too, must be under the deadline."""
        connection = socket.create_connection((host, port), timeout)
        self.attempt.watch(connection)
        return self.tls.wrap_socket(connection, server_hostname=host) if self.tls else connection


def submit(
    mail: EmailMessage, endpoint: tuple[str, int, str], settings: Settings, attempt: Attempt
) -> None:
    host, port, security = endpoint
    server = attempt.subject = f"[email] server {host}:{port} (security = {security})"
    context = None if security == "none" else _verifying_context(settings.own_variables)
    try:
        client = _Client(host, port, attempt, context if security == "tls" else None)
        with contextlib.closing(client):
            if security == "starttls":
                client.starttls(context=context)
            if username := settings.get("email", "username"):
                _log_in(client, username, settings.get("email", "password"))
            # From here on the mail is sent, however the goodbye goes.
            attempt.outcomes[0] = _partly_refused(server, client.send_message(mail))
            client.quit()
    except smtplib.SMTPRecipientsRefused as error:
        verdict = _verdict(min(code for code, _ in error.recipients.values()))
        raise DeliveryError(f"{server} refused {_listed(error.recipients)}.", verdict) from None
    except smtplib.SMTPResponseException as error:
        raise _rejection(server, error) from None
    except smtplib.SMTPException as error:
        if isinstance(error, smtplib.SMTPServerDisconnected):
            raise
        text = f"{server}: {error} {_SECURITY_ADVICE} A server without logins needs no username."
        raise DeliveryError(text, "refused") from None
    except ssl.SSLError as error:
        if error.reason not in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            raise
        raise DeliveryError(f"{server} does not speak TLS. {_SECURITY_ADVICE}", "refused") from None


def _verifying_context(variables: Mapping[str, str]) -> ssl.SSLContext:
    """Without a context of its own, smtplib trusts any certificate."""
    authorities = variables.get("SSL_CERT_FILE") or None
    try:
        return ssl.create_default_context(cafile=authorities)
    except OSError as error:
        text = f"SSL_CERT_FILE names {authorities}, which cannot be read: {error.strerror}."
        raise DeliveryError(text, "down") from None


def _log_in(client: smtplib.SMTP, username: str, password: str) -> None:
    if (username + password).isascii():
        client.login(username, password)
        return
    # PLAIN is defined as UTF-8, but smtplib encodes it as ASCII.
    client.ehlo_or_helo_if_needed()
    secret = base64.b64encode(f"\0{username}\0{password}".encode()).decode()
    code, reply = client.docmd("AUTH", f"PLAIN {secret}")
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _rejection(server: str, error: smtplib.SMTPResponseException) -> DeliveryError:
    reply, verdict = _reply(error.smtp_code, error.smtp_error), _verdict(error.smtp_code)
    if isinstance(error, smtplib.SMTPConnectError | smtplib.SMTPHeloError):
        return DeliveryError(f"{server} takes no mail now ({reply}).", "down")
    if isinstance(error, smtplib.SMTPAuthenticationError):
        text = f"refused the login ({reply}). Check [email] username and password."
    elif isinstance(error, smtplib.SMTPSenderRefused) and error.smtp_code != 552:
        text = f"refused the sender ({reply}). Check [email] from, username and security."
    else:
        text = f"refused the mail ({reply})."
    return DeliveryError(f"{server} {text}", verdict)


def _partly_refused(server: str, refused: dict[str, tuple[int, bytes]]) -> DeliveryError | None:
    if not refused:
        return None
    text = f"{server} refused {_listed(refused)}. The other recipients got the mail."
    return DeliveryError(text, "refused")


def _verdict(code: int) -> Verdict:
    return "refused" if code >= 500 else "down" if code == 421 else "later"


def _listed(refused: dict[str, tuple[int, bytes]]) -> str:
    return ", ".join(f"{address} ({_reply(*reply)})" for address, reply in refused.items())


def _reply(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f"{code} {cut(one_line(text), 300)}"
