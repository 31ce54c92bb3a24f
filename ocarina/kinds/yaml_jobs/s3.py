"""Fetching one object from S3, under a deadline."""

import threading
from concurrent.futures import Future
from importlib.util import find_spec

from ocarina.kinds import MAX_FILE_BYTES
from ocarina.model.aws_client import aws_client
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings

_SECONDS = 10


def download(settings: Settings, bucket: str, key: str) -> bytes:
    if not find_spec("boto3"):
        from ocarina.environments.extras import missing_extra

        raise ChordError(missing_extra("aws"))
    from botocore.exceptions import BotoCoreError, ClientError

    answer: Future[bytes] = Future()

    def fetch() -> None:
        try:
            reply = aws_client("s3", settings, _SECONDS).get_object(Bucket=bucket, Key=key)
            if reply["ContentLength"] > MAX_FILE_BYTES:
                raise ChordError(f"It is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
            answer.set_result(reply["Body"].read())
        except Exception as error:
            answer.set_exception(error)

    # A socket's timeout covers neither a name look-up nor a server that drips bytes.
    threading.Thread(target=fetch, daemon=True).start()
    try:
        return answer.result(_SECONDS)
    except TimeoutError:
        raise ChordError(f"S3 did not answer within {_SECONDS} s.") from None
    except ClientError as error:
        # Only the code, since the reply to a bad signature quotes the session token.
        raise ChordError(
            f"S3 answered {error.response['Error'].get('Code')}. "
            "Check the bucket, the key, the region and the credentials."
        ) from None
    except (BotoCoreError, OSError, ValueError, KeyError) as error:
        raise ChordError(f"S3 could not be asked: {error}") from None
