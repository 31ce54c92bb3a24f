"""When a tick cannot do its work at all: finding out why, and setting a corrupt ledger aside."""

import errno
import os
import shutil
import time
import traceback
from contextlib import suppress

from ocarina.engine.alarm import alert_without_ledger
from ocarina.ledger import FILE_NAME, DatabaseError, is_corruption
from ocarina.ledger.damage import may_be_damage, suspect
from ocarina.ledger.replacing import note_told, set_aside
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings

_FULL = "The disk is full. Free some space; the next tick then goes on where this one stopped."
_NO_ACCESS = "Make the home writable for this user, or name another with --home."
_CORRUPT = "The next tick checks it, and sets it aside if it is corrupt."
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
_NEXT_TO_NO_SPACE = 2**20


class LedgerSetAside(OcarinaError):
    pass


def explain(error: Exception, settings: Settings | None) -> str:
    """If the ledger may be damaged, it also asks the next tick to look."""
    if settings and may_be_damage(error):
        suspect(_ledger_path(settings))
    if isinstance(error, OSError):
        subject = error.filename or (settings.home if settings else "The home")
        return f"{subject}: {error.strerror or error}. {_fix(error, settings)}".rstrip()
    if isinstance(error, DatabaseError) and settings:
        path = _ledger_path(settings)
        return f"The ledger {path} cannot be used: {error}. {_fix(error, settings)}".rstrip()
    if isinstance(error, OcarinaError):
        return str(error)
    trace = "".join(traceback.format_exception(error))
    return f"This is a fault in Ocarina itself. Please report it.\n{trace}"


def rescue_ledger(error: Exception, settings: Settings) -> Exception:
    """Sets the ledger aside if it is corrupt. Returns the error to report."""
    try:
        story = may_be_damage(error) and set_aside(_ledger_path(settings), int(time.time()))
    except (OSError, DatabaseError, OcarinaError) as obstacle:
        return obstacle if is_corruption(error) else error
    return LedgerSetAside(story) if story else error


def tell_owner(error: Exception, cause: str, settings: Settings) -> None:
    """`cause` is the error in words. Errors of one kind make one alert a day."""
    is_told = alert_without_ledger(settings, cause, kind_of(error, settings))
    if is_told and isinstance(error, LedgerSetAside):
        with suppress(OSError, DatabaseError):
            note_told(_ledger_path(settings))


def kind_of(error: Exception, settings: Settings) -> str:
    """The same at each tick, though the error's words name another file or line."""
    if isinstance(error, LedgerSetAside):
        return _CORRUPT
    if isinstance(error, OcarinaError):
        return str(error)
    return _fix(error, settings) or type(error).__name__


def _fix(error: Exception, settings: Settings | None) -> str:
    if isinstance(error, OSError):
        return _FIXES.get(error.errno, "")
    if not isinstance(error, DatabaseError):
        return ""
    code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    # SQLite has other words for a full disk when it is a new file that finds no room.
    if settings and code in ("SQLITE_IOERR", "SQLITE_CANTOPEN"):
        with suppress(OSError):
            if shutil.disk_usage(settings.var).free < _NEXT_TO_NO_SPACE:
                return _FULL
    return _CORRUPT if may_be_damage(error) else _FIXES.get(code, "")


def _ledger_path(settings: Settings) -> str:
    return os.path.join(settings.var, FILE_NAME)
