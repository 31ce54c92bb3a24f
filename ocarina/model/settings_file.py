"""Finding the home, and making its `Settings` from `config/main.ini` and `OCARINA_*` variables."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ocarina.model import options
from ocarina.model.edited_file import MAX_BYTES
from ocarina.model.errors import OcarinaError, did_you_mean
from ocarina.model.option_text import is_json, option_value, split_json
from ocarina.model.settings import READERS, Settings

Name = tuple[str, str]
"""A section and a key."""

_KEYS: dict[str, Iterable[str]] = {**READERS, "defaults": options.READERS, "environment": ()}
_OF_PYTHON_2 = {
    ("ocarina", "database"): "History is kept in the home's var/ folder.",
    ("notifymyandroid", "apikey"): "Notifications go by Pushover: set [pushover] token and user.",
}

_PASSWORDS = {("email", "password"), ("workers", "secret")}
_WORD_LISTS = {("alerts", "to"), ("server", "webhooks"), ("defaults", "exposeEnv")}
_LINE_LISTS = {("defaults", "schedule"), ("defaults", "after")}
_FREE_TEXTS = {
    ("ocarina", "chords"),
    ("email", "from"),
    ("metrics", "textfile"),
    ("defaults", "python"),
    ("defaults", "after"),
    ("defaults", "input"),
}


class SettingsError(OcarinaError):
    """Some settings are bad. `settings` holds the rest, so that the owner can be alerted."""

    def __init__(self, message: str, settings: Settings) -> None:
        super().__init__(message)
        self.settings = settings


def find_home(option: str | None, checkout: str | None, inherited: Mapping[str, str]) -> str:
    home = option or inherited.get("OCARINA_HOME") or checkout or "~/.ocarina"
    return os.path.abspath(os.path.expanduser(home))


def load_settings(
    home: str, *, chords: str | None = None, inherited: Mapping[str, str] | None = None
) -> Settings:
    loader = _Loader(home, os.environ if inherited is None else inherited)
    loader.add_file(os.path.join(home, "config", "main.ini"))
    loader.add_variables()
    if chords:
        loader.add(("ocarina", "chords"), os.path.abspath(os.path.expanduser(chords)), "--chords")
    settings = loader.settings()
    if problems := loader.problems:
        more = [f"And {len(problems) - 10} more."] if len(problems) > 10 else []
        raise SettingsError("\n".join(problems[:10] + more), settings)
    return settings


class _Loader:
    """Gathers each setting's text from every source, then reads the text that won."""

    def __init__(self, home: str, inherited: Mapping[str, str]) -> None:
        self.home = home
        self.inherited = inherited
        self.texts: dict[Name, str] = {}
        self.places: dict[Name, str] = {}
        self.problems: list[str] = []
        self.unknown: list[str] = []
        self.ignored: list[str] = []

    def add(self, name: Name, text: str, place: str) -> None:
        self.texts[name], self.places[name] = text, place

    def add_file(self, path: str) -> None:
        if _is_absent(path):
            return
        from ocarina.model.ini_file import read_ini

        try:
            entries, unreadable = read_ini(path)
        except OcarinaError as error:
            self.problems.append(str(error))
            return
        self.problems += (
            f"{path}, line {line}: expected [section], key = value, or a comment after #."
            for line in unreadable
        )
        first_lines: dict[Name, int] = {}
        for line, section, key, written in entries:
            place = f"{path}, line {line}"
            if not (name := self._recognise(section.lower(), key, place)):
                continue
            try:
                if text := _tidy(name, written):
                    first_line = first_lines.setdefault(name, line)
                    if self.texts.get(name, text) != text:
                        raise ValueError(f"line {first_line} gives it another value. Remove one.")
                    self.add(name, text, place)
            except ValueError as error:
                self._refuse(name, place, error)

    def add_variables(self) -> None:
        for variable in self.inherited:
            if not variable.startswith("OCARINA_") or not self.inherited[variable].strip():
                continue
            rest = variable.removeprefix("OCARINA_")
            section, _, key = rest.partition("_")
            if name := _find("ocarina", rest) or _find(section.lower(), key):
                self.add(name, self.inherited[variable], f"The variable {variable}")

    def settings(self) -> Settings:
        sections: dict[str, dict[str, Any]] = {}
        environment: dict[str, str] = {}
        defaults: dict[str, Any] = {}
        room = MAX_BYTES
        for name, text in self.texts.items():
            section, key = name
            try:
                if section == "environment":
                    environment[key] = _expand(text, environment, self.inherited, room)
                    room -= len(environment[key])
                elif section == "defaults":
                    defaults |= options.parse_options({key: option_value(key, text, self.home)})
                else:
                    value = READERS[section][key](text)
                    sections.setdefault(section, {})[key] = value
            except ValueError as error:
                self._refuse(name, self.places[name], error)
        general = sections.get("ocarina", {})
        beneath = {key: general[key] for key in ("timezone", "calendar") if key in general}
        return Settings(
            self.home,
            sections,
            inherited=self.inherited,
            environment=environment,
            defaults=beneath | defaults,
            unknown=tuple(self.unknown),
            ignored=tuple(self.ignored),
        )

    def _recognise(self, section: str, key: str, place: str) -> Name | None:
        if name := _find(section, key):
            return name
        if instead := _OF_PYTHON_2.get((section, _fold(key))):
            self.ignored.append(f"{place}: [{section}] {key} is no longer used. {instead}")
        else:
            self.unknown.append(f"{place}: {_why_unknown(section, key)}")
        return None

    def _refuse(self, name: Name, place: str, error: ValueError) -> None:
        section, key = name
        cause = str(error).removeprefix(f"option {key!r}: ")
        self.problems.append(f"{place}: [{section}] {key}: {cause}")


