"""What the lines of a crontab mean to cron."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ocarina.cli.crontab import MARK, VARIABLE
from ocarina.model.options import OptionError, parse_options

LONGEST_LINE = 10_000

_JOB = re.compile(r"(@\S+|(?:[^@\s]\S*\s+){4}\S+)\s+(\S.*)")
_STARTS_OCARINA = re.compile(
    r"""(?:(?:^|[;&|(])\s*(?:\w+=\S*\s+)*ocarina|bin/ocarina|(?<![\w.-])ocarina\.py|-m\s+ocarina)
        ["']?(?=$|[\s;&|)<>])""",
    re.VERBOSE,
)


class Job(NamedTuple):
    number: int
    schedule: str
    command: str
    stdin: str | None
    variables: dict[str, str]
    """Those set above it."""


class LeftOut(NamedTuple):
    number: int
    reason: str
    is_fault: bool = True


def read_jobs(lines: Iterable[str]) -> Iterator[Job | LeftOut]:
    variables: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if not text or text.startswith("#"):
            continue
        if len(text) > LONGEST_LINE:
            cause = f"it is longer than {LONGEST_LINE:,} characters. Move its work to a script."
            yield LeftOut(number, cause)
        elif setting := VARIABLE.fullmatch(text):
            variables = variables | {setting[2]: setting[4]}
        elif job := _JOB.fullmatch(line.lstrip()):
            yield _job(number, " ".join(job[1].split()), job[2], variables)
        else:
            yield LeftOut(number, "expected NAME=value, or five time fields and a command.")


def _job(number: int, schedule: str, text: str, variables: dict[str, str]) -> Job | LeftOut:
    command, stdin = _split_at_percent(text)
    if MARK in text or _STARTS_OCARINA.search(command):
        return LeftOut(number, "it starts Ocarina, and belongs in the crontab.", is_fault=False)
    if schedule.lower() == "@reboot":
        return LeftOut(number, "@reboot names no time. Keep it in the crontab.", is_fault=False)
    if not re.match(r"[\d*@]", schedule):
        return LeftOut(number, "it starts with no minute. If it is a remark, start it with #.")
    try:
        parse_options({"schedule": schedule, "timezone": variables.get("CRON_TZ") or None})
    except OptionError as error:
        return LeftOut(number, str(error).replace("option 'timezone'", "CRON_TZ"))
    if not command.strip():
        return LeftOut(number, "it has no command before its %. For a percent sign, write \\%.")
    if command.split()[0] in ("root", "*", "?"):
        return LeftOut(
            number,
            f"its sixth field is {command.split()[0]!r}, where a user's crontab has the command. "
            "Remove the field for the user or the seconds.",
        )
    return Job(number, schedule, command, stdin, variables)


def _split_at_percent(text: str) -> tuple[str, str | None]:
    """The first bare % ends the command. The rest is its input, with each further % a newline."""
    end = next((found for found in re.finditer(r"\\.|%", text) if found[0] == "%"), None)
    command = re.sub(r"\\([\\%])", r"\1", text[: end.start()] if end else text)
    if not end:
        return command, None
    stdin = re.sub(r"(?<!\\)%", "\n", text[end.end() :]).replace(r"\%", "%")
    return command, stdin if not stdin or stdin.endswith("\n") else f"{stdin}\n"
