"""Telling the owner without the ledger, and only once a day, though a tick may come each minute."""

import os
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress

from ocarina import notify
from ocarina.engine.wording import host
from ocarina.model.errors import OcarinaError
from ocarina.model.files import locked_folder
from ocarina.model.masking import Mask
from ocarina.model.settings import Settings
from ocarina.timing.schedule import DAY

# The last is in memory, and takes a note when every disk is full or read-only.
_OTHER_PLACES = ("/tmp", "/dev/shm")
_SHELLS_BELOW_CRON = 3


def alert_without_ledger(settings: Settings, cause: str, kind: str) -> bool:
    """Returns whether this call was the one that told the owner."""
    cause, now = Mask(settings.secrets).text(cause), time.time()
    if url := settings.get("alerts", "heartbeat"):
        with suppress(notify.DeliveryError):
            notify.ping(url, "fail", f"{settings.home} {now}", cause, settings=settings)

    def send() -> bool:
        routes = []
        with suppress(OcarinaError):
            routes = notify.alert_routes(settings)
        body = f"{cause}\n\nHome: {settings.home}\nHost: {host()}"
        messages = notify.alert_messages(routes, f"Ocarina could not tick on {host()}", body, now)
        return None in [notify.deliver([message], settings)[0] for message in messages]

    return _once_a_day(settings, f"sent {kind}", send)


def cron_has_mailed(settings: Settings, kind: str) -> bool:
    """Under cron, all that is printed becomes a mail. False means: print it now."""
    return _is_under_cron() and not _once_a_day(settings, f"printed {kind}", lambda: True)


def _is_under_cron() -> bool:
    with suppress(Exception):  # The fault may be that psutil is missing.
        import psutil

        parents = psutil.Process().parents()[:_SHELLS_BELOW_CRON]
        return any(parent.name().lower() in ("cron", "crond") for parent in parents)
    return False


def _once_a_day(settings: Settings, what: str, do: Callable[[], bool]) -> bool:
    """Does it, unless it has succeeded within a day. An empty file's time is the memory of that."""
    name = f"ocarina-told-{zlib.crc32(ascii((settings.home, what)).encode()):08x}"
    places = filter(None, (settings.var, os.environ.get("TMPDIR"), *_OTHER_PLACES))
    notes, now = [os.path.join(place, name) for place in places], time.time()
    with ExitStack() as turn:
        with suppress(OSError):
            turn.enter_context(locked_folder(settings.home))
        if any(_is_recent(note, now) for note in notes) or not do():
            return False
        for note in notes:
            with suppress(OSError):
                flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
                with open(os.open(note, flags, 0o600), "wb") as file:
                    os.utime(file.fileno(), (now, now))
                if _is_recent(note, now):
                    break
        return True


def _is_recent(note: str, now: float) -> bool:
    try:
        status = os.lstat(note)
    except OSError:
        return False
    return status.st_uid == os.geteuid() and abs(now - status.st_mtime) < DAY