def _is_absent(path: str) -> bool:
    """A broken link or a folder that may not be entered hides settings, so it is not absence."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _fold(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def _find(section: str, key: str) -> Name | None:
    if section == "environment":
        return (section, key) if key and " " not in key else None
    folded = _fold(key)
    return next(((section, k) for k in _KEYS.get(section, ()) if _fold(k) == folded), None)


def _why_unknown(section: str, key: str) -> str:
    from ocarina.model.ini_file import NO_SECTION

    if section == "environment":
        return f"{key!r} is no variable's name. Did you mean {key.split()[-1]!r}?"
    owners = " or ".join(f"[{other}]" for other in (*READERS, "defaults") if _find(other, key))
    if section == NO_SECTION:
        return f"{key!r} stands before any section. Put it under {owners or 'one'}."
    if section not in _KEYS:
        return f"{key!r} is in the unknown section [{section}].{did_you_mean(section, _KEYS)}"
    elsewhere = f" There is a {key!r} under {owners}." if owners else ""
    return f"[{section}] has no setting {key!r}.{did_you_mean(key, _KEYS[section])}{elsewhere}"


def _tidy(name: Name, written: str) -> str:
    """A value from the file, without the quotes and comment that are surely no part of it."""
    from ocarina.model import ini_file

    if name[0] == "defaults" and is_json(name[1], written):
        _, rest = split_json(written)
        if not ini_file.is_comment(rest):
            raise ValueError("more text follows the JSON value. Start a comment with #.")
        return written.removesuffix(rest)
    if name in _WORD_LISTS:
        listed = ini_file.words(written)
        # Only `to` gives commas a meaning of their own, between the addresses of one mail.
        return listed if name[1] == "to" else listed.replace(", ", " ").replace(",\n", "\n")
    lines = [line for line in written.split("\n") if line]
    if len(lines) > 1 and name not in _LINE_LISTS:
        raise ValueError(
            "the indented line below would be part of this value. "
            "Write that line as key = value, or start it with #."
        )
    if name[0] == "environment":
        tidy = ini_file.variable
    elif name in _PASSWORDS:
        tidy = ini_file.password
    else:
        tidy = ini_file.free_text if name in _FREE_TEXTS else ini_file.plain
    return "\n".join(filter(None, map(tidy, lines)))


def _expand(text: str, earlier: Mapping[str, str], inherited: Mapping[str, str], room: int) -> str:
    if "$" not in text:
        return text
    import re

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return earlier.get(name, inherited.get(name, match[0]))

    # Not string.Template, which turns the $$ in a password into $.
    variable = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
    if len(text) + sum(len(value(use)) - len(use[0]) for use in variable.finditer(text)) > room:
        raise ValueError(f"the section expands to more than {MAX_BYTES >> 10} KiB. Shorten it.")
    return variable.sub(value, text)
