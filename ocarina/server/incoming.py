"""Reading what a request holds. Whatever is wrong is refused with the cause."""

import json
from collections.abc import Collection, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ocarina.model import values
from ocarina.model.errors import did_you_mean

MOST_BYTES = 2**20


async def read_body(request: Request) -> bytes:
    too_large = HTTPException(413, "The body is larger than the limit of 1 MiB.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    return bytes(body)


def json_object(body: bytes, keys: Collection[str] | None = None) -> dict[str, Any]:
    """An empty body is an empty object. With `keys`, any other key is an error."""
    try:
        fields = values.json_value(json.loads(body)) if body.strip() else {}
    except RecursionError:
        raise HTTPException(400, "The body's JSON is nested too deeply.") from None
    except (ValueError, TypeError) as error:
        raise HTTPException(400, f"The body is not usable JSON: {error}") from None
    if not isinstance(fields, dict):
        raise HTTPException(400, 'The body must be a JSON object, such as {"input": 5}.')
    for key in fields:
        if keys is not None and key not in keys:
            hint = did_you_mean(key[:100], keys, if_close=True)
            hint = hint or ' Put the data for the chord under "input".'
            raise HTTPException(400, f"The body has the unknown key {key[:100]!r}.{hint}")
    return fields


def form_fields(body: bytes) -> dict[str, str]:
    return dict(parse_qsl(body.decode(errors="replace")))


def refuse_other_query(request: Request, key: str) -> None:
    """For a route that changes things, where a key that went unread would change them wrongly."""
    for other in request.query_params.keys() - {key}:
        raise HTTPException(400, f"This route's query takes only {key}, not {other[:100]!r}.")


def number(request: Request, name: str, default: int, most: int, least: int = 1) -> int:
    """A whole number from the query."""
    try:
        found: int = values.whole_number(least, most)(request.query_params.get(name, default))
    except ValueError as error:
        raise HTTPException(400, f"{name}: {error}") from None
    return found


def flag(request: Request, name: str) -> bool:
    try:
        return values.boolean(request.query_params.get(name, "no") or "yes")
    except ValueError as error:
        raise HTTPException(400, f"{name}: {error}") from None


def allowed_webhook(url: Any, allowed: Sequence[str]) -> str:
    """The URL, if it is one of those allowed or lies below one."""
    try:
        checked = values.http_url(url)
        if any(_is_at_or_below(checked, entry) for entry in allowed):
            return checked
    except ValueError as error:
        raise HTTPException(400, f"webhook: {error}") from None
    raise HTTPException(
        403, "That webhook is not allowed. List it under [server] webhooks in config/main.ini."
    )


def _is_at_or_below(url: str, entry: str) -> bool:
    ours, theirs = urlsplit(entry), urlsplit(url)
    path = unquote(theirs.path)
    return url == entry or (
        (theirs.scheme, theirs.netloc.lower()) == (ours.scheme, ours.netloc.lower())
        and not ours.query
        and f"{path}/".startswith(unquote(ours.path).rstrip("/") + "/")
        and ".." not in path
        and "\\" not in path
    )
