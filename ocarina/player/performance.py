"""One run's processes, from the first setup command to the ending."""

import os
import subprocess
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ocarina.model.command import SETUP_TIMEOUT, Command
from ocarina.model.masking import Mask
from ocarina.model.run import Ending, RunError
from ocarina.player.folder import RunFolder, status_error
from ocarina.player.output import Capture, EofLine

if TYPE_CHECKING:
    from ocarina.player.tree import Eviction

_LINGER = 2.0
_SHOW_OUTPUT_EVERY = 0.25
_READ_SIZE = 65536
_MOST_LEFT_IN_A_PIPE = 2**20
_SETUP_LINES = 15
_MESSAGE_LIMIT = 4000
_TRACEBACK_LIMIT = 64_000


class Performance:
    def __init__(
        self,
        folder: RunFolder,
        next_command: Callable[[], Command],
        mask: Mask,
        timeout: float | None = None,
        on_output: Callable[[bytes], None] | None = None,
        on_setup: Callable[[str], None] | None = None,
    ) -> None:
        self.folder = folder
        self.next_command = next_command
        self.timeout = timeout
        self.on_output = on_output
        self.on_setup = on_setup
        self.setups: list[str] = []
        """What has had to be prepared so far."""
        self.ending: Ending | None = None
        self.pid: int | None = None
        self.status: int | None = None
        self.exited = False
        self._mask = mask
        self._stop_error: RunError | None = None

    def begin(self, command: Command) -> tuple[int, ...]:
        """Gets ready for one command, and returns the pipe ends that it is to write to."""
        pipes = [os.pipe() for _ in range(2 if command.ends_at_eof_line else 1)]
        self.pipes = [reader for reader, _ in pipes]
        self._stdout = self.pipes[0]
        for reader in self.pipes:
            os.set_blocking(reader, False)
        self.command = command
        self.pid, self.status, self.exited = None, None, False
        self._capture = Capture(self._mask)
        self._eof = EofLine() if command.ends_at_eof_line else None
        self._eviction: Eviction | None = None
        self._began = self._shown_at = time.monotonic()
        self._shown_size = 0
        self._limit = SETUP_TIMEOUT if command.setup else self.timeout
        self._deadline = self._began + (self._limit or float("inf"))
        if command.setup:
            self.setups.append(command.setup)
            if self.on_setup:
                self.on_setup(command.setup)
        return tuple(writer for _, writer in pipes)

    def read(self, pipe: int) -> bytes | None:
        """Takes in what is there. Returns b"" at the pipe's end, and None if it is only empty."""
        try:
            data = os.read(pipe, _READ_SIZE)
        except BlockingIOError:
            return None
        if self._eof and pipe == self._stdout and not self._eof.seen:
            self._eof.add(data or b"\n")
            if self._eof.seen:
                self._deadline = time.monotonic() + _LINGER
        if data:
            self._capture.add(data)
            if self.on_output and not self.command.setup:
                self.on_output(data)
        return data

    def stop(self, error: RunError) -> None:
        """Ends the whole process tree. The first reason given stands."""
        if not self.exited:
            self._stop_error = self._stop_error or error

    def lose(self, error: RunError) -> None:
        """Its warm parent died, so no exit status will come."""
        self.stop(error)
        self.exited = True

    def supervise(self) -> bool:
        """Does what the time calls for, and says whether the command is over."""
        now = time.monotonic()
        if now >= self._deadline and not self._stop_error:
            self.stop(self._timeout_error())
        is_cut_short = self._stop_error or (self.status or 0) < 0
        if is_cut_short and not self._eviction and (self.pid or self.exited):
            from ocarina.player.tree import Eviction

            # A parent that died may have forked a child that it never told of.
            self._eviction = Eviction(self.folder, self.pid or self.folder.live_pid())
        if (not self._eviction or self._eviction.is_done()) and self.exited:
            return True
        if self._capture.size > self._shown_size and now - self._shown_at > _SHOW_OUTPUT_EVERY:
            self._shown_size, self._shown_at = self._capture.size, now
            # Whole lines only, since the rest of a secret may be yet to come.
            self.folder.show_output("".join(self._capture.text().rpartition("\n")[:2]))
        return False

    @property
    def next_look(self) -> float:
        """Seconds until `supervise` has something to do, output aside."""
        return 0.02 if self._stop_error or self._eviction else self._deadline - time.monotonic()

    def conclude(self) -> bool:
        """After a command: sets the ending, or returns False if it only prepared for another."""
        for pipe in self.pipes:
            self._drain(pipe)
        self.pipes = []
        if self.command.setup and not self._stop_error and self.status == 0:
            return False
        output = self._capture.text()
        if self.command.setup:
            ending = Ending(self._setup_error(output))
        elif self._eof and self._eof.seen:
            too_long = RunError("exit", "The EOF line is longer than the limit of 1 MiB.")
            ending = Ending(too_long) if self._eof.too_long else Ending(result=self._eof.result)
        elif self._stop_error:
            ending = Ending(self._stop_error)
        else:
            ending = self.folder.ending(self.status)
        self.end(ending._replace(output=output, duration=time.monotonic() - self._began))
        return True

    def end(self, ending: Ending) -> None:
        self.ending = ending._replace(error=ending.error and masked_error(ending.error, self._mask))

    def _drain(self, pipe: int) -> None:
        taken = 0
        while (data := self.read(pipe)) and taken < _MOST_LEFT_IN_A_PIPE:
            taken += len(data)
        if data != b"":
            if self._eof:
                self._eof.add(b"\n")
            # A background child has the other end, and would die of SIGPIPE without a reader.
            os.set_blocking(pipe, True)
            subprocess.run(
                ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],
                stdin=pipe,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={"PATH": os.defpath},
                start_new_session=True,
            )
        os.close(pipe)

    def _timeout_error(self) -> RunError:
        from ocarina.timing.durations import format_duration

        limit = format_duration(self._limit or 0)
        return RunError("timeout", f"It was still running after {limit}, and was stopped.")

    def _setup_error(self, output: str) -> RunError:
        if self._stop_error and self._stop_error.kind == "interrupted":
            return self._stop_error
        cause = self._stop_error.message if self._stop_error else ""
        last_lines = "\n".join(output.strip().splitlines()[-_SETUP_LINES:])
        detail = f"{cause}\n{last_lines}".strip() or status_error(self.status or 0).message
        return RunError("environment", f"Failed while {self.command.setup}:\n{detail}")


def masked_error(error: RunError, mask: Mask) -> RunError:
    return error._replace(
        message=mask.text(error.message, _MESSAGE_LIMIT),
        traceback=error.traceback and mask.text(error.traceback, _TRACEBACK_LIMIT),
    )
