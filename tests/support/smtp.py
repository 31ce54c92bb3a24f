"""A real mail server on loopback."""

import email
import email.policy
import ssl
from contextlib import contextmanager
from typing import NamedTuple

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.http import free_port


def certificate(folder, host="127.0.0.1"):
    """A server's TLS context, and the file to name as SSL_CERT_FILE in order to trust it."""
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(host).configure_cert(context)
    file = folder / "authority.pem"
    authority.cert_pem.write_to_path(file)
    return context, str(file)


class Mail(NamedTuple):
    recipients: list[str]
    raw: bytes

    @property
    def message(self):
        return email.message_from_bytes(
            self.raw.replace(b"\r\n", b"\n"), policy=email.policy.default
        )

    def text(self, kind="plain"):
        return self.message.get_body((kind,)).get_content().rstrip("\n")


class MailServer:
    def __init__(self, port):
        self.port = port
        self.mails = []
        self.logins = []
        self.refusals = {}
        """By address, a reply such as "550 No such user"."""
        self.settings = {"server": "127.0.0.1", "port": port, "from": "owner@example.org"}
        """The `[email]` section that reaches this server."""

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(Mail(envelope.rcpt_tos, envelope.content))
        return "250 OK"


@contextmanager
def smtp_server(security="none", tls=None, login=None, port=None):
    """`tls` comes from `certificate`. `login` is the only (username, password) that is let in."""
    peer = MailServer(port or free_port())
    options = {
        "none": {"auth_require_tls": False},
        "starttls": {"tls_context": tls, "require_starttls": True},
        "tls": {"ssl_context": tls, "auth_require_tls": False},
    }[security]
    if security != "none":
        peer.settings["security"] = security

    def authenticate(server, session, envelope, mechanism, given):
        peer.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=peer.logins[-1] == login, handled=False)

    if login:
        peer.settings.update(username=login[0], password=login[1])
        options.update(authenticator=authenticate, auth_required=security == "starttls")
    options["data_size_limit"] = 2**26
    controller = Controller(peer, "127.0.0.1", peer.port, ready_timeout=30, **options)
    controller.start()
    try:
        yield peer
    finally:
        controller.stop()
