"""Reading `task.json`, and finding out what the folder runs."""

import os
from typing import Any

from ocarina.kinds import Source
from ocarina.kinds.json_options import JsonObject
from ocarina.kinds.task import Task
from ocarina.model.chord import Chord
from ocarina.model.edited_file import read_edited_file
from ocarina.model.errors import ChordError, OcarinaError
from ocarina.model.options import OptionError, parse_options

_NPM_START = ("npm", "start", "--silent", "--no-update-notifier")
_NEED_INSTALLING = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")


def read_task(source: Source) -> Chord:
    folder = os.path.dirname(source.path)
    if os.path.normpath(folder) == source.settings.chords:
        raise source.error(None, "a task needs a folder of its own. Move it and its files to one.")
    written = _json_file(source)
    with written.locating_faults():
        options = written.options("command")
        argv = _argv(options.pop("command", None))
        declared = parse_options(options)

    package = _package(source._replace(path=os.path.join(folder, "package.json")))
    scripts = found if isinstance(found := package.get("scripts"), dict) else {}
    has_packages = any(map(package.get, _NEED_INSTALLING)) or any(
        map(scripts.get, _INSTALL_SCRIPTS)
    )
    if argv or scripts.get("start"):
        task = Task(argv or _NPM_START, has_packages)
    elif os.path.isfile(os.path.join(folder, "Dockerfile")):
        task = Task(None)
    else:
        raise source.error(
            None,
            'there is nothing to run. Add "command", or put a package.json with a `start` '
            "script or a Dockerfile beside it.",
        )
    return Chord(source.name, "task", source.path, declared, task)


def _json_file(source: Source) -> JsonObject:
    try:
        written = JsonObject(source, read_edited_file(source.path))
    except OcarinaError as error:
        raise ChordError(str(error)) from None
    if written.rest.strip():
        raise source.error(written.last_line, "more text follows the closing brace. Remove it.")
    return written


def _package(source: Source) -> dict[str, Any]:
    """Read as leniently as npm does, which lets keys such as "//" repeat."""
    import json

    if not os.path.isfile(source.path):
        return {}
    try:
        package = json.loads(source.content())
    except (ValueError, RecursionError) as error:
        raise source.error(None, f"this is not JSON: {error}. Mend it.") from None
    return package if isinstance(package, dict) else {}


def _argv(command: Any) -> tuple[str, ...] | None:
    if command is None:
        return None
    words = [command] if isinstance(command, str) else command
    if (
        not isinstance(words, list)
        or not all(isinstance(word, str) and "\0" not in word for word in words)
        or not (words and words[0].strip())
    ):
        raise OptionError(
            "command",
            '`command` must be text for the shell, such as "sh run.sh", or a list of texts, '
            'such as ["node", "index.js"].',
        )
    return ("/bin/sh", "-c", command) if isinstance(command, str) else tuple(words)
