"""What SQS and Kinesis share: the client, batches, and resending only what failed."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from ocarina.model.aws_client import aws_client
from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import Attempt, DeliveryError
from ocarina.notify._channel import Channel, missing_library

Failures = dict[int, DeliveryError]
"""By position in a request, the entries that were not taken."""

_NOT_INSTALLED = "Ocarina's 'aws' extra is not installed. `ocarina check` says how to add it."
_PAUSES = (0, 0.1, 0.4)
_PASSING = ("Throttl", "LimitExceeded", "ThroughputExceeded", "Expired", "Skew", "Timeout")


class AwsChannel(Channel):
    service: str
    setting: str
    """The key in `[aws]` that names the default destination."""
    request_bytes: int

    def size(self, message: Message) -> int:
        """What the message counts towards `request_bytes`."""
        raise NotImplementedError

    def put(self, client: Any, messages: Sequence[Message]) -> Failures:
        """Makes one request."""
        raise NotImplementedError

    def problem(self, settings: Settings) -> str | None:
        return missing_library("boto3", "aws")

    def facts(self, settings: Settings) -> dict[str, Any]:
        from importlib.util import find_spec

        # Working out the command takes longer than a small chord, so only users of AWS pay for it.
        if not settings.sections.get("aws") and not find_spec("boto3"):
            return {"problem": _NOT_INSTALLED, "default": None}
        return {**super().facts(settings), "default": settings.get("aws", self.setting)}

    def send(self, messages: Sequence[Message], settings: Settings, attempt: Attempt) -> None:
        from botocore import exceptions

        try:
            client = _client(self.service, messages[0].destination, settings, attempt)
            for positions in self._requests(messages):
                self._put_until_taken(client, messages, positions, attempt)
        except exceptions.ClientError as error:
            raise self._rejection(error.response, attempt) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            text = attempt.explain(error).args[0]
            raise DeliveryError(f"{text} See [aws] region and endpoint.", "down") from None
        except exceptions.NoRegionError:
            raise DeliveryError("Set [aws] region, or AWS_REGION.", "refused") from None
        except exceptions.NoCredentialsError:
            raise DeliveryError(
                "No AWS credentials were found. Set AWS_ACCESS_KEY and AWS_SECRET_KEY, or "
                "AWS_CREDENTIALS_TARGET, or fill in ~/.aws/credentials.",
                "down",  # An instance's role may be out of reach for a moment.
            ) from None
        except exceptions.CredentialRetrievalError:
            raise DeliveryError("The source of AWS credentials failed.", "down") from None
        except exceptions.BotoCoreError as error:
            raise DeliveryError(f"{attempt.subject}: {error}", "refused") from None

    def _requests(self, messages: Sequence[Message]) -> Iterator[list[int]]:
        positions: list[int] = []
        total = 0
        for position, size in enumerate(map(self.size, messages)):
            if positions and total + size > self.request_bytes:
                yield positions
                positions, total = [], 0
            positions.append(position)
            total += size
        yield positions

    def _put_until_taken(
        self, client: Any, messages: Sequence[Message], positions: list[int], attempt: Attempt
    ) -> None:
        for pause in _PAUSES:
            time.sleep(pause)
            failures = self.put(client, [messages[position] for position in positions])
            for index, position in enumerate(positions):
                attempt.outcomes[position] = failures.get(index)
            positions = [positions[i] for i in sorted(failures) if failures[i].verdict == "later"]
            if not positions:
                return
        # What follows waits too, so that it does not overtake.
        raise DeliveryError(f"{attempt.subject} did not take an earlier message.", "later")

    def _rejection(self, response: dict[str, Any], attempt: Attempt) -> DeliveryError:
        code = response["Error"].get("Code") or ""
        status = response["ResponseMetadata"]["HTTPStatusCode"]
        text = f"{attempt.subject} answered HTTP {status} {code}"
        if status >= 500 or status == 429 or any(word in code for word in _PASSING):
            return DeliveryError(f"{text}.", "later")
        # The reply to a bad signature quotes the request's headers, with the session token.
        words = "" if "Signature" in code else f" ({response['Error'].get('Message', '')[:300]})"
        advice = f"Check the {self.setting}'s name, [aws] region and the credentials."
        return DeliveryError(f"{text}{words}. {advice}", "refused")


def _client(service: str, destination: str, settings: Settings, attempt: Attempt) -> Any:
    import re

    named = re.match(r"arn:[\w-]+:\w+:([\w-]+):|https://sqs\.([\w-]+)\.amazonaws\.", destination)
    region = (named[1] or named[2]) if named else None
    client = aws_client(service, settings, attempt.remaining(), region)

    def stop_when_late(**_event: Any) -> None:
        attempt.remaining()

    client.meta.events.register("before-send", stop_when_late)
    return client
