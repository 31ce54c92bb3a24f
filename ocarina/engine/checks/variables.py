"""What this shell has and cron lacks: variables, and programs on its PATH."""

import ast
import os
import re
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from ocarina.engine.checks.findings import Finding, Level
from ocarina.engine.checks.python_file import PythonFile
from ocarina.engine.checks.survey import Survey
from ocarina.kinds import Source
from ocarina.model.chord import Chord
from ocarina.model.errors import ChordError
from ocarina.model.settings import CREDENTIAL_VARIABLES

# Set for the chord by its shell or by Ocarina, or rightly absent where there is no terminal.
_NOT_MISSED = re.compile(
    r"_|PWD|OLDPWD|SHLVL|HOSTNAME|INPUT|OCARINA_\w+|TERM|COLUMNS|LINES|NO_COLOR|TMPDIR|BASH\w*"
)
_READ_BY_OCARINA = re.compile(r"OCARINA_(?!HOME$|RUN$)\w+|CRON_JOB_\w+|\w+_POSTPONE_THRESHOLD")
_READ_BY_INSTALLERS = re.compile(r"(PIP|UV)_(\w*INDEX\w*|FIND_LINKS|CONFIG_FILE)")
_READ_WHEN_SENDING = re.compile(r"(?i)(https?|all)_proxy|SSL_CERT_\w+|REQUESTS_CA_BUNDLE")
_IN_A_SCRIPT = re.compile(
    r"""(?:\$\{?|process\.env\.|ENV[\[{]['"]?)([A-Z_][A-Z0-9_]*)\b(?!:?[-=+])"""
)
_STARTS_A_PROGRAM = re.compile(r"subprocess\.(run|call|check_call|check_output|Popen)|os\.system")
_SET_IT = "Set it in chords/.env, or under [environment] in config/main.ini."


class _Read(NamedTuple):
    name: str
    file: str
    line: int | None
    is_required: bool = False
    """Whether its absence raises."""
    is_sure: bool = False


def settings_that_cron_lacks(survey: Survey) -> Iterator[Finding]:
    settings, file = survey.settings, survey.settings_file
    lacking = sorted(survey.shell.inherited.keys() - settings.own_variables.keys())

    def warn(
        names: list[str], effect: str, where: str = "under [environment]"
    ) -> Iterator[Finding]:
        if names:
            message = (
                f"This shell has {', '.join(names)} and cron does not, so {effect}. "
                f"Set {'it' if len(names) == 1 else 'them'} {where} in config/main.ini."
            )
            yield Finding("warning", "variable", message, file=file)

    own = [name for name in lacking if _READ_BY_OCARINA.fullmatch(name)]
    yield from warn(own, "ticks go without", "for good")
    if any(chord.kind == "python" and chord.spec and chord.spec[0] for chord in survey.chords):
        installers = list(filter(_READ_BY_INSTALLERS.fullmatch, lacking))
        yield from warn(installers, "a tick would install from another place")
    if any(map(survey.shell.sections.get, ("alerts", "pushover", "email", "aws"))):
        network = [n for n in lacking if _READ_WHEN_SENDING.fullmatch(n)]
        yield from warn(network, "a tick may fail to send")
    if survey.shell.sections.get("aws"):
        keys = (*CREDENTIAL_VARIABLES, "AWS_ACCESS_KEY_ID", "AWS_PROFILE")
        yield from warn([name for name in lacking if name in keys], "a tick cannot use AWS")
    for key, value in settings.environment.items():
        unexpanded = [name for name in re.findall(r"\$\{?(\w+)", value) if name in lacking]
        yield from warn(unexpanded, f"{key} keeps a bare $ under cron", f"above {key}")
    if "TZ" in lacking and not settings.get("ocarina", "timezone"):
        message = (
            "This shell has TZ and cron does not, so ticks go by the machine's zone and the "
            "times shown here may differ. Set [ocarina] timezone in config/main.ini."
        )
        yield Finding("note", "variable", message, file=file)


