"""A task's Node packages, which are installed in its own `node_modules`."""

import glob
import os
import shutil
import subprocess

from ocarina.kinds import Call
from ocarina.kinds.programs import find_program
from ocarina.kinds.task.preparing import fingerprint, is_stamped, setup_command, was_prepared
from ocarina.model.command import Command
from ocarina.model.files import replace_file

_INPUTS = ("package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc")
# It lies among the packages, so that removing them has them installed again.
_STAMP = "node_modules/.ocarina-installed"


def install_command(folder: str, call: Call) -> Command | None:
    """None if the packages are ready."""
    if was_prepared(call):
        return None
    variables = call.settings.installer_variables
    npm = find_program(("npm",), folder, variables)
    # Packages with native code fit only the Node that built them.
    node = os.path.realpath(find_program(("node",), folder, variables))
    archives = sorted(glob.glob("*.tgz", root_dir=folder) + glob.glob("*/*.tgz", root_dir=folder))
    wanted = fingerprint(folder, (*_INPUTS, *archives, node))
    if is_stamped(os.path.join(folder, _STAMP), wanted):
        return None
    return setup_command("installing Node packages", call, folder, variables, "node", npm, wanted)


def install(npm: str, wanted: str) -> None:
    """In the task's folder."""
    if is_stamped(_STAMP, wanted):
        return
    if os.path.exists(_STAMP):
        # npm would keep a package whose version is the same, whatever else has changed.
        os.unlink(_STAMP)
        shutil.rmtree("node_modules", ignore_errors=True)
    # --no-save follows a lock file, but writes neither that nor package.json.
    options = ("--no-save", "--no-audit", "--no-fund", "--no-update-notifier")
    subprocess.run([npm, "install", *options], check=True)
    os.makedirs("node_modules", exist_ok=True)
    replace_file(_STAMP, wanted.encode())
