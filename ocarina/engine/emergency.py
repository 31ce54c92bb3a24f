"""When a tick cannot do its work at all: saying why, and telling the owner without the ledger."""

import errno
import os
import tempfile
import time
import traceback
import zlib
from contextlib import suppress

from ocarina import notify
from ocarina.engine.wording import host
from ocarina.ledger import FILE_NAME, DatabaseError, is_corruption
from ocarina.ledger.replacing import set_aside
from ocarina.model.errors import OcarinaError
from ocarina.model.masking import Mask
from ocarina.model.settings import Settings
from ocarina.timing.schedule import DAY

_FULL = "The disk is full. Free some space; the next tick then goes on where this one stopped."
_NO_ACCESS = "Make the home writable for this user, or name another with --home."
_FIXES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EROFS: _NO_ACCESS,
    errno.EACCES: _NO_ACCESS,
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": "Check that the disk is sound and not full.",
    "SQLITE_READONLY": _NO_ACCESS,
    "SQLITE_CANTOPEN": _NO_ACCESS,
    "SQLITE_BUSY": "Another program has it locked. End that program's transaction.",
}


def explain(error: Exception, settings: Settings | None) -> str:
    if isinstance(error, OSError):
        subject = error.filename or (settings.home if settings else "The home")
        return f"{subject}: {error.strerror or error}. {_FIXES.get(error.errno, '')}".rstrip()
    if isinstance(error, DatabaseError) and settings:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        fix = _FIXES.get(code, "")
        if is_corruption(error):
            fix = "The next tick sets it aside and starts a new one."
        return f"The ledger {_ledger_path(settings)} cannot be used: {error}. {fix}".rstrip()
    if isinstance(error, OcarinaError):
        return str(error)
    trace = "".join(traceback.format_exception(error))
    return f"This is a fault in Ocarina itself. Please report it.\n{trace}"


def replace_corrupt_ledger(settings: Settings, error: DatabaseError) -> str:
    """Returns what to tell the owner."""
    path = _ledger_path(settings)
    kept = set_aside(path, int(time.time()))
    return (
        f"The ledger {path} was corrupt: {error}. It is kept as {kept or 'ledger.corrupt-*'}, and "
        "a new one runs all times from now on. Pauses and core.state are as they were."
    )


def alert_without_ledger(settings: Settings, cause: str) -> None:
    """Once a day for one cause, if a note of that can be left anywhere."""
    cause, now = Mask(settings.secrets).text(cause), time.time()
    if url := settings.get("alerts", "heartbeat"):
        with suppress(notify.DeliveryError):
            notify.ping(url, "fail", f"{settings.home} {now}", cause, settings=settings)
    notes = _note_paths(settings, cause)
    if any(_is_recent(note, now) for note in notes):
        return
    routes = []
    with suppress(OcarinaError):
        routes = notify.alert_routes(settings)
    body = f"{cause}\n\nHome: {settings.home}\nHost: {host()}"
    messages = notify.alert_messages(routes, f"Ocarina could not tick on {host()}", body, now)
    if None in [notify.deliver([message], settings)[0] for message in messages]:
        for note in notes:
            with suppress(OSError):
                os.close(os.open(note, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600))
                os.utime(note, (now, now))
                break


def _ledger_path(settings: Settings) -> str:
    return os.path.join(settings.var, FILE_NAME)


def _note_paths(settings: Settings, cause: str) -> list[str]:
    name = f"ocarina-told-{zlib.crc32(os.fsencode(settings.home + cause)):08x}"
    folders = [settings.var]
    with suppress(OSError):
        folders.append(tempfile.gettempdir())
    return [os.path.join(folder, name) for folder in folders]


def _is_recent(note: str, now: float) -> bool:
    try:
        status = os.lstat(note)
    except OSError:
        return False
    return status.st_uid == os.getuid() and abs(now - status.st_mtime) < DAY
