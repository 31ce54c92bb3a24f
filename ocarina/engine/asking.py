"""Asking a `shouldRun` that cannot be read as data, by importing its file in a child."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ocarina.engine.folders import errand_folder, request_for
from ocarina.engine.session import Session
from ocarina.engine.tick import Finding, Question, Tick
from ocarina.engine.windows import judge
from ocarina.kinds import Call, command_for
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.run import Ending, RunError
from ocarina.player.performance import Performance
from ocarina.player.player import Player
from ocarina.timing.moments import Moment

ASK_TIMEOUT = 30
_PATIENCE = 20
"""After this long the child answers only what is urgent, so a slow one still gets decided."""
_AT_ONCE = max(4, 2 * (os.cpu_count() or 1))


class Inquiry(NamedTuple):
    chord: Chord
    questions: Sequence[Moment]
    """With none, the file is only imported."""
    urgent: int
    """How many of the first questions must be answered."""
    on_answer: Callable[[dict[Moment, bool] | Ending], None]
    """Gets the answers, or the failure."""
    forgiving: bool = False
    """Whether an exception for a question that is not urgent only leaves it unanswered."""


def inquiry_for(
    tick: Tick, question: Question, on_finding: Callable[[list[tuple[Chord, Finding]]], None]
) -> Inquiry:
    chord, window = question

    def on_answer(answers: dict[Moment, bool] | Ending) -> None:
        if isinstance(answers, Ending):
            on_finding([(chord, answers)])
            return
        verdict = judge(window, answers.get, [t for t in window.times if t not in answers])
        tick.explain(chord, window, verdict)
        on_finding([(chord, verdict)])

    return Inquiry(chord, *window.questions(), on_answer, forgiving=True)


class Asker:
    """Keeps a few inquiries going at once on a player that its owner polls."""

    def __init__(self, session: Session, player: Player) -> None:
        self._session = session
        self._player = player
        self._queued: deque[tuple[str, Inquiry]] = deque()
        self._going: dict[Performance, tuple[str, Inquiry]] = {}

    def add(self, tick: str, inquiry: Inquiry) -> None:
        self._queued.append((tick, inquiry))
        self._start_more()

    def is_busy(self, tick: str | None = None, *, counting_installs: bool = True) -> bool:
        going = (job for p, job in self._going.items() if counting_installs or not p.setups)
        return any(tick in (None, its) for jobs in (going, self._queued) for its, _ in jobs)

    def take(self, performance: Performance) -> bool:
        """Deals with an ended performance, if it is one of these."""
        if performance not in self._going:
            return False
        _, inquiry = self._going.pop(performance)
        performance.folder.remove()
        self._start_more()
        ending = performance.ending
        assert ending
        if not ending.error and isinstance(ending.result, str):
            answers = zip(inquiry.questions, ending.result, strict=False)
            inquiry.on_answer(
                {question: answer == "1" for question, answer in answers if answer != "?"}
            )
        else:
            inquiry.on_answer(ending._replace(error=_why_no_answer(inquiry.chord, ending.error)))
        return True

    def cancel(self, reason: RunError) -> None:
        """Gives up on all. No mark has moved, so the next tick asks again."""
        self._queued.clear()
        for performance, (tick, inquiry) in self._going.items():
            self._going[performance] = tick, inquiry._replace(on_answer=lambda _: None)
            performance.stop(reason)

    def _start_more(self) -> None:
        # An install may take minutes, and must hold up nobody; but there is a limit to those too.
        while (
            self._queued
            and sum(not going.setups for going in self._going) < _AT_ONCE
            and len(self._going) < 8 * _AT_ONCE
        ):
            tick, inquiry = self._queued.popleft()
            performance = self._performance(tick, inquiry)
            self._going[performance] = tick, inquiry
            self._player.start(performance)

    def _performance(self, tick: str, inquiry: Inquiry) -> Performance:
        session, (chord, questions, urgent, _, forgiving) = self._session, inquiry
        folder = errand_folder(session.settings, tick)

        def next_command() -> Command:
            if not os.path.exists(folder.path):
                newest = max(questions) if questions else session.present(chord)
                request = request_for(session, chord, newest, other_times=questions)
                asked = [session.almanac.local_text(chord, question) for question in questions]
                limits = {"urgent": urgent, "patience": _PATIENCE, "forgiving": forgiving}
                folder.create(request | {"questions": asked} | limits)
            return command_for(chord, Call(session.settings, folder.path))

        def on_setup(what: str) -> None:
            session.console.progress(f"{chord.name}: {what}")

        return Performance(folder, next_command, session.mask, ASK_TIMEOUT, on_setup=on_setup)


def ask_all(session: Session, tick: str, inquiries: Sequence[Inquiry]) -> None:
    """Asks and waits, for those who play nothing."""
    player = Player()
    try:
        asker = Asker(session, player)
        for inquiry in inquiries:
            asker.add(tick, inquiry)
        while asker.is_busy():
            for performance in player.poll(1):
                asker.take(performance)
    finally:
        player.close()


def _why_no_answer(chord: Chord, error: RunError | None) -> RunError:
    if error is None:
        return RunError("exit", f"{chord.path}: shouldRun ended the process instead of answering.")
    if error.kind == "timeout":
        return error._replace(
            message=f"{chord.path}: importing it and asking shouldRun took more than "
            f"{ASK_TIMEOUT} s. Move slow work into main."
        )
    if chord.path in error.message or error.kind == "environment":
        return error
    return error._replace(message=f"{chord.path}: asking shouldRun failed. {error.message}")
