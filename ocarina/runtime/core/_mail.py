"""A mail's recipients and attachments."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterable, Mapping
from email.errors import ObsoleteHeaderDefect
from email.headerregistry import Address, HeaderRegistry
from typing import Any

from ._text import encodable
from ._wording import show

MAX_ATTACHED_BYTES = 25 * 2**20
_MAX_LIST_LENGTH = 50_000


def address_list(recipients: str | Iterable[str]) -> str:
    """The addresses as one header value, each of them once."""
    if isinstance(recipients, str):
        recipients = [recipients]
    elif not isinstance(recipients, Iterable):
        raise TypeError(f"recipients is {show(recipients)}. Give an address, or a list of them.")
    found: dict[str, str] = {}
    for written in recipients:
        if not isinstance(written, str):
            raise TypeError(f"The recipient {show(written)} is not text.")
        for address in _parse(written.strip()) if written.strip() else ():
            found.setdefault(address.addr_spec, str(address))
    if not found:
        raise ValueError("There is no recipient. Give an address such as ann@example.org.")
    return ", ".join(found.values())


def _parse(written: str) -> list[Address]:
    if len(written) > _MAX_LIST_LENGTH:
        raise ValueError(f"The recipients take over {_MAX_LIST_LENGTH} characters. Split the mail.")
    try:
        header: Any = HeaderRegistry()("To", written)
        addresses = [
            Address(each.display_name, each.username, each.domain.encode("idna").decode())
            for each in header.addresses
        ]
        if (
            not re.search(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]", written)
            and all(isinstance(defect, ObsoleteHeaderDefect) for defect in header.defects)
            and all(each.username and each.domain and each.username.isascii() for each in addresses)
        ):
            return addresses
    except Exception:  # On nonsense, the parser fails with errors of many types.
        pass
    raise ValueError(
        f"{show(written)} is not a mail address. Write ann@example.org or "
        "Ann <ann@example.org>, in ASCII before the @, with commas between several."
    )


def read_attachments(attachments: Any) -> dict[str, str]:
    """The contents in base64, by file name. They are read now, while the files exist."""
    if isinstance(attachments, (str, os.PathLike)):
        attachments = [attachments]
    elif isinstance(attachments, Mapping):
        attachments = attachments.items()
    files: dict[str, str] = {}
    room = MAX_ATTACHED_BYTES
    for attachment in attachments:
        name, content = _read(attachment, room + 1)
        room -= len(content)
        if room < 0:
            raise ValueError(
                f"With {name!r}, the attachments pass the limit of "
                f"{MAX_ATTACHED_BYTES >> 20} MiB. Send a link instead."
            )
        if name in files:
            raise ValueError(f"Two attachments are named {name!r}. Give one as (name, bytes).")
        if not name.strip() or re.search(r"[\x00-\x1f\x85\u2028\u2029]|=\?", name):
            raise ValueError(f"{show(name)} cannot name an attachment. Give it as (name, bytes).")
        files[name] = base64.b64encode(content).decode()
    return files


def _read(attachment: Any, at_most: int) -> tuple[str, bytes]:
    if isinstance(attachment, (str, os.PathLike)):
        with open(attachment, "rb") as file:
            return encodable(os.path.basename(attachment)), file.read(at_most)
    if isinstance(attachment, (tuple, list)) and len(attachment) == 2:
        name, content = attachment
        if isinstance(name, str) and isinstance(content, (bytes, bytearray)):
            return encodable(name), bytes(content)
    raise TypeError(f"The attachment {show(attachment)} is neither a path nor (name, bytes).")
