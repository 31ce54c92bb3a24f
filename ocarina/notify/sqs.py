"""Amazon SQS."""

from collections.abc import Sequence
from typing import Any

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import DeliveryError
from ocarina.notify._aws import AwsChannel, Failures
from ocarina.notify._channel import Payload, stable_id
from ocarina.runtime.core._aws import MAX_BYTES, sqs_size


class Sqs(AwsChannel):
    service = "sqs"
    setting = "queue"
    batch_size = 10
    request_bytes = MAX_BYTES

    def size(self, message: Message) -> int:
        return sqs_size(message.payload)

    def put(self, client: Any, messages: Sequence[Message]) -> Failures:
        queue = messages[0].destination
        reply = client.send_message_batch(
            QueueUrl=_queue_url(client, queue),
            Entries=[{"Id": str(i), **_entry(message)} for i, message in enumerate(messages)],
        )
        return {
            int(failed["Id"]): DeliveryError(
                f"The queue {queue} did not take the message "
                f"({failed['Code']}: {failed.get('Message', 'no reason given')}).",
                "refused" if failed["SenderFault"] else "later",
            )
            for failed in reply.get("Failed", ())
        }

    def probe(self, settings: Settings, title: str, body: str) -> tuple[str, Payload] | None:
        queue = settings.get("aws", "queue")
        return (queue, {"body": body}) if queue else None

    def describe(self, payload: Payload) -> str:
        attributes = [f"({name}: {text})" for name, text in payload.get("attributes", {}).items()]
        return " ".join([payload["body"], *attributes])


def _queue_url(client: Any, queue: str) -> str:
    if "://" in queue:
        return queue
    *arn, name = queue.split(":")
    owner = {"QueueOwnerAWSAccountId": arn[-1]} if arn else {}
    return str(client.get_queue_url(QueueName=name, **owner)["QueueUrl"])


def _entry(message: Message) -> dict[str, Any]:
    payload = message.payload
    entry = {"MessageBody": payload["body"]}
    if attributes := payload.get("attributes"):
        entry["MessageAttributes"] = {
            name: {"DataType": "String", "StringValue": text} for name, text in attributes.items()
        }
    if message.destination.endswith(".fifo"):
        # By content alone, the queue would swallow a frequent job's constant message.
        entry["MessageDeduplicationId"] = stable_id(message)
        entry["MessageGroupId"] = "ocarina"
    if "group" in payload:
        entry["MessageGroupId"] = payload["group"]
    return entry


CHANNEL = Sqs()
