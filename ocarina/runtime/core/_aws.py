"""The limits of SQS and Kinesis."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from ._json import require_json
from ._text import require_text
from ._wording import show

MAX_BYTES = 2**20
_NAMES = {
    "queue": (r"(https?://\S+/|arn:\S+:)?[\w-]{1,80}(\.fifo)?", "80 letters, digits, - and _"),
    "stream": (r"(arn:\S+:stream/)?[\w.-]{1,128}", "128 letters, digits, dots, - and _"),
}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_ATTRIBUTE = r"(?!aws\.|amazon\.)(?=.{1,256}$)[\w-]+(\.[\w-]+)*"


def destination(kind: str, name: str | None) -> str:
    if not name:
        raise RuntimeError(f"No {kind} is named. Pass {kind}=, or set [aws] {kind} in main.ini.")
    pattern, rule = _NAMES[kind]
    if not isinstance(name, str) or not re.fullmatch(pattern, name, re.ASCII):
        raise ValueError(f"{show(name)} is not a {kind}. Give its ARN, or a name of up to {rule}.")
    return name


def sqs_message(message: Any, attributes: Mapping[str, Any], group: str | None) -> dict[str, Any]:
    payload: dict[str, Any] = {"body": _sqs_text(_text_or_json(message, "message"), "message")}
    if len(attributes) > 10:
        raise ValueError(f"There are {len(attributes)} attributes, and SQS takes 10.")
    for name, value in attributes.items():
        if not re.fullmatch(_ATTRIBUTE, name, re.ASCII | re.IGNORECASE):
            raise ValueError(
                f"{show(name)} cannot name an SQS attribute. Use letters, digits, - and _, "
                "and do not start with AWS. or Amazon."
            )
        where = f"attributes[{name!r}]"
        payload.setdefault("attributes", {})[name] = _sqs_text(require_text(value, where), where)
    if group is not None:
        payload["group"] = str(group)
        if not re.fullmatch(r"[!-~]{1,128}", payload["group"]):
            raise ValueError(f"group is {show(group)}. Use 1 to 128 ASCII characters, no spaces.")
    _require_fit(sqs_size(payload), "SQS")
    return payload


def sqs_size(payload: dict[str, Any]) -> int:
    attributes = (f"{name}String{text}" for name, text in payload.get("attributes", {}).items())
    return len("".join([payload["body"], *attributes]).encode())


def kinesis_record(data: Any, key: str | None) -> dict[str, Any]:
    if isinstance(data, (bytes, bytearray)):
        payload, size = {"base64": base64.b64encode(data).decode()}, len(data)
    else:
        payload = {"text": _text_or_json(data, "data")}
        size = len(payload["text"].encode())
    if key is not None:
        payload["key"] = require_text(key, "key")
        if not 1 <= len(payload["key"]) <= 256:
            raise ValueError(f"key is {show(key)}, and Kinesis takes 1 to 256 characters.")
    _require_fit(size + len(payload["key"].encode() if key is not None else bytes(32)), "Kinesis")
    return payload


def _text_or_json(value: Any, name: str) -> str:
    if value is not None and not isinstance(value, (str, bytes, bytearray)):
        require_json(value, name)
        value = json.dumps(value, ensure_ascii=False)
    return require_text(value, name)


def _sqs_text(text: str, name: str) -> str:
    if not text:
        raise ValueError(f"{name} is empty, which SQS refuses.")
    if found := re.search(_NOT_IN_XML, text):
        raise ValueError(
            f"{name} holds the control character {found[0]!r}, which SQS refuses. "
            "Remove it, or encode the text as JSON."
        )
    return text


def _require_fit(size: int, service: str) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"The message takes {size} bytes, and {service} takes {MAX_BYTES}.")
