"""Running one command, and turning whatever stops it into a sentence and an exit status."""

import os
import sys
from collections.abc import Sequence

from ocarina.cli.parser import parse
from ocarina.model.errors import OcarinaError
from ocarina.model.masking import Mask
from ocarina.model.settings import Settings
from ocarina.model.settings_file import SettingsError, find_home, load_settings

_INTERRUPTED = 130
_NO_PACKAGES = (
    "Nothing runs until Ocarina's own requirements are installed, which has failed. "
    "To try again and see why, run this in a terminal: {} status"
)


def run_command(
    argv: Sequence[str] | None, checkout: str | None, setup_error: str | None, has_packages: bool
) -> int:
    _open_closed_streams()
    args = parse(sys.argv[1:] if argv is None else argv)
    args.checkout, args.setup_error = checkout, setup_error
    settings: Settings | None = None
    try:
        home = find_home(args.home, checkout, os.environ)
        settings = load_settings(home, chords=args.chords)
        settings.invocation = _invocation(settings, args.chords, checkout)
        unknown = settings.unknown if args.verb != "check" else ()  # It lists them itself.
        for number, problem in enumerate((*unknown, *filter(None, [setup_error]))):
            _complain(problem, settings, f"set-up {number}" if args.is_real_tick else None)
        if not has_packages:
            raise ImportError(setup_error)
        status: int = args.run(args, settings)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard(1)
        return 0
    except Exception as error:
        settings = error.settings if isinstance(error, SettingsError) else settings
        if settings and setup_error and isinstance(error, ImportError):
            error = OcarinaError(_NO_PACKAGES.format(settings.invocation[0]))
        _give_up(error, settings, ticks=args.is_real_tick or args.verb == "serve")
        return 2


def _give_up(error: Exception, settings: Settings | None, *, ticks: bool) -> None:
    from ocarina.engine.emergency import explain, kind_of, rescue_ledger, tell_owner

    if not (settings and ticks):
        _complain(explain(error, settings), settings)
        return
    error = rescue_ledger(error, settings)
    cause = explain(error, settings)
    _complain(cause, settings, kind_of(error, settings))
    if not sys.stderr.isatty():
        tell_owner(error, cause, settings)


def _invocation(settings: Settings, chords: str | None, checkout: str | None) -> tuple[str, ...]:
    program = os.path.join(checkout, "bin", "ocarina.py") if checkout else "ocarina"
    is_default = settings.home == find_home(None, checkout, {"HOME": os.path.expanduser("~")})
    home = () if is_default else ("--home", settings.home)
    return (program, *home, *(("--chords", settings.chords) if chords else ()))


def _complain(text: str, settings: Settings | None, kind: str | None = None) -> None:
    """With a `kind`, cron is given it to mail only once a day."""
    if settings and kind:
        from ocarina.engine.alarm import cron_has_mailed

        if cron_has_mailed(settings, kind):
            return
    mask = Mask(settings.secrets if settings else set)
    try:
        print(f"ocarina: {mask.text(text)}", file=sys.stderr, flush=True)
    except OSError:
        _discard(2)


def _discard(descriptor: int) -> None:
    """Or Python complains at exit of what it could not write, and changes the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _open_closed_streams() -> None:
    """Else the next file that we open becomes stdout, and output is written into it."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    # A file that was opened as Python started may have taken a stream's number already.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.dup(descriptor), mode))
    os.close(descriptor)
