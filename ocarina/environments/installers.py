"""uv and pip behind one interface."""

import os
import sys
from collections.abc import Sequence

from uv import find_uv_bin

from ocarina.environments.pip_settings import for_installers, uses_pip
from ocarina.environments.programs import InstallerError, run_installer, uv_install


def _run(argv: Sequence[str], cwd: str) -> None:
    run_installer(argv, cwd, for_installers(os.environ))


class Uv:
    name = "uv"

    def create(self, python: str, virtualenv: str) -> None:
        options = ("--no-project", "--allow-existing", "--python", python)
        _run([find_uv_bin(), "venv", *options, virtualenv], virtualenv)

    def install(self, virtualenv: str, arguments: Sequence[str], cwd: str, afresh: bool) -> None:
        refresh = ["--refresh"] if afresh else []
        _run([*uv_install(find_uv_bin(), virtualenv), *refresh, *arguments], cwd)


class Pip:
    name = "pip"

    def create(self, python: str, virtualenv: str) -> None:
        options = ("--no-periodic-update", "--no-setuptools", "--python", python)
        try:
            _run([sys.executable, "-EP", "-m", "virtualenv", *options, virtualenv], virtualenv)
        except InstallerError:
            # virtualenv drops old Pythons, such as 3.9. Their own venv is slower but works.
            _run([python, "-I", "-m", "venv", virtualenv], virtualenv)

    def install(self, virtualenv: str, arguments: Sequence[str], cwd: str, afresh: bool) -> None:
        """pip always asks the index and the repositories afresh."""
        _run([f"{virtualenv}/bin/python", "-I", "-m", "pip", "install", *arguments], cwd)


Installer = Uv | Pip


def choose_installer(setting: str) -> Installer:
    return Pip() if uses_pip(setting, os.environ) else Uv()
