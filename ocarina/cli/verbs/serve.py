"""Keep running: schedules to the second, a dashboard and HTTP triggers.

It is safe beside a crontab line: nothing runs twice.

examples:
  ocarina serve
  ocarina serve --no-tick                    leave the schedule to cron
  ocarina serve --host 0.0.0.0 --port 8080   listen to other machines too
"""

import argparse
import gc
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import quote

from ocarina.cli.common import connect, open_session
from ocarina.engine.console import Console
from ocarina.model import values
from ocarina.model.masking import Mask
from ocarina.model.settings import Settings
from ocarina.model.settings_file import load_settings

_GRACE = 30
_PAUSE_BEFORE_RESTART = 2
_ALLOCATIONS_BETWEEN_COLLECTIONS = 700
"""The other verbs put off collecting garbage, since they end before it matters."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
    add("--port", type=_reading(values.whole_number(0, 65535)), default=9100, help="(9100)")
    add("--no-tick", action="store_true", help="only show and trigger")
    add("--prefix", default="", metavar="PATH", help="a path that a proxy leaves on requests")
    add(
        "--grace",
        type=_reading(values.duration),
        default=_GRACE,
        metavar="DURATION",
        help=f"how long running chords get after TERM ({_GRACE}s)",
    )


def run(args: argparse.Namespace, settings: Settings) -> int:
    from ocarina.engine.clock import MustRestart

    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        _serve(args, settings)
    except MustRestart:
        Console(Mask(set)).error("Starting afresh.")
        time.sleep(_PAUSE_BEFORE_RESTART)
        again = sys.orig_argv[1:]
        if args.checkout:  # Its code may have been upgraded, and need other packages.
            again = ["-IS", settings.invocation[0], *sys.argv[1:]]
        os.execv(sys.executable, [sys.executable, *again])
    return 0


def _serve(args: argparse.Namespace, settings: Settings) -> None:
    from ocarina.engine.alerts import note_own_problem
    from ocarina.engine.clock import Clock
    from ocarina.engine.foreground import catching_signals
    from ocarina.engine.passes import dispatching
    from ocarina.server.hosting import address_of, answering, listen
    from ocarina.server.site import Site

    def reload() -> Settings:
        fresh = load_settings(settings.home, chords=args.chords)
        fresh.invocation = settings.invocation
        return fresh

    with (
        listen(args.host, args.port) as listener,
        open_session(args, settings) as session,
        dispatching(session) as dispatch,
        closing(
            Clock(session, dispatch, reload, ticks=not args.no_tick, grace=args.grace)
        ) as clock,
        catching_signals(lambda _: clock.stop()),
    ):
        if args.setup_error:
            note_own_problem(session, "Ocarina's upgrade is not complete", args.setup_error)
            dispatch.alert()
        site = Site(clock, connect, f"/{args.prefix.strip('/')}".rstrip("/"))
        with answering(site, listener):
            _greet(settings, address_of(listener) + site.prefix, site.token)
            gc.freeze()  # A full collection then has too little to do to delay a run.
            clock.run()


def _greet(settings: Settings, address: str, token: str) -> None:
    """A log is no place for the token."""
    if sys.stdout.isatty():
        way_in = f"Sign in: {address}/signin?token={quote(token, safe='')}"
    elif settings.get("server", "token"):
        way_in = "The token is the one under [server] in the settings."
    else:
        way_in = f"The token is in {os.path.join(settings.var, 'token')}"
    Console(Mask(set)).show(f"Serving {settings.home} at {address}/\n{way_in}\n")


def _reading(read: Callable[[str], Any]) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert
