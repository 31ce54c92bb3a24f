"""What a worker keeps on its own disk: who it is, what it has played, and unfetched results."""

import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path

from ocarina.engine.link import Report
from ocarina.model.errors import OcarinaError
from ocarina.model.files import replace_file
from ocarina.model.settings import Settings
from ocarina.player.folder import RunFolder
from ocarina.workers.board import read_report

_REPORT = "report.json"


class Records:
    def __init__(self, settings: Settings) -> None:
        self._runs = settings.var_folder("worker", "runs")
        self._played = settings.var_folder("worker", "played")
        # Never closed, so that the lock lasts as long as the process.
        identity = os.open(f"{settings.var}/worker/id", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(identity, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OcarinaError(
                f"A worker is already running in {settings.home}. Give that one more --queue "
                "or --slots, or start this one with another --home."
            ) from None
        if not os.fstat(identity).st_size:
            os.write(identity, os.urandom(4).hex().encode())
        self.id = os.pread(identity, 8, 0).decode()

    def has_played(self, ticket: str) -> bool:
        path = self._list_for(ticket)
        return path.exists() and ticket.encode() in path.read_bytes()

    def note_played(self, ticket: str) -> None:
        with self._list_for(ticket).open("ab", buffering=0) as file:
            file.write(f"{ticket}\n".encode())
            os.fsync(file.fileno())

    def folder(self, ticket: str) -> RunFolder:
        return RunFolder(os.path.join(self._runs, ticket))

    def save(self, ticket: str, report: Report) -> None:
        replace_file(self.folder(ticket).file(_REPORT), json.dumps(report).encode())

    def left_behind(self) -> Iterator[tuple[str, Report]]:
        for ticket in os.listdir(self._runs):
            folder = self.folder(ticket)
            try:
                yield ticket, read_report(json.loads(Path(folder.file(_REPORT)).read_bytes()))
            except (OSError, ValueError):
                folder.remove()

    def _list_for(self, ticket: str) -> Path:
        """One of 256, so that each stays short."""
        return Path(self._played, ticket[:2])
