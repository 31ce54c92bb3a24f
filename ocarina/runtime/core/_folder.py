"""The chord's side of its run folder. A chord talks to the runner through these files only."""

from __future__ import annotations

import fcntl
import json
import os
import time
from typing import Any

VARIABLE = "OCARINA_RUN"
REQUEST = "request.json"
RESULT = "result.jsonl"
MESSAGES = "messages.jsonl"
MAX_MESSAGE_BYTES = 36 * 2**20  # 25 MiB of attachments, in base64
MAX_RUN_MESSAGE_BYTES = 256 * 2**20

location: str | None = None
"""The folder, once the run has begun, so that a chord may clear `os.environ`."""
_requests: dict[str, dict[str, Any]] = {}
_encode = json.JSONEncoder(allow_nan=False).encode


def path(name: str) -> str:
    folder = location or os.environ.get(VARIABLE)
    if not folder:
        raise RuntimeError(
            "This works only inside a run. Start the chord with `ocarina run CHORD`, "
            "or in a test with ocarina.testing."
        )
    return f"{folder}/{name}"


def request() -> dict[str, Any]:
    """What the runner wrote for this run."""
    source = path(REQUEST)
    if source not in _requests:
        with open(source, "rb") as file:
            _requests[source] = json.load(file)
    return _requests[source]


def post(channel: str, destination: str, payload: dict[str, Any]) -> None:
    """Hands a message to the runner. Safe from any thread or child process."""
    line = _encode([channel, destination, payload, time.time()])
    if len(line) > MAX_MESSAGE_BYTES:
        raise ValueError(
            f"The message takes {len(line) >> 20} MiB, and the limit is "
            f"{MAX_MESSAGE_BYTES >> 20} MiB. Send a link instead."
        )
    with open(path(MESSAGES), "ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if file.tell() + len(line) > MAX_RUN_MESSAGE_BYTES:
            raise ValueError(
                f"One run may send {MAX_RUN_MESSAGE_BYTES >> 20} MiB of messages, "
                "and this one has reached that. Send less, or spread it over several runs."
            )
        # The first newline ends whatever a killed writer left unfinished.
        file.write(f"\n{line}\n".encode())
