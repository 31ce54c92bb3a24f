"""Any service that Apprise knows.

It runs in a child process: Apprise's plugins open sockets and start threads of their own, so
only ending the process enforces a deadline.
"""

import os
import sys
from collections.abc import Sequence

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import SECONDS, Attempt, DeliveryError
from ocarina.notify._channel import Channel, Payload, missing_library
from ocarina.runtime.core._text import cut, one_line

_CHILD = os.path.join(os.path.dirname(__file__), "_apprise_child.py")
_LOADING_SECONDS = 5
_ALERT_LENGTH = 16_000


class Apprise(Channel):
    def problem(self, settings: Settings) -> str | None:
        return missing_library("apprise", "apprise")

    def facts(self, settings: Settings) -> Payload:
        return {"problem": None}  # Chords come here only by way of `owner`, whose facts tell.

    def send(self, messages: Sequence[Message], settings: Settings, attempt: Attempt) -> None:
        import json
        import subprocess

        (message,) = messages
        # The child ends a little early, so that it is gone by the time the attempt is given up.
        seconds = max(attempt.remaining() - 0.5, 0.1)
        try:
            child = subprocess.run(
                [sys.executable, "-P", _CHILD],
                input=json.dumps({"url": message.destination, **message.payload}),
                env=settings.own_variables,
                capture_output=True,
                text=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        if child.returncode:
            text = (
                f"Apprise ended with status {child.returncode} while sending to {attempt.subject}."
            )
            raise DeliveryError(text, "later")
        report = json.loads(child.stdout.splitlines()[-1])
        if not report["understood"]:
            text = f"Apprise cannot use the {self.shown(message.destination)} URL in [alerts] to."
            raise DeliveryError(f"{text} Check it against Apprise's manual.", "refused")
        if not report["sent"]:
            raise _failure(attempt.subject, report["warnings"], message.destination)

    def seconds(self, messages: Sequence[Message]) -> float:
        return SECONDS + _LOADING_SECONDS

    def alert(self, title: str, body: str) -> Payload:
        return {"title": cut(one_line(title), 250), "body": cut(body, _ALERT_LENGTH)}

    def shown(self, destination: str) -> str:
        # For many services, even the host is a token.
        return destination.partition(":")[0] + "://"

    def server(self, destination: str) -> str:
        import zlib

        return f"apprise {self.shown(destination)} {zlib.crc32(destination.encode()):08x}"


def _failure(subject: str, warnings: str, url: str) -> DeliveryError:
    """Apprise tells why it failed only in its log."""
    import re
    from urllib.parse import unquote

    refused = re.search(r"error=4(?!08|25|29)\d\d", warnings)
    parts = re.findall(r"[^:/@?&=,#]{4,}", url.partition("://")[2])
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        warnings = warnings.replace(part, "***")
    text = f"{subject} took no message ({cut(one_line(warnings), 300) or 'no reason given'})."
    return DeliveryError(f"{text} Check its URL in [alerts] to.", "refused" if refused else "later")


CHANNEL = Apprise()
