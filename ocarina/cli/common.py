"""What the verbs share."""

import argparse
import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ocarina.engine.session import Session
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings

if TYPE_CHECKING:
    from ocarina.engine.link import Link


def open_session(args: argparse.Namespace, settings: Settings, *, live: bool = False) -> Session:
    watched = live or bool(args.tweak) or sys.stdout.isatty()
    rehearsal = bool(args.tweak) and not args.live
    return Session(settings, debug=args.debug, live=watched, rehearsal=rehearsal, connect=connect)


def connect(settings: Settings) -> "Link":
    from ocarina import workers

    return workers.connect(settings)


def read_time(session: Session, option: str, text: str) -> int:
    from ocarina.timing.times import parse_time

    try:
        return parse_time(text, session.almanac.home_zone)
    except ValueError as error:
        raise OcarinaError(f"{option}: {error}") from None


def print_json(items: Iterable[Any]) -> None:
    """An array, with one item to a line, written as the items come."""
    separator = "["
    for item in items:
        sys.stdout.write(f"{separator}\n{json.dumps(item)}")
        separator = ","
    print("[]" if separator == "[" else "\n]")
