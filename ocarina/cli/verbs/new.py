"""Write a working chord, and show its next three runs.

It never overwrites a file.

examples:
  ocarina new money/payday                      with a shouldRun to edit
  ocarina new backup --schedule "every day at 3am"
  ocarina new news --schedule "0 8 * * 1-5" --requires feedparser
  ocarina new --from-crontab                    a paused chord for each line
"""

import argparse
import json
import os
import time
from functools import partial

from ocarina.cli import render
from ocarina.cli.common import open_session, print_json
from ocarina.discovery.walk import check_name
from ocarina.engine.forecast import forecast
from ocarina.engine.session import Session
from ocarina.engine.wording import command
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.timing.parse import parse_schedule
from ocarina.timing.times import iso

_SHOULD_RUN = """def shouldRun(now: core.Now) -> bool:
    # Asked about the top of each hour. There is also now.isDay("Monday"),
    # now.isLastDayOfMonth(), now.isClosestBankDay(25) and more.
    return now.isWeekDay() and now.hour == 9
"""
_MAIN = """def main(now: core.Now) -> None:
    # What you print is kept in the history, and cron mails it.
    # To be told another way: core.report.send("Title", "Text")
    print(f"{core.run.name} ran for {now.datetime:%Y-%m-%d %H:%M}")
"""
_OTHER_SUFFIXES = (".sh", ".js", ".rb", ".pl", ".yaml", ".yml", ".json")
_literal = partial(json.dumps, ensure_ascii=False)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME", help="its path in the chords folder, without .py")
    add("--schedule", metavar="WHEN", action="append", help="a phrase, cron or Quartz")
    add("--requires", metavar="PACKAGE", nargs="+", action="extend", help="as pip takes it")
    add(
        "--from-crontab",
        nargs="?",
        const=True,
        metavar="FILE",
        help="turn your crontab, or FILE, into chords",
    )


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        if args.from_crontab is not None:
            if args.name or args.schedule or args.requires:
                raise OcarinaError("--from-crontab takes no NAME, --schedule or --requires.")
            from ocarina.cli.from_crontab import import_crontab

            file = None if args.from_crontab is True else args.from_crontab
            return import_crontab(session, file, as_json=args.json)
        name = _free_name(session, args.name)
        path = os.path.join(settings.chords, f"{name}.py")
        _create(path, _source(args.schedule or [], args.requires or []))
        session.refresh()
        return _show_next_runs(session, name, path, args.json)


def _free_name(session: Session, given: str | None) -> str:
    if not given:
        raise OcarinaError("Give the chord a name first, as in `ocarina new backup`.")
    name = given.removesuffix(".py")
    check_name(name)
    if name.endswith(_OTHER_SUFFIXES):
        stem = os.path.splitext(name)[0]
        raise OcarinaError(f"`new` writes Python, so leave the suffix out: `ocarina new {stem}`.")
    if taken := session.chords.get(name):
        raise OcarinaError(f"{name!r} exists already, in {taken.path}. Choose another name.")
    return name


def _source(schedules: list[str], requirements: list[str]) -> str:
    from ocarina.environments.requirements import parse

    declarations = []
    for line in requirements:
        if not (parse(line) or "/" in line or line.startswith(".")):
            raise OcarinaError(
                f"--requires: {line!r} is not a requirement. Write each as pip takes it, "
                "with spaces between them: --requires requests 'rich>=13'."
            )
    if requirements:
        declarations.append(f"requirements = {_literal(requirements)}\n")
    if schedules:
        schedule = schedules if len(schedules) > 1 else schedules[0]
        try:
            parse_schedule(schedule)
        except ValueError as error:
            raise OcarinaError(f"--schedule: {error}") from None
        declarations.append(f"chord = {_literal({'schedule': schedule})}\n")
    head = "\n".join(filter(None, ["import core.report\n", "".join(declarations)]))
    return "\n\n".join([head, *([] if schedules else [_SHOULD_RUN]), _MAIN])


def _create(path: str, source: str) -> None:
    content = source.encode(errors="replace")
    os.makedirs(os.path.dirname(path), 0o755, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    except FileExistsError:
        raise OcarinaError(f"{path} exists, and was left alone. Choose another name.") from None
    with open(descriptor, "wb") as file:
        file.write(content)


def _warn_of_ticks(session: Session, name: str) -> None:
    """The times that were just shown hold only if ticks come that often."""
    from ocarina.cli.as_cron import read_cron
    from ocarina.engine.checks import Survey, ticks

    survey = Survey(session, session.settings, read_cron(session.settings.home), [name])
    found = [*ticks.schedules_against_ticks(survey)] or [*ticks.crontab_line(survey)]
    for finding in found:
        render.warn(finding.message)


def _show_next_runs(session: Session, name: str, path: str, as_json: bool) -> int:
    if name not in session.chords:
        os.unlink(path)
        raise OcarinaError(
            f"{name!r} would never run, because no chords are looked for in "
            f"{os.path.dirname(path)}. Choose another folder."
        )
    now, zone = int(time.time()), session.almanac.home_zone
    (coming,) = forecast(session, [session.chords[name]], now, count=3)
    if as_json:
        times = [iso(moment.at, zone) for moment in coming.moments]
        print_json([{"chord": name, "file": path, "next": times}])
    else:
        render.say("Wrote ", render.Styled(path, "bold"))
        render.say("Next runs:" if coming.moments else "It has no coming run.")
        for at, *_ in coming.moments:
            soon = render.Styled(render.relative_time(at, now), "dim")
            render.say(f"  {render.local_time(at, zone)}  ", soon)
        render.say(f"To try it now: {command(session, 'run', name)}")
        _warn_of_ticks(session, name)
    if coming.fault:
        render.warn(coming.fault)
    return int(bool(coming.fault))
