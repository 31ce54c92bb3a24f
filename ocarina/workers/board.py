"""What homes and workers keep in Redis besides Celery's queues.

A run is one hash. The home writes its `order`, and `stop`. Whoever first writes its `report`
owns it: a worker by claiming it, or the home by withdrawing it with an empty one.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ocarina.engine.link import BrokerDown, Report, Worker
from ocarina.model.errors import OcarinaError
from ocarina.model.run import Ending, RunError
from ocarina.model.settings import Settings
from ocarina.timing.schedule import DAY
from ocarina.workers.seal import Seal

KEPT = 30 * DAY
"""How long a run or a bundle stays in Redis after it was last written."""
CONNECTS_WITHIN = 2
ANSWERS_WITHIN = 3
TRANSFERS_WITHIN = 60
WITHDRAWN = b""

_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs")
"""Celery and the Redis client must both understand what the URL holds."""
_RUN_ID = re.compile(rb"run_id:(\w+)")
# Shared by all secrets, so that a home can tell of a worker that has the wrong one.
_WORKERS = "ocarina:workers"


class Epoch(NamedTuple):
    id: str
    began: float
    now: float


class Board:
    """Safe in any thread."""

    def __init__(self, settings: Settings) -> None:
        self.url: str = settings.get("workers", "broker")
        self.seal = Seal(settings.get("workers", "secret"))
        self.prefix = f"ocarina:{self.seal.name(b'prefix')[:12]}:"
        self.quick = _client(self.url, ANSWERS_WITHIN)
        # Parsing all of INFO would cost more than the rest of a claim.
        self.quick.set_response_callback("INFO", lambda text, **_: _RUN_ID.findall(text))
        self.redis = _client(self.url, TRANSFERS_WITHIN)
        self.news = f"{self.prefix}news"
        self._epoch_key = f"{self.prefix}epoch"

    def run_key(self, ticket: str) -> str:
        return f"{self.prefix}run:{ticket}"

    def queue_key(self, queue: str) -> str:
        """The list in which Celery keeps that queue."""
        return self.prefix + celery_queue(queue)

    def bundle_key(self, digest: str) -> str:
        return f"{self.prefix}bundle:{digest}"

    @contextmanager
    def reaching(self, *errors: type[Exception]) -> Iterator[None]:
        errors += (redis.RedisError, OSError)
        try:
            yield
        except errors as error:
            place = self.url.partition("?")[0].rpartition("@")[2]
            raise BrokerDown(
                f"The broker at {place} cannot be used: {str(error).rstrip('.')}. "
                "See that Redis is running, and check [workers] broker."
            ) from None

    def epoch(self) -> Epoch:
        """A restart changes Redis's run id, even if its data comes back. A flush takes our key."""
        for _ in range(5):
            asked = self.quick.pipeline().info("server").time().get(self._epoch_key)
            run_id, (seconds, micros), token = asked.execute()
            server = b"".join(run_id).decode()
            now, noted = seconds + micros / 1e6, self.seal.open("epoch", token)
            if noted and noted["server"] == server:
                return Epoch(noted["id"], noted["began"], now)
            new = {"server": server, "id": os.urandom(8).hex(), "began": now}
            self._replace(self._epoch_key, token, self.seal.close("epoch", new))
        raise redis.RedisError("it does not keep what is written to it")

    def workers(self, now: float) -> tuple[dict[str, Worker], list[str]]:
        """Those with our secret, and the ids of the others. Long silent ones are forgotten."""
        known, strangers = {}, []
        for field, value in self.quick.hgetall(_WORKERS).items():
            its_id, (seen, _, token) = field.decode(errors="replace"), value.partition(b" ")
            if not seen.isdigit() or len(seen) > 12 or now - int(seen) > 7 * DAY:
                self.quick.hdel(_WORKERS, field)
            elif fields := self.seal.open(f"worker {its_id}", token):
                known[its_id] = Worker(*fields)
            elif now - int(seen) < 60:
                strangers.append("".join(filter(str.isprintable, its_id[:100])))
        return known, strangers

    def show_worker(self, worker: Worker) -> None:
        token = self.seal.close(f"worker {worker.id}", worker)
        self.quick.hset(_WORKERS, worker.id, b"%d %s" % (worker.seen, token))

    def _replace(self, key: str, old: bytes | None, new: bytes) -> None:
        def replace(pipe: Any) -> None:
            if pipe.get(key) == old:
                pipe.multi()
                pipe.set(key, new)

        self.quick.transaction(replace, key)


def celery_queue(queue: str) -> str:
    return f"queue:{queue}"


def read_report(fields: list[Any]) -> Report:
    """From its JSON."""
    report = Report(*fields)
    if not report.ending:
        return report
    ending = Ending(*report.ending)
    return report._replace(ending=ending._replace(error=ending.error and RunError(*ending.error)))


def _client(url: str, timeout: float) -> Any:
    try:
        if not url.startswith(("redis://", "rediss://")):
            raise ValueError("it does not start with redis:// or rediss://")
        parts = urlsplit(url)
        options = parse_qs(parts.query, keep_blank_values=True)
        if options.keys() - (_TLS_OPTIONS if parts.scheme == "rediss" else ()):
            raise ValueError(f"only rediss:// takes options, which are {', '.join(_TLS_OPTIONS)}")
        return redis.Redis.from_url(
            url,
            socket_connect_timeout=CONNECTS_WITHIN,
            socket_timeout=timeout,
            socket_keepalive=True,
            retry=Retry(NoBackoff(), 0),
        )
    except ValueError as error:
        cause = "its port is not a number" if "ort " in str(error) else error
        raise OcarinaError(
            f"[workers] broker is not the URL of a Redis server: {cause}. Write it like "
            "redis://:password@host:6379/0, with any @, /, ? or # in the password percent-encoded."
        ) from None
