"""Plays any number of performances at once, in one thread."""

import os
import selectors
from contextlib import suppress

import ocarina
from ocarina.model.command import Command
from ocarina.model.errors import ChordError
from ocarina.model.run import Ending, RunError
from ocarina.player.parents import Start, WarmParent, start_for
from ocarina.player.performance import Performance
from ocarina.runtime._ocarina.pinning import pin

_PARENT_DIED = RunError(
    "interrupted", "The run was ended, because the process that watched it died."
)


class Player:
    def __init__(self) -> None:
        pin(ocarina)  # A run may outlast an upgrade.
        self._selector = selectors.DefaultSelector()
        self._parents: dict[Start, WarmParent] = {}
        self._playing: dict[str, tuple[Performance, WarmParent]] = {}
        self._ended: list[Performance] = []
        self._woken, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._selector.register(self._woken, selectors.EVENT_READ)

    def start(self, performance: Performance) -> None:
        """Starts its next command. If there is none to be had, `poll` returns it as failed."""
        try:
            command = performance.next_command()
            if command.setup in performance.setups:
                raise ChordError(f"It is still not ready after {command.setup}.", "environment")
            self._launch(performance, command)
        except Exception as error:  # However odd one chord is, the others must run.
            kind = error.kind if isinstance(error, ChordError) else "environment"
            performance.end(Ending(RunError(kind, str(error))))
            self._ended.append(performance)

    def poll(self, seconds: float) -> list[Performance]:
        """Waits that long at most for something to happen, and returns those that have ended."""
        looks = (performance.next_look for performance, _ in self._playing.values())
        for key, _ in self._selector.select(0 if self._ended else min((seconds, *looks))):
            if isinstance(key.data, Performance):
                if key.data.read(key.fd) == b"":
                    self._selector.unregister(key.fd)
            elif isinstance(key.data, WarmParent):
                # All of it, or after a hold-up a run that has ended would seem to be overdue.
                while self._hear(key.data) and key.data.has_news():
                    pass
            else:
                os.read(self._woken, 4096)
        for performance, _ in list(self._playing.values()):
            if performance.supervise():
                self._conclude(performance)
        ended, self._ended = self._ended, []
        return ended

    def wake(self) -> None:
        """Makes `poll` return at once. Safe from other threads and signal handlers."""
        with suppress(BlockingIOError):
            os.write(self._waker, b".")

    def rest(self) -> None:
        """Lets go of idle warm parents, whose interpreter may be upgraded meanwhile."""
        busy = {parent for _, parent in self._playing.values()}
        for parent in set(self._parents.values()) - busy:
            self._dismiss(parent)

    def close(self) -> None:
        for parent in list(self._parents.values()):
            self._dismiss(parent)
        self._selector.close()
        os.close(self._woken)
        os.close(self._waker)

    def _launch(self, performance: Performance, command: Command) -> None:
        parent = self._parent(start_for(command))
        outputs = performance.begin(command)
        self._playing[performance.folder.path] = performance, parent
        for pipe in performance.pipes:
            self._selector.register(pipe, selectors.EVENT_READ, performance)
        with suppress(ConnectionError):  # The next poll finds that the parent has died.
            parent.order(command, performance.folder.path, outputs)
        for pipe in outputs:
            os.close(pipe)

    def _parent(self, start: Start) -> WarmParent:
        if start not in self._parents:
            parent = self._parents[start] = WarmParent(start)
            self._selector.register(parent.link, selectors.EVENT_READ, parent)
        return self._parents[start]

    def _hear(self, parent: WarmParent) -> bool:
        """Returns whether it is still there."""
        try:
            news = parent.news()
        except EOFError:
            complaint = self._dismiss(parent)
            cannot_start = RunError("environment", f"Its Python does not start: {complaint}")
            for performance, its_parent in self._playing.values():
                if its_parent is parent:
                    performance.lose(cannot_start if complaint else _PARENT_DIED)
            return False
        performance, _ = self._playing[news["folder"]]
        if "pid" in news:
            performance.pid = news["pid"]
        else:
            performance.status, performance.exited = news["status"], True
        return True

    def _dismiss(self, parent: WarmParent) -> str:
        self._parents = {start: kept for start, kept in self._parents.items() if kept is not parent}
        self._selector.unregister(parent.link)
        return parent.close()

    def _conclude(self, performance: Performance) -> None:
        del self._playing[performance.folder.path]
        for pipe in performance.pipes:
            if pipe in self._selector.get_map():
                self._selector.unregister(pipe)
        if performance.conclude():
            self._ended.append(performance)
        else:
            self.start(performance)
