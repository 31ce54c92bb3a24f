"""Keeping the beginning and end of a process's output in constant memory."""

import json
from typing import Any

from ocarina.model.masking import Mask

KEPT = 128 * 1024
_LONGEST_EOF_LINE = 2**20


class Capture:
    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._head = bytearray()
        self._tail = bytearray()
        self.size = 0

    def add(self, data: bytes) -> None:
        reach = self._mask.reach
        self.size += len(data)
        self._head += data[: 2 * KEPT + reach - len(self._head)]
        self._tail += data
        del self._tail[: -(KEPT + reach)]

    def text(self) -> str:
        head, tail = bytes(self._head), bytes(self._tail)
        if self.size <= 2 * KEPT:
            return self._mask.excerpt(head, 0, len(head))
        return (
            f"{self._mask.excerpt(head, 0, KEPT)}\n"
            f"[{self.size - 2 * KEPT} bytes left out]\n"
            f"{self._mask.excerpt(tail, len(tail) - KEPT, len(tail))}"
        )


class EofLine:
    """Watches stdout for `EOF` or `EOF: value`, with which a task says that it is done."""

    def __init__(self) -> None:
        self._unfinished = b""
        self.seen = False
        self.result: Any = None
        self.too_long = False

    def add(self, data: bytes) -> None:
        if self.seen:
            return
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[: _LONGEST_EOF_LINE + 1 if rest.startswith(b"EOF") else 4]
        for line in lines:
            if line.startswith(b"EOF:") or line.rstrip() == b"EOF":
                self.seen = True
                self.too_long = len(line) > _LONGEST_EOF_LINE
                self.result = _value(line[4:].decode(errors="replace").strip())
                return


def _value(text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return text or None
    return value
