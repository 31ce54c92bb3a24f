"""Chords that are broken, or that do not load in the environment which cron gives them."""

import re
from collections.abc import Iterator
from functools import partial

from ocarina import kinds
from ocarina.engine.asking import Inquiry, ask_all
from ocarina.engine.checks.findings import Finding, from_text, line_of_job, line_of_option
from ocarina.engine.checks.survey import Survey
from ocarina.engine.errands import run_errands, setup_errand
from ocarina.engine.folders import errand_folder
from ocarina.engine.forecast import is_imported
from ocarina.engine.presence import new_tick_id
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.errors import ChordError, OcarinaError
from ocarina.model.run import Ending, RunError
from ocarina.model.settings import Settings


def faults(survey: Survey) -> Iterator[Finding]:
    for chord in survey.chords:
        if chord.fault:
            yield from_text("error", "broken", chord.fault, chord.name, chord.path)
            continue
        try:
            survey.session.almanac.check_calendar(chord, survey.now)
        except ChordError as error:
            if survey.is_whole and "calendar" not in chord.declared:
                survey.broken.add(chord.name)  # The setting is reported once.
                continue
            finding = from_text("error", "calendar", str(error), chord.name, chord.path)
            yield finding._replace(line=line_of_option(chord, "calendar"))


def loads(survey: Survey) -> Iterator[Finding]:
    yield from _installs(survey)
    failures: list[Finding] = []

    def on_answer(chord: Chord, answer: object) -> None:
        if isinstance(answer, Ending) and answer.error:
            failures.append(load_failure(survey, chord, answer.error))

    inquiries = []
    for chord in survey.local_chords():
        if kinds.can_be_asked(chord):
            # A rule that is read as data is tried later, on more times than one.
            questions = [survey.session.present(chord)] if is_imported(chord) else []
            inquiries.append(Inquiry(chord, questions, len(questions), partial(on_answer, chord)))
        elif cause := _why_it_cannot_start(survey.settings, chord):
            yield load_failure(survey, chord, RunError("load", cause))
    survey.on_progress("Loading the chords")
    ask_all(survey.session, new_tick_id(survey.settings), inquiries)
    yield from failures


def remarks(survey: Survey) -> Iterator[Finding]:
    pauses = survey.session.pauses()
    for chord in survey.sound_chords():
        texts = ["It plays on a worker, so it was not loaded here."]
        if survey.is_loaded_here(chord):
            texts = kinds.remarks(chord, survey.settings)
        for remark in texts:
            yield from_text("note", "remark", remark, chord.name, chord.path)
        if pauses.until(chord.name) > survey.now:
            message = f"It is paused. {survey.command('resume', chord.name)} ends that."
            yield Finding("note", "paused", message, chord.name, chord.path)


def load_failure(survey: Survey, chord: Chord, error: RunError) -> Finding:
    finding = from_text("error", "load", error.message, chord.name, chord.path)
    message = finding.message.removeprefix("Asking shouldRun failed. ")
    if error.kind == "timeout" and not is_imported(chord):
        # A tick imports this one only to play it, and then allows it any time.
        message = "Importing it is slow, so it could not be checked. Move slow work into main."
        return finding._replace(level="warning", message=message)
    if error.type == "ModuleNotFoundError":
        message += ". Add its package to the chord's `requirements`, or mend the name."
    elif key := re.fullmatch(r"KeyError: '(\w+)'", message):
        only_here = survey.shell.inherited.keys() - survey.settings.chord_variables().keys()
        if key[1] in only_here:
            message += f". This shell has {key[1]} and cron does not. Set it in chords/.env."
    return finding._replace(message=message, line=finding.line or line_of_job(chord))


def _installs(survey: Survey) -> Iterator[Finding]:
    """With this shell's index and keys. What is built now is ready for cron."""

    def command(chord: Chord, folder: str) -> Command | None:
        try:
            return kinds.command_for(chord, kinds.Call(survey.shell, folder))
        except (ChordError, OcarinaError):
            return None  # Loading it reports that, as cron would see it.

    def on_setup(chord: Chord, what: str) -> None:
        survey.on_progress(f"{chord.name}: {what}")

    chords = survey.local_chords()
    errands = [
        setup_errand(survey.session, partial(command, chord), partial(on_setup, chord))
        for chord in chords
    ]
    run_errands(errands)
    for chord, errand in zip(chords, errands, strict=True):
        if errand.ending and errand.ending.error:
            finding = from_text(
                "error", "install", errand.ending.error.message, chord.name, chord.path
            )
            yield finding._replace(line=finding.line or _line_of_requirements(survey, chord))


def _line_of_requirements(survey: Survey, chord: Chord) -> int | None:
    file = survey.python(chord.path) if chord.kind == "python" else None
    named = (node for node in file.top if getattr(node, "id", "") == "requirements") if file else ()
    return next((getattr(node, "lineno", None) for node in named), None)


def _why_it_cannot_start(settings: Settings, chord: Chord) -> str | None:
    folder = errand_folder(settings, new_tick_id(settings))
    folder.create({})
    try:
        kinds.command_for(chord, kinds.Call(settings, folder.path, chord.options.input))
    except (ChordError, OcarinaError) as error:
        return str(error)
    finally:
        folder.remove()
    return None
