"""What a channel provides, and the list of them."""

import importlib
from collections.abc import Sequence
from functools import cache
from typing import Any

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import SECONDS, Attempt, DeliveryError

CHANNELS = (
    "owner",
    "email",
    "pushover",
    "graphite",
    "webhook",
    "apprise",
    "sqs",
    "kinesis",
)
"""Each is a module here with a `CHANNEL`. Every run imports them, so they import libraries late."""

Payload = dict[str, Any]


class Channel:
    batch_size = 1

    def problem(self, settings: Settings) -> str | None:
        """Why the channel cannot be used, and the fix."""
        return None

    def facts(self, settings: Settings) -> dict[str, Any]:
        """What `core.report` needs to know. No credentials: chords read it."""
        return {"problem": self.problem(settings)}

    def send(self, messages: Sequence[Message], settings: Settings, attempt: Attempt) -> None:
        """Returns or raises for all the messages that it has not settled one by one."""
        raise DeliveryError("This version of Ocarina cannot send through that channel.", "refused")

    def seconds(self, messages: Sequence[Message]) -> float:
        """The deadline for `send`."""
        return SECONDS

    def alert(self, title: str, body: str) -> Payload:
        """The payload that carries plain text to a person."""
        return {"title": title, "body": body}

    def probe(self, settings: Settings, title: str, body: str) -> tuple[str, Payload] | None:
        """The destination and payload of a test, if the user has begun to set the channel up."""
        return None

    def describe(self, payload: Payload) -> str:
        return "\n".join(str(value) for value in payload.values() if value)

    def shown(self, destination: str) -> str:
        """The part of the destination that is no secret."""
        return destination

    def server(self, destination: str) -> str | None:
        """The destination's server, for a channel that has more than one."""
        return None


@cache
def find_channel(name: str) -> Channel:
    if name not in CHANNELS:
        return Channel()  # The outbox may hold a message from another version.
    channel: Channel = importlib.import_module(f"ocarina.notify.{name}").CHANNEL
    return channel


def missing_settings(settings: Settings, section: str, *keys: str) -> str | None:
    if missing := [key for key in keys if not settings.get(section, key)]:
        return f"Set [{section}] {' and '.join(missing)} in {settings.path('config/main.ini')}."
    return None


def missing_library(module: str, extra: str) -> str | None:
    from importlib.util import find_spec

    if find_spec(module):
        return None
    from ocarina.environments.extras import missing_extra

    return missing_extra(extra)


def host_and_port(settings: Settings, section: str) -> tuple[str, int | None]:
    """A section's `server` and `port`. People also write `server = host:port`."""
    host: str = settings.get(section, "server", "")
    name, _, digits = host.rpartition(":")
    port = None
    if digits.isdecimal() and name and (":" not in name or name.endswith("]")):
        host, port = name, int(digits)
    return host.strip("[]"), settings.get(section, "port", port)


def stable_id(message: Message) -> str:
    """The same at every try, so that a receiver can tell a repeat from a new message."""
    import hashlib
    import json

    return hashlib.sha256(json.dumps(message, sort_keys=True).encode()).hexdigest()[:32]
