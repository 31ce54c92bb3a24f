"""What the engine prints. Under cron, anything printed becomes a mail."""

import os
import sys
import time
from contextlib import suppress

from ocarina.model.masking import Mask

_LONGEST_LINE = 65536


class Console:
    def __init__(self, mask: Mask, *, debug: bool = False, live: bool = False) -> None:
        self.debugging = debug
        self.live = live or debug
        """Whether someone is watching, so that output passes through as it comes."""
        self._mask = mask

    def debug(self, text: str) -> None:
        if self.debugging:
            self._log("DEBUG", text)

    def progress(self, text: str) -> None:
        """For someone who is watching."""
        if self.debugging:
            self._log("INFO", text)
        elif self.live:
            self.error(text)

    def error(self, text: str) -> None:
        if self.debugging:
            self._log("ERROR", text)
        else:
            _write(2, f"ocarina: {self._mask.text(text)}\n".encode())

    def show(self, text: str) -> None:
        self.output(text.encode(errors="backslashreplace"))

    def output(self, data: bytes) -> None:
        _write(1, data)

    def _log(self, level: str, text: str) -> None:
        now = time.time()
        stamp = (
            f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(now))},{int(now % 1 * 1000):03}"
        )
        _write(2, f"{stamp} - ocarina - {level} - {self._mask.text(text)}\n".encode())


class MarkedLines:
    """Passes one chord's output on in whole lines under its name, for when several play at once."""

    def __init__(self, console: Console, chord: str) -> None:
        self._console = console
        self._prefix = f"{chord} | ".encode()
        self._unfinished = b""

    def add(self, data: bytes) -> None:
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        self._console.output(b"".join(self._prefix + line + b"\n" for line in lines))
        if len(self._unfinished) > _LONGEST_LINE:
            self.flush()

    def flush(self) -> None:
        if self._unfinished:
            self.add(b"\n")


def _write(descriptor: int, data: bytes) -> None:
    """A closed or full stream must not cost a chord its run."""
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        while data:
            data = data[os.write(descriptor, data) :]