def missing_variables(survey: Survey) -> Iterator[Finding]:
    for chord in survey.local_chords():
        given = survey.settings.chord_variables(chord.options.expose_env)
        told = set()
        for read in _reads(survey, chord):
            name = read.name
            if name in given or name in told or _NOT_MISSED.fullmatch(name):
                continue
            level: Level = "error" if read.is_sure else "warning"
            if name in survey.settings.chord_variables():
                message = f"It reads {name}, which `exposeEnv` hides. Add it to that list."
            elif name in survey.shell.inherited:
                message = f"It reads {name}, which this shell has and cron does not. {_SET_IT}"
            elif read.is_required:
                # Not an error, because a CI machine rightly lacks the secrets.
                level, message = "warning", f"It needs {name}, which is not set. {_SET_IT}"
            else:
                continue
            told.add(name)
            yield Finding(level, "variable", message, chord.name, read.file, read.line)


def missing_programs(survey: Survey) -> Iterator[Finding]:
    for chord, file in survey.python_chords():
        if chord.options.worker:
            continue
        in_cron = survey.settings.chord_variables().get("PATH", os.defpath)
        in_shell = survey.shell.inherited.get("PATH", os.defpath)
        for its in survey.with_libraries(file):
            for name, call in its.calls():
                program = _program(call) if _STARTS_A_PROGRAM.fullmatch(name) else None
                if not program or "/" in program or shutil.which(program, path=in_cron):
                    continue
                if (found := shutil.which(program, path=in_shell)) and "PATH" not in its.texts:
                    message = (
                        f"It starts {program}, which is on this shell's PATH and not on cron's. "
                        f"Write {found}, or set PATH under [environment] in config/main.ini."
                    )
                    yield Finding("warning", "program", message, chord.name, its.path, call.lineno)


def _program(call: ast.Call) -> str | None:
    if any(keyword.arg in ("env", "executable") for keyword in call.keywords):
        return None
    match call.args:
        case [ast.List(elts=[ast.Constant(value=str(first)), *_]), *_]:
            return first
        case [ast.Constant(value=str(command)), *_]:
            return next(iter(command.split()), None)
    return None


def _reads(survey: Survey, chord: Chord) -> Iterator[_Read]:
    if chord.kind == "python" and (file := survey.python(chord.path)):
        files = survey.with_libraries(file)
        imported = {meaning.partition(".")[0] for its in files for meaning in its.imported.values()}
        if "dotenv" in imported or any(its.mentions("os.environ.update") for its in files):
            return  # It brings variables of its own.
        for its in files:
            yield from _reads_in_python(its, is_chord=its is file)
    elif chord.kind in ("script", "task"):
        yield from _reads_in_text(survey, chord)
    if "expose_env" in chord.declared:
        yield from (_Read(name, chord.path, None) for name in chord.options.expose_env or ())


def _reads_in_python(file: PythonFile, *, is_chord: bool) -> Iterator[_Read]:
    reads, set_here = [], set()
    for node in file.live:
        match node:
            case ast.Subscript(slice=ast.Constant(value=str(name))):
                if file.dotted(node.value) != "os.environ":
                    continue
                if not isinstance(node.ctx, ast.Load):
                    set_here.add(name)
                is_required = file.texts[name] == 1 and not file.is_conditional(node)
                is_sure = is_required and is_chord and file.is_sure_to_run(node)
                reads.append(_Read(name, file.path, node.lineno, is_required, is_sure))
            case ast.Call(args=[ast.Constant(value=str(name)), *_]):
                if (called := file.dotted(node.func)) in ("os.getenv", "os.environ.get"):
                    reads.append(_Read(name, file.path, node.lineno))
                elif called == "os.environ.setdefault":
                    set_here.add(name)
    return (read for read in reads if read.name not in set_here)


def _reads_in_text(survey: Survey, chord: Chord) -> Iterator[_Read]:
    try:
        text = Source(chord.path, chord.name, survey.settings).content().decode(errors="replace")
    except (ChordError, OSError):
        return
    if re.search(r"(?m)^\s*(\.|source)\s|dotenv", text):
        return  # It brings variables of its own.
    set_here = set(re.findall(r"(?:\b(?:for|read(?: -\w+)*) (?=\w)|\b(?=\w+=))(\w+)", text))
    for number, line in enumerate(text.split("\n"), 1):
        if not line.lstrip().startswith(("#", "//")):
            names = (name for name in _IN_A_SCRIPT.findall(line) if name not in set_here)
            yield from (_Read(name, chord.path, number) for name in names)
