"""Sending things from a chord.

Each call checks its arguments, hands the message to Ocarina's outbox and returns at once. An
outage never raises. A mistake in the call raises ValueError or TypeError, and a channel that is
not set up raises RuntimeError.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _folder, _graphite, _push
from ._text import cut, one_line, require_text

if TYPE_CHECKING:
    import os
    from collections.abc import Iterable, Mapping
    from datetime import datetime
    from typing import SupportsFloat, Union

    _Path = Union[str, os.PathLike[str]]

__all__ = ["send", "sendMail", "sendNotification", "sendToGraphite", "sendToKinesis", "sendToSQS"]


def send(title: str, body: str = "") -> None:
    """Sends plain text to wherever the owner's alerts go: `[alerts] to`."""
    payload = {"title": require_text(title, "title"), "body": require_text(body, "body")}
    if not any(text.strip() for text in payload.values()):
        raise ValueError("There is nothing to send: title and body are both empty.")
    _post("owner", "", payload)


def sendNotification(
    application: str,
    description: str,
    event: str,
    *,
    priority: int = 0,
    url: str | None = None,
    sound: str | None = None,
) -> None:
    """Sends `description` by Pushover, under the title `application: event`.

    The title is cut to 250 characters and the description to 1,024. `priority` goes from -2
    (no alert) to 2 (repeated every minute until it is acknowledged).
    """
    names = (require_text(application, "application"), require_text(event, "event"))
    text = _push.push_text(": ".join(filter(None, names)), require_text(description, "description"))
    _post("pushover", "", {**text, **_push.push_options(priority, url, sound)})


def sendMail(
    recipients: str | Iterable[str],
    subject: str,
    body: str,
    attachments: _Path | Iterable[_Path | tuple[str, bytes]] | Mapping[str, bytes] | None = None,
) -> None:
    """Sends a mail, as HTML with a plain-text part. A body without tags keeps its line breaks.

    `recipients` is one address, several with commas, or a list. An attachment is a path or
    `(name, bytes)`, and is shown inline if the body names it, as in `<img src="cid:plot.png">`.
    """
    from . import _mail

    payload: dict[str, Any] = {
        "subject": cut(one_line(require_text(subject, "subject")), 900),
        "body": require_text(body, "body"),
    }
    if attachments:
        payload["attachments"] = _mail.read_attachments(attachments)
    _post("email", _mail.address_list(recipients), payload)


def sendToGraphite(
    path: str,
    value: SupportsFloat | str,
    timestamp: float | datetime | None = None,
    tags: Mapping[str, object] | None = None,
) -> None:
    """Sends one point. Without a `timestamp` (a datetime or Unix seconds), it is for now.

    What carbon would drop in silence, such as NaN or a path with a space, raises ValueError.
    """
    _post("graphite", "", _graphite.point(path, value, timestamp, tags))


def sendToSQS(
    message: Any,
    queue: str | None = None,
    *,
    attributes: Mapping[str, object] | None = None,
    group: str | None = None,
) -> None:
    """Sends text, or another value as JSON, to a queue: a name, URL or ARN, else `[aws] queue`.

    `attributes` become string attributes. `group` is the message group in a FIFO queue.
    """
    from . import _aws

    payload = _aws.sqs_message(message, attributes or {}, group)
    _post("sqs", _aws.destination("queue", _or_default(queue, "sqs")), payload)


def sendToKinesis(data: Any, stream: str | None = None, *, key: str | None = None) -> None:
    """Puts bytes, text, or another value as JSON, on a stream: a name or ARN, else `[aws] stream`.

    `key` is the partition key. Records without one are spread over the shards.
    """
    from . import _aws

    payload = _aws.kinesis_record(data, key)
    _post("kinesis", _aws.destination("stream", _or_default(stream, "kinesis")), payload)


def _facts(channel: str) -> dict[str, Any]:
    facts: dict[str, Any] = (_folder.request().get("channels") or {}).get(channel, {})
    return facts


def _is_rehearsal() -> bool:
    return bool(_folder.request().get("rehearsal"))


def _or_default(destination: str | None, channel: str) -> str | None:
    if destination is not None:
        return destination
    return _facts(channel).get("default") or ("default" if _is_rehearsal() else None)


def _post(channel: str, destination: str, payload: dict[str, Any]) -> None:
    problem = _facts(channel).get("problem")
    if problem and not _is_rehearsal():
        raise RuntimeError(f"This cannot be sent through the {channel} channel. {problem}")
    _folder.post(channel, destination, payload)
