"""Sending messages. Each channel is one module, imported when it is first needed."""

from collections.abc import Sequence
from typing import Any

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import DeliveryError, carry_out
from ocarina.notify._channel import CHANNELS, find_channel
from ocarina.notify._routes import Route, alert_routes
from ocarina.notify.heartbeat import ping
from ocarina.notify.webhook import webhook_message
from ocarina.runtime.core._text import encodable

__all__ = [
    "DeliveryError",
    "Route",
    "alert_messages",
    "alert_routes",
    "batch_size",
    "channel_facts",
    "channel_problem",
    "deliver",
    "describe",
    "label",
    "ping",
    "server_of",
    "test_messages",
    "webhook_message",
]


def channel_facts(settings: Settings) -> dict[str, dict[str, Any]]:
    """What a chord is told of each channel: `problem`, which is None if it is set up, and more."""
    return {name: find_channel(name).facts(settings) for name in CHANNELS}


def channel_problem(name: str, settings: Settings) -> str | None:
    """Why a channel cannot be used, and the fix, however long that takes to work out."""
    return find_channel(name).problem(settings)


def alert_messages(routes: Sequence[Route], title: str, body: str, created: float) -> list[Message]:
    """One plain-text message for each route. What is too long for it is cut from the end."""
    title, body = encodable(title), encodable(body)
    return [
        Message(channel, destination, find_channel(channel).alert(title, body), created)
        for channel, destination in routes
    ]


def test_messages(settings: Settings, created: float) -> list[Message]:
    """One message for every alert route, and for every other channel that is set up."""
    title, body = "Ocarina test", "This is a test from `ocarina check --send`. Nothing is wrong."
    messages = alert_messages(alert_routes(settings), title, body, created)
    tested = {message.channel for message in messages}
    for name in CHANNELS:
        if name not in tested and (probe := find_channel(name).probe(settings, title, body)):
            messages.append(Message(name, *probe, created))
    return messages


def batch_size(channel: str) -> int:
    """How many messages `deliver` takes at once."""
    return find_channel(channel).batch_size


def deliver(messages: Sequence[Message], settings: Settings) -> list[DeliveryError | None]:
    """Sends messages that share a channel and a destination, and says how each one fared.

    It never raises, and returns by the channel's deadline whatever the server does.
    """
    if not messages:
        return []
    channel, subject = find_channel(messages[0].channel), label(*messages[0][:2])
    if problem := channel.problem(settings):
        return [DeliveryError(problem, "later")] * len(messages)
    return carry_out(
        lambda attempt: channel.send(messages, settings, attempt),
        count=len(messages),
        seconds=channel.seconds(messages),
        subject=subject,
    )


def server_of(message: Message) -> str:
    """A key that is the same for all messages that one dead server holds up."""
    return find_channel(message.channel).server(message.destination) or message.channel


def describe(message: Message) -> str:
    """The message as a person would read it, under a line that says where it goes."""
    try:
        content = find_channel(message.channel).describe(message.payload)
    except Exception as error:  # It is the chord's text, and must not stop the tick.
        content = f"(cannot be shown: {error})"
    return f"{label(message.channel, message.destination)}: {content}"


def label(channel: str, destination: str) -> str:
    """A short name that is safe to show."""
    return f"{channel} {find_channel(channel).shown(destination)}".rstrip()
