"""Pings in the style of healthchecks.io. They skip the outbox: a late one would mislead."""

import os
from typing import Literal

from ocarina.model.settings import Settings
from ocarina.notify._attempt import SECONDS, Attempt, carry_out
from ocarina.notify.webhook import host_of

_BODY_BYTES = 10_000  # A self-hosted server drops what comes after, and the end matters most.


def ping(
    url: str,
    event: Literal["start", "success", "fail"],
    run_id: str,
    body: str = "",
    *,
    settings: Settings | None = None,
) -> None:
    """Raises DeliveryError. `run_id` is any text that pairs a start with its end.

    With `settings`, certificate variables in `[environment]` count too.
    """
    variables = settings.own_variables if settings else os.environ
    tail = body[-_BODY_BYTES:].encode(errors="replace")[-_BODY_BYTES:].decode(errors="ignore")

    def send(attempt: Attempt) -> None:
        from ocarina.notify import _http

        response = _http.post(
            _event_url(url, event, run_id),
            attempt,
            variables,
            data=tail.encode(),
            headers={"Content-Type": "text/plain; charset=utf-8"},
        )
        _http.require_success(response, attempt)

    (error,) = carry_out(send, count=1, seconds=SECONDS, subject=f"heartbeat {host_of(url)}")
    if error:
        raise error


def _event_url(url: str, event: str, run_id: str) -> str:
    import uuid
    from urllib.parse import urlsplit

    try:
        rid = uuid.UUID(run_id)
    except ValueError:
        rid = uuid.uuid5(uuid.NAMESPACE_OID, run_id)  # The server takes nothing but a UUID.
    parts = urlsplit(url)
    path = parts.path if event == "success" else f"{parts.path.rstrip('/')}/{event}"
    return parts._replace(path=path, query=f"{parts.query}&rid={rid}".lstrip("&")).geturl()
