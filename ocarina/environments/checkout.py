"""Sets up a checkout's `.venv/`. `bin/` runs this on a bare Python, with no packages.

Each set-up makes a new virtualenv inside `.venv/` and ends by pointing `.venv/current` at it.
Until then, and if it fails, ticks go on with the one before.
"""

import os
import shutil
import sys
import tempfile
import time
import tomllib
import venv
from collections.abc import Collection
from pathlib import Path

from ocarina.environments.first_pip import pip_command
from ocarina.environments.in_use import (
    hold_while_used,
    new_held_folder,
    remove_unless_used,
    site_packages,
)
from ocarina.environments.pip_settings import for_installers, uses_pip
from ocarina.environments.programs import InstallerError, run_installer, uv_install
from ocarina.model.errors import OcarinaError
from ocarina.model.files import locked, replace_file
from ocarina.model.settings import Settings
from ocarina.model.settings_file import SettingsError, load_settings

# Under an hour, so that an hourly tick tries each time.
_SECONDS_BETWEEN_RETRIES = 50 * 60


def main(checkout: str, purpose: str, *new_extras: str) -> int:
    """Reads from stdin the stamp that `bin/` will look for. Prints only why it failed."""
    try:
        _set_up(Path(checkout), sys.stdin.buffer.read(), purpose == "test", new_extras)
    except (OcarinaError, OSError, ValueError) as error:
        text = f"Ocarina could not install its own requirements in {checkout}/.venv:\n{error}"
        sys.stdout.buffer.write(text.encode(errors="replace"))
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _set_up(checkout: Path, stamp: bytes, for_tests: bool, new_extras: Collection[str]) -> None:
    parent = checkout / ".venv"
    parent.mkdir(exist_ok=True)
    failure, chosen = parent / "failure", checkout / "var" / "extras.txt"
    _tell(f"Setting up Ocarina in {parent}")
    with locked(str(parent / ".lock")):
        works = (parent / "current/bin/python").exists()
        if works and not new_extras and _content(parent / "current/stamp").startswith(stamp):
            return  # Another start did it while this one waited.
        if works and not (for_tests or new_extras or sys.stderr.isatty()):
            _repeat_recent_failure(failure, stamp)

        extras = sorted({*_content(chosen).decode().split(), *new_extras})
        arguments = ["-r", "requirements.txt", *_packages(checkout, extras, new_extras)]
        if for_tests:
            arguments += ["-r", "requirements-dev.txt", *_packages(checkout, ["all"], ())]
        _remove_old(parent)
        folder = new_held_folder(str(parent), "env")
        try:
            _build(checkout, folder, arguments)
        except InstallerError as error:
            shutil.rmtree(folder, ignore_errors=True)
            if not (for_tests or new_extras):
                replace_file(str(failure), stamp + str(error).encode())
            raise OcarinaError(str(error)) from error

        if new_extras:
            chosen.parent.mkdir(0o700, exist_ok=True)
            replace_file(str(chosen), "\n".join([*extras, ""]).encode())
        Path(folder, "stamp").write_bytes(stamp)
        _make_current(parent, os.path.basename(folder))
        failure.unlink(missing_ok=True)


def _repeat_recent_failure(failure: Path, stamp: bytes) -> None:
    content = _content(failure)
    if content.startswith(stamp):
        age = time.time() - failure.stat().st_mtime
        if 0 <= age < _SECONDS_BETWEEN_RETRIES:
            raise OcarinaError(content.removeprefix(stamp).decode())


def _packages(checkout: Path, extras: Collection[str], must_exist: Collection[str]) -> list[str]:
    project = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))["project"]
    known: dict[str, list[str]] = project["optional-dependencies"]
    for name in must_exist:
        if name not in known:
            raise OcarinaError(f"{name!r} is not an extra. Choose from {', '.join(known)}.")
    return [
        package
        for name, packages in known.items()
        if name != "all" and (name in extras or "all" in extras)
        for package in packages
    ]


def _build(checkout: Path, folder: str, arguments: list[str]) -> None:
    def run(*argv: str) -> None:
        run_installer(argv, str(checkout), variables)

    settings = _settings(checkout)
    variables = for_installers(settings.installer_variables)
    venv.EnvBuilder(symlinks=True).create(folder)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        pip = [*pip_command(f"{folder}/bin/python", scratch, variables), "install"]
        if uses_pip(settings.installer, variables):
            _tell("Installing packages with pip, which takes a minute or so")
            run(*pip, *arguments)
        else:
            _tell("Fetching uv")
            run(*pip, "uv")
            _tell("Installing packages with uv")
            run(*uv_install(f"{folder}/bin/uv", folder), *arguments)
    packages = site_packages(folder)
    # Relative, so that a checkout can be moved without a network.
    Path(packages, "ocarina.pth").write_text(os.path.relpath(checkout, packages) + "\n")
    hold_while_used(folder)


def _settings(checkout: Path) -> Settings:
    """Under cron, `[environment]` is the only place that can name a proxy or an index."""
    try:
        return load_settings(str(checkout))
    except SettingsError as error:
        return error.settings  # The tick reports it.
    except ImportError:
        return Settings(str(checkout))  # Some setting needs a package that is yet to come.


def _make_current(parent: Path, name: str) -> None:
    draft = parent / ".next"
    draft.unlink(missing_ok=True)
    draft.symlink_to(name)
    draft.replace(parent / "current")
    # Editors look for .venv/bin/python.
    for part in ("bin", "lib", "pyvenv.cfg"):
        if not os.path.lexists(parent / part):
            (parent / part).symlink_to(f"current/{part}")


def _remove_old(parent: Path) -> None:
    """Done before a build, not after: a tick may have just chosen the one that it replaces."""
    for folder in parent.glob("env.*"):
        if folder.resolve() != (parent / "current").resolve():
            remove_unless_used(str(folder))


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _tell(progress: str) -> None:
    if sys.stderr.isatty():
        print(f"{progress}...", file=sys.stderr)
