"""How an option that takes more than text is written under `[defaults]`."""

import os
from typing import Any


def is_json(key: str, text: str) -> bool:
    return text.startswith(("[", "{", '"') if key == "input" else ("[", "{"))


def split_json(text: str) -> tuple[Any, str]:
    """The JSON value that the text starts with, and what follows it."""
    import json

    try:
        value, end = json.JSONDecoder().raw_decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"it starts like JSON but is not ({error.msg}, at character {error.pos + 1}). "
            'Use double quotes, as in ["a", "b"] or {"env": "NAME"}.'
        ) from None
    except RecursionError:
        raise ValueError("it is nested too deeply. Flatten it.") from None
    return value, text[end:]


def option_value(key: str, text: str, home: str) -> Any:
    """What the text of a default would be in a `chord` dict."""
    text = text.strip()
    if is_json(key, text):
        value, rest = split_json(text)
        if rest:
            raise ValueError("more text follows the JSON value. Remove it.")
        return value
    if key == "input":
        try:
            value, rest = split_json(text)
        except ValueError:
            return text
        return text if rest else value
    if key == "after":
        return [name for name in text.replace("\n", ",").split(",") if name.strip()]
    if key == "schedule" and "\n" in text:
        return text.split("\n")
    if key == "python" and "/" in text:
        return os.path.join(home, os.path.expanduser(text))
    return text
