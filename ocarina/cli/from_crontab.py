"""Turning the lines of a crontab into paused script chords. The crontab is only read."""

import hashlib
import json
import os
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ocarina.cli import crontab
from ocarina.cli.common import print_json
from ocarina.cli.crontab_jobs import Job, LeftOut, read_jobs
from ocarina.engine.session import Session
from ocarina.model.edited_file import MAX_BYTES, edited_text, read_edited_file
from ocarina.model.files import locked, replace_file

FOLDER = "crontab"

_ORIGIN = re.compile(rb"^# imported from a crontab: (\w+-\d+)-(\w+)", re.MULTILINE)
_SHELL_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PREAMBLES = ("cd", "test", "[", ".", "source", "sleep", "export", "umask", "command")
_WRAPPERS = re.compile(
    r"(ba|z|da)?sh|python[\d.]*|node|php|perl|ruby"
    r"|env|nice|ionice|flock|sudo|timeout|nohup|chronic|exec|time"
)


class Report(NamedTuple):
    line: int
    outcome: str
    """`imported`, `present` from an earlier import, `skipped` by design, or `refused`."""
    chord: str | None
    note: str


def import_crontab(session: Session, file: str | None, *, as_json: bool = False) -> int:
    """From `file` (`-` is stdin), else from the user's crontab. Returns the exit status."""
    lines = list(read_jobs(_text_of(file).split("\n")))
    with locked(os.path.join(session.settings.var_folder(), "crontab.lock")):
        session.refresh()
        reports = _import(session, [line for line in lines if isinstance(line, Job)])
    reports += (
        Report(line.number, "refused" if line.is_fault else "skipped", None, line.reason)
        for line in lines
        if isinstance(line, LeftOut)
    )
    reports.sort(key=lambda report: report.line)
    if as_json:
        print_json(report._asdict() for report in reports)
    else:
        _show(session, reports)
    return int(any(report.outcome == "refused" for report in reports))


def _text_of(file: str | None) -> str:
    if file == "-":
        return edited_text("Standard input", sys.stdin.buffer.read(MAX_BYTES + 1))
    return read_edited_file(file) if file else "\n".join(crontab.read_lines())


def _import(session: Session, jobs: list[Job]) -> list[Report]:
    folder = os.path.join(session.settings.chords, FOLDER)
    earlier = _earlier_imports(session)
    # Letter case does not tell files apart on macOS.
    taken = {name.casefold() for name in session.chords}
    with suppress(FileNotFoundError):
        taken |= {f"{FOLDER}/{os.path.splitext(name)[0]}".casefold() for name in os.listdir(folder)}
    repeats: Counter[str] = Counter()
    namesakes: Counter[str] = Counter()
    reports, scripts = [], {}
    for job in jobs:
        line = _digest([job.schedule, job.command.rstrip(), job.stdin])
        repeats[line] += 1
        origin, variables = f"{line}-{repeats[line]}", _digest(job.variables)
        if origin in earlier:
            name, variables_then = earlier[origin]
            note = "" if variables == variables_then else "Its variables differ: edit the chord."
            reports.append(Report(job.number, "present", name, note))
            continue
        name = _free_name(f"{FOLDER}/{_program_name(job.command)}", taken, namesakes)
        scripts[name] = _script(session, job, f"{origin}-{variables}")
        reports.append(Report(job.number, "imported", name, " ".join(_differences(job))))
    if scripts:
        # First, or a tick could find one and run it while cron still does.
        session.pauses().pause(scripts)
        os.makedirs(folder, exist_ok=True)
    for name, script in scripts.items():
        # Only for the owner, as a crontab is: its variables may be secrets.
        path = os.path.join(session.settings.chords, f"{name}.sh")
        replace_file(path, script.encode(errors="surrogateescape"), mode=0o700)
    return reports


