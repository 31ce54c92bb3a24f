"""Reading the arguments. Global options work before or after the verb."""

import argparse
import importlib
import os
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from ocarina import __version__
from ocarina.cli import tick, verbs
from ocarina.model.errors import did_you_mean

_DESCRIPTION = "Runs the scripts in a folder when they should run. With no verb, it ticks once."
_EXAMPLES = """examples:
  ocarina new backup --schedule "every day at 3am"
  ocarina check                                will it work tonight?
  ocarina next                                 what will run, and when
  ocarina --debug --tweak "2027-03-25 09:00"   rehearse that hour
  ocarina install                              have cron tick every hour

For a verb's own options: ocarina VERB --help"""

# Left to itself, argparse imports shutil just to learn the terminal's width.
_Formatter = partial(argparse.RawDescriptionHelpFormatter, width=79)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ocarina: {message}\nSee `{self.prog} --help`.\n")


def verb_names() -> list[str]:
    files = os.listdir(verbs.__path__[0])
    return sorted(name[:-3] for name in files if name.endswith(".py") and name[0].isalpha())


def build_parser(names: Sequence[str]) -> argparse.ArgumentParser:
    """A parser that knows these verbs."""
    parser = _Parser(prog="ocarina", description=_DESCRIPTION, epilog=_EXAMPLES)
    _add_global_options(parser)
    parser.add_argument("--version", action="version", version=f"ocarina {__version__}")
    parser.set_defaults(run=tick.run, verb=None)
    if names:
        choices = parser.add_subparsers(title="verbs", dest="verb", metavar="VERB")
        for name in names:
            verb = importlib.import_module(f"{verbs.__name__}.{name}")
            summary = (verb.__doc__ or "").partition("\n")[0]
            its_parser = choices.add_parser(name, help=summary, description=verb.__doc__)
            verb.add_arguments(its_parser)
            _add_global_options(its_parser, name)
            its_parser.set_defaults(run=verb.run)
    return parser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    scout = _Parser(prog="ocarina", add_help=False)
    _add_global_options(scout)
    _, rest = scout.parse_known_args(argv)
    names = verb_names() if rest else []
    if rest and not rest[0].startswith("-"):
        if rest[0] not in names:
            hint = did_you_mean(rest[0], names, if_close=True)
            every = f" With no verb it ticks. The verbs are {', '.join(names)}."
            scout.error(f"there is no verb {rest[0]!r}.{hint or every}")
        names = rest[:1]
    parser = build_parser(names)
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        _refuse(parser, args.verb, unknown[0])
    _check_combination(parser, args)
    args.is_real_tick = not (args.verb or args.tweak or args.dry_run)
    return args


def _refuse(parser: argparse.ArgumentParser, verb: str | None, word: str) -> NoReturn:
    """In the words of the verb's own parser, so that its help is the one pointed to."""
    for action in parser._actions:
        if verb and isinstance(action, argparse._SubParsersAction):
            parser = action.choices[verb]
    if not word.startswith("-"):
        parser.error(f"{word!r} is one argument too many. Put quotes around a value with spaces.")
    option = word.partition("=")[0]
    known = [name for name in parser._option_string_actions if name.startswith("--")]
    if option in known:
        parser.error(f"{option} must come after the verb.")
    parser.error(f"there is no option {option!r}.{did_you_mean(option, known, if_close=True)}")


def _check_combination(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    if args.tweak is not None and not args.tweak.strip():
        parser.error("--tweak needs a time, such as --tweak '2027-03-25 09:00'.")
    if args.live and not args.tweak:
        parser.error("--live backfills the hour up to a time, so it needs --tweak TIME.")
    if args.verb and (args.dry_run or args.live):
        parser.error(f"--dry-run and --live belong to a tick, and do not go with `{args.verb}`.")
    if args.tweak and args.verb not in (None, "run"):
        parser.error(f"--tweak goes with a tick or with `run`, not with `{args.verb}`.")


def _add_global_options(parser: argparse.ArgumentParser, verb: str | None = None) -> None:
    """A verb's help leaves out those that it refuses, but reads them in order to say why."""

    def shown(text: str, *verbs: str) -> str:
        return text if verb in (None, *verbs) else argparse.SUPPRESS

    extra: dict[str, Any] = {"default": argparse.SUPPRESS} if verb else {}
    add = partial(parser.add_argument_group("global options").add_argument, **extra)
    flag = partial(add, action="store_true")
    add("--home", metavar="DIR", help="the folder with chords/, config/ and var/")
    add("--chords", metavar="DIR", help="another folder of chords")
    flag("--debug", help="log every decision")
    flag("--json", help="print a JSON array")
    rehearse = f"rehearse {'it for' if verb else 'the hour up to'} TIME; nothing is sent or saved"
    add("--tweak", metavar="TIME", help=shown(rehearse, "run"))
    flag("--live", help=shown("with --tweak: really run what was due then"))
    flag("--dry-run", help=shown("print what is due, and run nothing"))
