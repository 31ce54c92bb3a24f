"""Running one command, and turning whatever stops it into a sentence and an exit status."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from ocarina.cli.parser import parse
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
        for problem in (*unknown, *filter(None, [setup_error])):
            _complain(problem, settings)
        if not has_packages:
            raise ImportError(setup_error)
        status: int = args.run(args, settings)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains at exit
        return 0
    except Exception as error:
        from ocarina.engine.emergency import alert_without_ledger, explain

        settings = error.settings if isinstance(error, SettingsError) else settings
        cause = explain(error, settings)
        if settings and setup_error and isinstance(error, ImportError):
            # An installer's words differ each time, and would make each tick's alert a new one.
            cause = _NO_PACKAGES.format(settings.invocation[0])
        _complain(cause, settings)
        if settings and args.is_real_tick and not sys.stderr.isatty():
            alert_without_ledger(settings, cause)
        return 2


def _invocation(settings: Settings, chords: str | None, checkout: str | None) -> tuple[str, ...]:
    program = os.path.join(checkout, "bin", "ocarina.py") if checkout else "ocarina"
    is_default = settings.home == find_home(None, checkout, {"HOME": os.path.expanduser("~")})
    home = () if is_default else ("--home", settings.home)
    return (program, *home, *(("--chords", settings.chords) if chords else ()))


def _complain(text: str, settings: Settings | None) -> None:
    mask = Mask(settings.secrets if settings else set)
    with suppress(OSError):
        print(f"ocarina: {mask.text(text)}", file=sys.stderr, flush=True)


def _open_closed_streams() -> None:
    """Else the next file that we open becomes stdout, and output is written into it."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        name = ("stdin", "stdout", "stderr")[descriptor]
        os.set_inheritable(descriptor, True)
        setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w", closefd=False))
    os.close(descriptor)
