"""One run while it is played: what the conductor needs of any, and one on this machine."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ocarina.engine.console import MarkedLines
from ocarina.engine.folders import folder_of, request_for
from ocarina.engine.session import Session
from ocarina.kinds import Call, command_for
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.run import Ending, Run
from ocarina.player.performance import Performance
from ocarina.timing.moments import Moment

if TYPE_CHECKING:
    from ocarina.engine.posting import RunPost


def run_request(session: Session, chord: Chord, run: Run) -> dict[str, Any]:
    details = session.ledger.history.details(run.id)
    return request_for(
        session,
        chord,
        Moment(run.due, run.wall),
        attempt=run.attempt,
        input=details.input,
        upstream=details.upstream,
    )


class Attempt(ABC):
    def __init__(self, session: Session, chord: Chord, run: Run, tick: str) -> None:
        self.chord = chord
        self.run = run
        self.tick = tick
        """The one that gets its retry and its children."""
        self._session = session
        self._lines = (
            MarkedLines(session.console, chord.name) if session.settings.parallel > 1 else None
        )
        self._print: Callable[[bytes], None] = (
            self._lines.add if self._lines else session.console.output
        )

    @property
    @abstractmethod
    def ending(self) -> Ending | None: ...

    @abstractmethod
    def collect_messages(self) -> bool:
        """Moves what the chord has reported into the outbox, and says whether there was any."""

    @abstractmethod
    def clear_away(self) -> None:
        """Call this once its ending is in the ledger."""

    def show_ending(self, run: Run, ending: Ending) -> None:
        console = self._session.console
        if not ending.error and not console.live:
            self._print(ending.output.encode())
        if self._lines:
            self._lines.flush()
        if ending.error:
            retry = ", and will be tried again" if run.outcome == "failed_retry" else ""
            console.progress(f"{run.chord} failed{retry}: {ending.error.message}")
        else:
            console.debug(f"{run.chord} succeeded in {run.duration_ms} ms")

    @cached_property
    def _post(self) -> "RunPost":
        from ocarina.engine.posting import RunPost

        return RunPost(self._session, self.run)


class Playing(Attempt):
    def __init__(self, session: Session, chord: Chord, run: Run, tick: str) -> None:
        super().__init__(session, chord, run, tick)
        self.folder = folder_of(session.settings, run)
        self._input: Any = None
        self.performance = Performance(
            self.folder,
            self._next_command,
            session.mask,
            chord.options.timeout,
            on_output=self._print if session.console.live else None,
            on_setup=lambda what: session.console.progress(f"{chord.name}: {what}"),
        )

    @property
    def ending(self) -> Ending | None:
        return self.performance.ending

    def collect_messages(self) -> bool:
        return self.folder.has_messages() and self._post.add(self.folder.new_messages())

    def clear_away(self) -> None:
        self.folder.remove()

    def _next_command(self) -> Command:
        if not os.path.exists(self.folder.path):
            request = run_request(self._session, self.chord, self.run)
            self._input = request["input"]
            self.folder.create(request)
        return command_for(self.chord, Call(self._session.settings, self.folder.path, self._input))
