"""uv and pip behind one interface."""

import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from uv import find_uv_bin

from ocarina.environments.pip_settings import is_pip_configured
from ocarina.environments.programs import uv_install


class Installer(NamedTuple):
    name: str
    create: Callable[[str, str], list[str]]
    """Given a Python and an empty folder, the command that makes a virtualenv."""
    install: Callable[[str], list[str]]
    """Given a virtualenv, a command that takes `-r` and `-c`."""
    afresh: tuple[str, ...]
    """Options that make it ask the index and the repositories, not its cache."""


UV = Installer(
    "uv",
    lambda python, folder: [
        *(find_uv_bin(), "venv", "--no-project", "--allow-existing", "--python", python, folder)
    ],
    lambda folder: uv_install(find_uv_bin(), folder),
    ("--refresh",),
)
PIP = Installer(
    "pip",
    lambda python, folder: [
        *(sys.executable, "-E", "-P", "-m", "virtualenv", "--no-periodic-update"),
        *("--no-setuptools", "--python", python, folder),
    ],
    lambda folder: [f"{folder}/bin/python", "-I", "-m", "pip", "install"],
    (),
)


def choose_installer(setting: str) -> Installer:
    # uv would ignore a private index in pip's configuration, and look its names up in public.
    if setting == "pip" or (setting == "auto" and is_pip_configured(os.environ)):
        return PIP
    return UV
