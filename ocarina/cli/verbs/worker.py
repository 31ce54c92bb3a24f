"""Play the chords that another machine's Ocarina sends to a queue.

It needs [workers] broker and secret, and runs until it is stopped. At the first
signal it lets its runs finish, and at a second it ends them.

examples:
  ocarina worker --queue gpu --slots 1
  ocarina worker --queue reports --queue backups
"""

import argparse
import os
import socket

import ocarina
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import READERS, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--queue", action="append", required=True, help="the `worker` option of its chords")
    add("--slots", metavar="N", help="how many runs it plays at once (default: one for each CPU)")
    add("--name", help="what history and status call it (default: the host's name)")


def run(args: argparse.Namespace, settings: Settings) -> int:
    from ocarina.runtime._ocarina.pinning import pin
    from ocarina.workers import require_set_up

    pin(ocarina)
    queues = list(dict.fromkeys(queue.strip() for queue in args.queue))
    if not all(queues):
        raise OcarinaError("--queue needs a name, such as --queue gpu.")
    try:
        slots = READERS["ocarina"]["parallel"](args.slots) if args.slots else os.cpu_count() or 1
    except ValueError as error:
        raise OcarinaError(f"--slots: {error}") from None
    require_set_up(settings)
    from ocarina.workers.worker import work

    work(settings, args.name or socket.gethostname(), queues, slots, args.debug)
    return 0
