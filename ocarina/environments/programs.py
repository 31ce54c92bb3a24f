"""Running an installer. Needs only the standard library."""

import subprocess
from collections.abc import Mapping, Sequence

from ocarina.environments.lookup import without_credentials
from ocarina.model.command import SETUP_TIMEOUT


class InstallerError(Exception):
    def __init__(self, output: str) -> None:
        self.output = without_credentials(output)
        lines = [line for line in self.output.splitlines() if line.strip()]
        super().__init__("\n".join(lines[-15:]))


def run_installer(argv: Sequence[str], cwd: str, variables: Mapping[str, str]) -> None:
    try:
        done = subprocess.run(
            argv,
            cwd=cwd,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=SETUP_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InstallerError(str(error)) from error
    if done.returncode:
        raise InstallerError(done.stdout or f"{argv[0]} ended with status {done.returncode}")


def uv_install(uv: str, virtualenv: str) -> list[str]:
    """The start of a command. Bytecode is written now so that no run pays for it."""
    return [uv, "pip", "install", "--compile-bytecode", "--python", f"{virtualenv}/bin/python"]
