"""Hiding secrets in text that Ocarina stores or shows."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property

_HIDDEN = b"***"
_LONGEST_URL_LOGIN = 1024
_URL_PASSWORD = rb"://[^\s/:@]{0,256}:([^\s/]{1,512})@"
_ENCODED_URL_PASSWORD = rb"(?i)%3A%2F%2F[\w.~-]{0,256}%3A((?:(?!%2F)[\w.~%-]){1,512})%40"


class Mask:
    def __init__(self, secrets: Callable[[], Iterable[str]]) -> None:
        """The secrets are asked for only once there is text to mask."""
        self._secrets = secrets

    @cached_property
    def _spellings(self) -> set[bytes]:
        spellings = set()
        for secret in self._secrets():
            from urllib.parse import quote, quote_plus

            raw = secret.encode(errors="surrogateescape")
            escaped: tuple[str, ...] = (
                json.dumps(secret),
                json.dumps(secret, ensure_ascii=False),
                repr(secret),
            )
            escaped += (ascii(secret), repr(raw)[1:])
            encoded = (quote(raw), quote(raw, safe=""), quote_plus(raw))
            spellings.add(raw)
            spellings.update(_bytes(form[1:-1]) for form in escaped)
            spellings.update(map(_bytes, encoded))
        return spellings

    @cached_property
    def reach(self) -> int:
        """How many bytes beyond a cut must be seen to find every secret that crosses it."""
        return max((_LONGEST_URL_LOGIN, *map(len, self._spellings)))

    def excerpt(self, data: bytes, start: int, end: int) -> str:
        """`data[start:end]` as text. A secret is hidden even if only a part of it lies inside."""
        pieces: list[bytes] = []
        for first, last in sorted(self._spans(data)):
            if last <= start or first >= end:
                continue
            if first >= start or not pieces:
                pieces += [data[start:first], _HIDDEN]
            start = last
        pieces.append(data[start:end])
        return b"".join(pieces).decode(errors="replace")

    def text(self, text: str, limit: int | None = None) -> str:
        """`text` without its secrets, and without its middle if it is longer than `limit`."""
        data = _bytes(text)
        if limit is None or len(data) <= limit:
            return self.excerpt(data, 0, len(data))
        half = limit // 2
        tail = data[-half - self.reach :]
        start = self.excerpt(data[: half + self.reach], 0, half)
        return f"{start} [...] {self.excerpt(tail, len(tail) - half, len(tail))}"

    def _spans(self, data: bytes) -> Iterable[tuple[int, int]]:
        may_hold_login = b"@" in data or b"%40" in data
        for pattern in (_URL_PASSWORD, _ENCODED_URL_PASSWORD) if may_hold_login else ():
            yield from (found.span(1) for found in re.finditer(pattern, data))
        for spelling in self._spellings if data else ():
            at = data.find(spelling)
            while at >= 0:
                yield at, at + len(spelling)
                at = data.find(spelling, at + 1)


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
