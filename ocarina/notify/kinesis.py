"""Amazon Kinesis Data Streams."""

from binascii import a2b_base64
from collections.abc import Sequence
from typing import Any

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import DeliveryError
from ocarina.notify._aws import AwsChannel, Failures
from ocarina.notify._channel import Payload, stable_id


class Kinesis(AwsChannel):
    service = "kinesis"
    setting = "stream"
    batch_size = 500
    request_bytes = 4_000_000

    def size(self, message: Message) -> int:
        return len(_data(message.payload)) + len(_key(message).encode())

    def put(self, client: Any, messages: Sequence[Message]) -> Failures:
        stream = messages[0].destination
        reply = client.put_records(
            Records=[
                {"Data": _data(each.payload), "PartitionKey": _key(each)} for each in messages
            ],
            **{"StreamARN" if stream.startswith("arn:") else "StreamName": stream},
        )
        return {
            index: DeliveryError(
                f"The stream {stream} did not take the record ({record['ErrorCode']}).", "later"
            )
            for index, record in enumerate(reply["Records"])
            if record.get("ErrorCode")
        }

    def probe(self, settings: Settings, title: str, body: str) -> tuple[str, Payload] | None:
        stream = settings.get("aws", "stream")
        return (stream, {"text": body}) if stream else None

    def describe(self, payload: Payload) -> str:
        content = payload["text"] if "text" in payload else f"{len(_data(payload))} bytes"
        return f"{content} (key: {payload['key']})" if "key" in payload else content


def _data(payload: Payload) -> bytes:
    return str.encode(payload["text"]) if "text" in payload else a2b_base64(payload["base64"])


def _key(message: Message) -> str:
    """Records without a key are spread over the shards."""
    return message.payload.get("key") or stable_id(message)


CHANNEL = Kinesis()
