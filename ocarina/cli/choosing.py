"""Reading the arguments that say which chords, and how many rows."""

import argparse

from ocarina.engine.session import Session
from ocarina.model.errors import OcarinaError

_MOST = 10**9


def row_count(text: str) -> int:
    """A `type` for argparse."""
    if not (text.isdecimal() and len(text) < 20 and 0 < int(text) <= _MOST):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_MOST:,}.")
    return int(text)


def recorded_name(session: Session, written: str) -> str:
    """The name of a chord, which may be one that has only its history left."""
    return written if session.ledger.knows(written) else session.chord(written).name


def add_chords_or_all(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="CHORD", help="without any, all chords")
    parser.add_argument("--all", action="store_true", help="all chords, also those added later")


def chords_or_all(session: Session, args: argparse.Namespace) -> list[str] | None:
    """None stands for all."""
    if args.all and args.names:
        raise OcarinaError("Give either the names of chords or --all, not both.")
    return [session.chord(name).name for name in args.names] or None
