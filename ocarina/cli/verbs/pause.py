"""Keep chords from running, until a time or until `resume`.

Times that pass meanwhile are not made up for. A run that is under way goes on,
and `ocarina run` still works.

examples:
  ocarina pause money/payday
  ocarina pause backup --until "2027-03-25 09:00"
  ocarina pause --all --until 2h
"""

import argparse
import time
from contextlib import suppress

from ocarina.cli import render
from ocarina.cli.choosing import add_chords_or_all, chords_or_all
from ocarina.cli.common import open_session, print_json, read_time
from ocarina.engine.control import pause
from ocarina.engine.session import Session
from ocarina.engine.wording import command
from ocarina.ledger.pauses import FOREVER
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.timing.durations import parse_duration
from ocarina.timing.times import iso


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_chords_or_all(parser)
    parser.add_argument("--until", metavar="TIME", help="a time, or a length such as 2h or 3d")


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        names, zone = chords_or_all(session, args), session.almanac.home_zone
        until = FOREVER if args.until is None else _end(session, args.until)
        pause(session, names, until)
        paused = names or list(session.chords)
        if args.json:
            ends = {name: session.pauses().until(name) for name in paused}
            print_json(
                {"chord": name, "until": None if end == FOREVER else iso(end, zone)}
                for name, end in ends.items()
            )
            return 0
        who = ", ".join(names) if names else "all chords"
        if until == FOREVER:
            render.say(f"Paused {who}. To undo that: {command(session, 'resume', *names or ())}")
        else:
            render.say(f"Paused {who} until {render.local_time(until, zone)}.")
        for going in session.ledger.queue.running():
            if going.chord in paused:
                remedy = command(session, "stop", going.chord)
                render.say(f"{going.chord} is still running. To end that run: {remedy}")
    return 0


def _end(session: Session, text: str) -> int:
    now, until = time.time(), None
    if text.strip()[-1:].isalpha():  # A bare number could as well be a date or an hour.
        with suppress(ValueError):
            until = int(now + parse_duration(text))
    try:
        until = until or read_time(session, "--until", text)
    except OcarinaError as error:
        raise OcarinaError(f"{error} A length such as 2h works too.") from None
    if until <= now:
        raise OcarinaError(f"--until: {text!r} has already passed. Give a time in the future.")
    return until
