"""Requirements in pip's syntax, turned into lines that mean the same to pip and to uv."""

import codecs
import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ocarina.environments.records import Signature, signature
from ocarina.model.errors import ChordError

_OPTION = re.compile(r"(--(?:requirement|constraint|editable|find-links)|-[rcef])[\s=]*(.+)")
_PATH = re.compile(
    r"(?:(?P<name>[\w.-]+)\s*(?P<early>\[[^]]*\])?\s*@\s*)?"
    r"(?P<path>.+?)(?P<extras>\[[\w\s,.-]*\])?(?P<rest>\s*;.*|\s+--hash.*)?"
)
_ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".zip")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


class Requirements:
    """Files are read in and paths made absolute, noting each file whose change needs a build."""

    def __init__(self, written: Iterable[str], folder: str) -> None:
        self.lines: list[str] = []
        self.watched: dict[str, Signature] = {}
        self.uses_folder = False
        self._folder = folder
        self._add("\n".join(written), folder)

    def _add(self, text: str, beside: str) -> None:
        """As in pip, a file that a file names is looked for `beside` it."""
        for written in re.sub(r"\\\r?\n", "", text).splitlines():
            line = re.sub(r"(^|\s)#.*", "", written).strip()
            option = _OPTION.fullmatch(line)
            if option and not _is_remote(option[2]):
                self._add_option(option[1].lstrip("-")[0], option[2].strip("'\""), beside)
            elif _is_local(line):
                self._add_local(line)
            elif line:
                self.lines.append(line)

    def _add_option(self, letter: str, value: str, beside: str) -> None:
        if letter == "e":
            self._add_local(value)
            return
        path = self._existing(value, beside)
        if letter == "f":
            self.lines.append(f"--find-links {Path(path).as_uri()}")
        elif path not in self.watched:
            self.watched[path] = signature(path)
            if letter == "r":
                self._add(_read(path), os.path.dirname(path))
            else:
                self.lines.append(f"-c {Path(path).as_uri()}")

    def _add_local(self, line: str) -> None:
        parts = _PATH.fullmatch(line)
        assert parts
        path = self._existing(parts["path"].strip("'\""), self._folder)
        target = Path(path).as_uri() + (parts["early"] or parts["extras"] or "").replace(" ", "")
        rest = f" {parts['rest'].strip()}" if parts["rest"] else ""
        if os.path.isdir(path):
            files = [os.path.join(path, name) for name in _PROJECT_FILES]
            self.lines.append(f"-e {target}{rest}")
        else:
            files = [path]
            self.lines.append(target + rest)
        self.watched.update((file, signature(file)) for file in files)

    def _existing(self, written: str, folder: str) -> str:
        plain = unquote(urlsplit(written).path) if written.startswith("file:") else written
        plain = os.path.expanduser(os.path.expandvars(plain))
        self.uses_folder |= not os.path.isabs(plain)
        path = os.path.normpath(os.path.join(folder, plain))
        if not os.path.exists(path):
            raise ChordError(
                f"The requirements name {written!r}, but {path} does not exist. "
                "Paths start at the chord's folder."
            )
        return path


def parse(line: str) -> Requirement | None:
    """The requirement on a line, if it starts with a package's name."""
    try:
        requirement = Requirement(line.partition(" --hash")[0].strip())
    except InvalidRequirement:
        return None
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def _is_remote(text: str) -> bool:
    return bool(re.search(r"(?<![\w+])(?!file:)[\w+]+://", text)) or text.startswith("${")


def _is_local(line: str) -> bool:
    parts = _PATH.fullmatch(line)
    if not parts or line.startswith("-") or _is_remote(line):
        return False
    path = parts["path"]
    return os.sep in path or path.startswith((".", "file:")) or path.endswith(_ARCHIVES)


def _read(path: str) -> str:
    try:
        content = Path(path).read_bytes()
        # PowerShell saves `pip freeze > file` as UTF-16, and pip reads that.
        return content.decode("utf-16" if content.startswith(codecs.BOM_UTF16) else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ChordError(f"{path} cannot be read as a requirements file: {error}") from None
