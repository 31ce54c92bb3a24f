"""Pushover's limits."""

from __future__ import annotations

from typing import Any

from ._text import cut, one_line, require_text
from ._wording import show

_URL_LENGTH = 512
_EMERGENCY = 2


def push_text(title: str, message: str) -> dict[str, Any]:
    title = cut(one_line(title), 250)
    # Pushover refuses a blank message.
    return {"title": title, "message": cut(message if message.strip() else title or "-", 1024)}


def push_options(priority: int, url: str | None, sound: str | None) -> dict[str, Any]:
    if priority not in range(-2, 3):
        raise ValueError(f"priority is {show(priority)}. Use a whole number from -2 to 2.")
    options: dict[str, Any] = {"priority": int(priority)} if priority else {}
    if priority == _EMERGENCY:
        options.update(retry=60, expire=3000)  # Pushover repeats 50 times at most.
    if url:
        options["url"] = require_text(url, "url")
        if len(options["url"]) > _URL_LENGTH:
            raise ValueError(
                f"url is longer than Pushover's {_URL_LENGTH} characters, and would not work "
                "if it were cut. Put it in the description."
            )
    if sound:
        options["sound"] = require_text(sound, "sound")
    return options
