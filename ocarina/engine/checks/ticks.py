"""Whether ticks come, and often enough for each schedule."""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from ocarina.engine.checks.findings import Finding, Level, line_of_option
from ocarina.engine.checks.survey import Survey
from ocarina.engine.decision import FRESH_FOR
from ocarina.runtime.core.now import BankDays
from ocarina.timing.durations import format_duration
from ocarina.timing.moments import mark_at, moments
from ocarina.timing.parse import parse_schedule
from ocarina.timing.schedule import DAY, HOURLY, MINUTE, Schedule

_DAEMONS = ("cron", "crond", "cronie", "fcron", "dcron", "mcron")
_TIMES_COMPARED = 100
_YEAR = 366 * DAY


def crontab_line(survey: Survey) -> Iterator[Finding]:
    cron, install = survey.cron, survey.command("install")
    if not cron.schedule:
        if not survey.health.tick_problem:
            return  # From `serve`, or another scheduler.
        others = f" It ticks only {', '.join(cron.other_homes)}." if cron.other_homes else ""
        message = f"Your crontab has no line for this home, so nothing runs.{others} Run {install}."
        yield Finding("warning", "crontab", message)
        return
    programs = [cron.argv[0], *(word for word in cron.argv[1:3] if word.endswith("ocarina.py"))]
    for program in programs:
        if os.path.isabs(program) and not os.path.exists(program):
            message = f"The crontab line starts {program}, which is gone. Run {install} again."
            yield Finding("error", "crontab", message)
    given = cron.argv[cron.argv.index("--chords") + 1 :][:1] if "--chords" in cron.argv else ()
    if given and os.path.realpath(given[0]) != os.path.realpath(survey.settings.chords):
        message = f"Cron ticks the chords in {given[0]}, and those were not checked. Add --chords."
        yield Finding("warning", "crontab", message)
    if not survey.health.tick_problem:
        return
    if not _daemon_runs():
        how = "sudo systemctl enable --now cron" if shutil.which("systemctl") else "sudo cron"
        message = f"No cron daemon is running, so nothing runs. Start it, as with `{how}`."
        yield Finding("warning", "daemon", message)
    elif survey.health.last_tick:
        message = (
            f"{survey.health.tick_problem} Unless the machine was asleep or the crontab line "
            "is new, look in cron's log and mail for the cause."
        )
        yield Finding("warning", "ticks", message)


def schedules_against_ticks(survey: Survey) -> Iterator[Finding]:
    if not survey.cron.schedule and not survey.health.tick_problem:
        return
    try:
        ticks = parse_schedule(survey.cron.schedule) if survey.cron.schedule else HOURLY
    except ValueError:
        return
    whose = "Ticks come" if survey.cron.schedule else "Hourly ticks come"
    almanac = survey.session.almanac
    for chord in survey.sound_chords():
        if not chord.schedule:
            continue
        where = (chord.schedule, almanac.zone(chord), almanac.bank_days(chord))
        try:
            merges, delay, gap = _fit(*where, ticks, almanac.home_zone, survey.now)
        except ValueError:
            continue
        verb = ("install", "--every-minute") if gap >= MINUTE else ("serve",)
        fix = f"Run {survey.command(*verb)}."
        place = (chord.name, chord.path, line_of_option(chord, "schedule"))
        if merges:
            message = (
                f"It has times {format_duration(gap)} apart. {whose} less often, "
                f"so several times make one run. {fix}"
            )
            yield Finding("warning", "finer-than-ticks", message, *place)
        elif delay >= MINUTE:
            effect = "are missed" if delay > FRESH_FOR else "start late"
            message = f"{whose} up to {format_duration(delay)} after its times, so runs {effect}."
            level: Level = "warning" if delay > FRESH_FOR else "note"
            yield Finding(level, "late", f"{message} {fix}", *place)


@cache
def _fit(
    schedule: Schedule, zone: ZoneInfo, days: BankDays, ticks: Schedule, cron: ZoneInfo, now: int
) -> tuple[bool, int, int]:
    """Whether two times share a tick, the longest wait for one, and the least gap of times."""
    coming = moments(schedule, zone, days, mark_at(now, zone), now + _YEAR)
    times = sorted({moment.at for moment in islice(coming, _TIMES_COMPARED)})
    served = [_next_tick(ticks, cron, at) for at in times]
    delay = max((tick - at for at, tick in zip(times, served, strict=True)), default=0)
    gap = min((later - at for at, later in pairwise(times)), default=_YEAR)
    return len(set(served)) < len(served), delay, gap


@cache
def _next_tick(ticks: Schedule, zone: ZoneInfo, at: int) -> int:
    coming = moments(ticks, zone, BankDays(), mark_at(at - 1, zone), at + 2 * DAY)
    return next((moment.at for moment in coming), at + 2 * DAY)


def _daemon_runs() -> bool:
    """launchd and systemd-cron keep no process between jobs."""
    import psutil

    if sys.platform == "darwin" or os.path.exists("/usr/lib/systemd/system/cron.target"):
        return True
    return any(process.info["name"] in _DAEMONS for process in psutil.process_iter(["name"]))