def _earlier_imports(session: Session) -> dict[str, tuple[str, str]]:
    """By the comment in each script, which stays when that is renamed or edited."""
    found = {}
    for chord in session.chords.values():
        if chord.kind == "script":
            with suppress(OSError), open(chord.path, "rb") as file:
                if origin := _ORIGIN.search(file.read(64 * 1024)):
                    found[origin[1].decode()] = chord.name, origin[2].decode()
    return found


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _program_name(command: str) -> str:
    """`backup`, for `cd /srv && nice python3 bin/backup.py --all`."""
    for step in re.split(r"[;&|]+", command):
        words = [os.path.basename(word.strip("'\"(){}")) for word in step.split()]
        if not words or words[0] in _PREAMBLES:
            continue
        for word in words:
            is_argument = "=" in word or re.fullmatch(r"-.*|[\d.]+[smhd]?|.*\.lock", word)
            name = "-".join(re.findall(r"[^\W_]+", os.path.splitext(word)[0]))[:40]
            if name and not _WRAPPERS.fullmatch(word) and not is_argument:
                return name
    return "job"


def _free_name(wanted: str, taken: set[str], tried: Counter[str]) -> str:
    name = wanted
    while name.casefold() in taken:
        tried[wanted] += 1
        name = f"{wanted}-{tried[wanted] + 1}"
    taken.add(name.casefold())
    return name


def _script(session: Session, job: Job, origin: str) -> str:
    options = {"schedule": job.schedule}
    if zone := job.variables.get("CRON_TZ") or _machine_zone_if_overridden(session):
        options["timezone"] = zone
    lines = ["#!/bin/sh", f"# chord: {json.dumps(options)}", f"# imported from a crontab: {origin}"]
    lines += (
        f"export {name}={shlex.quote(value)}"
        for name, value in job.variables.items()
        if _SHELL_NAME.fullmatch(name)
    )
    lines.append('cd "$HOME" || exit')
    shell = job.variables.get("SHELL") or "/bin/sh"
    in_its_shell = shlex.join([shell, "-c", job.command])
    if job.stdin is not None:
        lines.append(f"printf %s {shlex.quote(job.stdin)} | {in_its_shell}")
    elif shell != "/bin/sh" or job.command.endswith("\\") or job.command.startswith(("#", "//")):
        lines.append(f"exec {in_its_shell}")
    else:
        lines.append(job.command)
    return "\n".join(lines) + "\n"


def _machine_zone_if_overridden(session: Session) -> str | None:
    """cron goes by the machine's zone, whatever the home's settings say."""
    settings = session.settings
    if not (settings.get("ocarina", "timezone") or settings.defaults.get("timezone")):
        return None
    from ocarina.timing.zones import machine_zone

    return machine_zone().key


def _differences(job: Job) -> Iterable[str]:
    if "MAILTO" in job.variables:
        yield "Its output will follow the MAILTO above Ocarina's own line."
    if zone := job.variables.get("CRON_TZ"):
        yield f"Its zone is {zone}, from CRON_TZ, which Debian's cron ignores."
    if job.stdin is not None:
        yield "As in cron, the text after % is its standard input."
    if unfit := [name for name in job.variables if not _SHELL_NAME.fullmatch(name)]:
        yield f"A shell cannot set {', '.join(unfit)}: put that in chords/.env."


def _show(session: Session, reports: list[Report]) -> None:
    for line, outcome, chord, note in reports:
        if chord:
            verb = "is now" if outcome == "imported" else "is already"
            print(f"Line {line} {verb} {chord}. {note}".rstrip())
        else:
            stream = sys.stderr if outcome == "refused" else sys.stdout
            print(f"Line {line} was left out: {note}", file=stream)
    if not reports:
        print("The crontab has no jobs.")
    if first := next((r.chord for r in reports if r.outcome == "imported"), None):
        resume = shlex.join([*session.settings.invocation, "resume", first])
        print(
            "The new chords are paused, and the crontab is unchanged. Remove each line with "
            f"`crontab -e`, then resume its chord:\n  {resume}"
        )
