"""The runner's side of a run folder."""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ocarina.model.files import replace_file
from ocarina.model.message import Message
from ocarina.model.run import Ending, RunError
from ocarina.runtime._ocarina import protocol
from ocarina.runtime.core import _folder

_OUTPUT = "output.txt"
_WRITTEN_OFF = b"-"
VANISHED = RunError("interrupted", "The run was cut short, because Ocarina or the machine stopped.")


class RunFolder:
    def __init__(self, path: str) -> None:
        self.path = path
        self._messages_read = 0

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def create(self, request: dict[str, Any]) -> None:
        os.makedirs(self.path, 0o700)
        with open(self.file(_folder.REQUEST), "wb") as file:
            file.write(json.dumps(request).encode())

    def remove(self) -> None:
        import shutil

        shutil.rmtree(self.path, ignore_errors=True)

    def has_messages(self) -> bool:
        return os.path.exists(self.file(_folder.MESSAGES))

    def new_messages(self) -> Iterator[Message]:
        """Those that the chord has posted since the last call."""
        with suppress(FileNotFoundError), open(self.file(_folder.MESSAGES), "rb") as file:
            file.seek(self._messages_read)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._messages_read += len(line)
                if line == b"\n":
                    continue
                try:
                    message = Message(*json.loads(line.decode()))
                except (ValueError, TypeError, RecursionError):
                    continue  # Its writer was killed.
                yield message

    def show_output(self, text: str) -> None:
        """Saves the output so far, for onlookers and for whoever finds the run after a crash."""
        with suppress(OSError):
            replace_file(self.file(_OUTPUT), text.encode())

    def output(self) -> str:
        return self._read(_OUTPUT).decode(errors="replace")

    def live_pid(self) -> int | None:
        """The process that is at work for this run, or 0 if it is only now starting.

        If there is none, it is made certain that none will start.
        """
        for name in (protocol.MAIN_PID, protocol.SETUP_PID):
            try:
                descriptor = protocol.lock_pid_file(self.file(name))
            except FileNotFoundError:
                return None
            if descriptor is None:
                return int(self._read(name).strip(_WRITTEN_OFF + b" ") or 0)
            try:
                if name == protocol.SETUP_PID or not os.fstat(descriptor).st_size:
                    # Over all of an old id, whose other digits would name some other process.
                    os.write(descriptor, _WRITTEN_OFF.ljust(protocol.PID_BYTES))
            finally:
                os.close(descriptor)
        return None

    def main_began(self) -> bool:
        return self._read(protocol.MAIN_PID)[:1].isdigit()

    def ending_left_behind(self) -> Ending:
        """How a run ended that no tick was watching."""
        status = self._read(protocol.EXIT_STATUS).decode()
        if status == protocol.ABANDONED:
            return Ending(VANISHED, output=self.output())
        return self.ending(int(status) if status else None)._replace(output=self.output())

    def ending(self, status: int | None) -> Ending:
        """What the exit status, if it is known, and the chord's own notes say together."""
        note: dict[str, Any] = {}
        for line in self._read(_folder.RESULT).splitlines():
            try:
                note = json.loads(line)
            except (ValueError, RecursionError) as error:
                if status == 0:  # Otherwise it was killed while it wrote.
                    return Ending(RunError("exception", f"Its result cannot be read: {error}"))
        phase = note.get("phase")
        if "error" in note:
            return Ending(RunError(**note["error"]))
        if status is None and phase != "done":
            return Ending(VANISHED)
        if status or phase == "load":
            return Ending(status_error(status or 0, while_loading=phase == "load"))
        return Ending(result=note.get("result"), state=note.get("state"))

    def _read(self, name: str) -> bytes:
        try:
            with open(self.file(name), "rb", buffering=0) as file:
                return file.readall()
        except FileNotFoundError:
            return b""


def status_error(status: int, while_loading: bool = False) -> RunError:
    if status >= 0:
        kind, message = "exit", f"The process exited with status {status}"
    else:
        kind, message = "signal", f"The process was killed by signal {-status}"
        with suppress(ValueError):
            message += f" ({signal.Signals(-status).name})"
    if while_loading:
        return RunError("load", f"{message} while the file was being imported.")
    return RunError(kind, f"{message}.")
