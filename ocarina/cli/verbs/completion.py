"""Print what makes a shell or an editor complete for you.

A shell completes verbs, options and the names of your chords. An editor that
uses Pyright, such as VS Code, completes `now.` and `core.report`.

examples:
  eval "$(ocarina completion bash)"                 in ~/.bashrc
  eval "$(ocarina completion zsh)"                  in ~/.zshrc, after compinit
  ocarina completion fish | source                  in config.fish
  ocarina completion pyright > pyrightconfig.json   in the folder you edit
"""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from ocarina.cli.common import print_json
from ocarina.cli.parser import build_parser, verb_names
from ocarina.discovery import discover
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.runtime import FOLDER as RUNTIME

# Each asks the program that is being completed, for the home that the line names.
# A chord's name is only ever printed, since a file name can hold anything.
_LIST_CHORDS = {
    "bash": r"""
_ocarina_chords() {
  local at name place=()
  for ((at = 1; at < COMP_CWORD - 1; at++)); do
    case ${COMP_WORDS[at]} in --home | --chords)
      name=${COMP_WORDS[at + 1]}
      [[ $name == = ]] && name=${COMP_WORDS[at + 2]}
      place+=("${COMP_WORDS[at]}" "$name") ;;
    esac
  done
  "${COMP_WORDS[0]/#\~/$HOME}" "${place[@]}" completion --names 2>/dev/null |
    while IFS= read -r name; do
      printf -v name %q "$name"
      [[ $name == "$1"* ]] && printf '%s\n' "$name"
    done
}""",
    "zsh": r"""
_ocarina_chords() {
  local -a typed names home chords
  typed=(${(Q)${(z)LBUFFER}})
  set -- "${typed[@]}"
  zparseopts -E -- -home:=home -chords:=chords 2>/dev/null
  names=(${(f)"$(ocarina ${home#=} ${chords#=} completion --names 2>/dev/null)"})
  compadd -a names
}""",
    "fish": r"""
function _ocarina_chords
  argparse --ignore-unknown home= chords= -- (commandline -opc) 2>/dev/null
  ocarina --home=$_flag_home --chords=$_flag_chords completion --names 2>/dev/null
end""",
}
_CHORD = {"bash": "_ocarina_chords", "zsh": "_ocarina_chords", "fish": "(_ocarina_chords)"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", choices=[*_LIST_CHORDS, "pyright"], help="what for")
    parser.add_argument("--names", action="store_true", help="list the chords' names instead")


def run(args: argparse.Namespace, settings: Settings) -> int:
    if args.names and args.json:
        print_json(discover(settings))
    elif args.names:
        for name in discover(settings):
            print(name)
    elif args.target == "pyright":
        print(json.dumps({"extraPaths": [RUNTIME, settings.chords]}, indent=2))
    elif args.target:
        print(_script(args.target))
    else:
        raise OcarinaError("Name your shell, as in `ocarina completion bash`: bash, zsh or fish.")
    return 0


def _script(shell: str) -> str:
    import shtab

    by_metavar = {"CHORD": _CHORD, "OLD": _CHORD, "DIR": shtab.DIRECTORY, "FILE": shtab.FILE}
    parser = build_parser(verb_names())
    for action in _actions(parser):
        if action.metavar in by_metavar:
            action.complete = by_metavar[action.metavar]
    return str(shtab.complete(parser, shell, preamble=_LIST_CHORDS[shell]))


def _actions(parser: argparse.ArgumentParser) -> Iterator[Any]:
    for action in parser._actions:
        yield action
        if isinstance(action, argparse._SubParsersAction):
            for its_parser in action.choices.values():
                yield from _actions(its_parser)
