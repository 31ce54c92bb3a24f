"""Tasks with a Dockerfile. Variables reach them by name, never through an image or arguments."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ocarina.kinds import Call
from ocarina.kinds.programs import find_program
from ocarina.kinds.task.preparing import fingerprint, is_stamped, setup_command, was_prepared
from ocarina.model.chord import Chord
from ocarina.model.command import Command
from ocarina.model.files import replace_file

ENGINES = ("docker", "podman")

_OWN_VARIABLES = ".env"
_LEFT_OUT = (_OWN_VARIABLES, ".git", "node_modules")
_INSPECT_TIMEOUT = 3


def command(chord: Chord, call: Call, encoded_input: str | None) -> Command:
    folder = os.path.dirname(chord.path)
    for_engine = call.settings.installer_variables
    engine = find_program(ENGINES, folder, for_engine)
    label = _label(chord, call)
    # No registry is called localhost, so a missing image is never sought among strangers'.
    image = f"localhost/{label}"
    if not was_prepared(call):
        stamp = os.path.join(call.settings.var_folder("images"), label)
        wanted = fingerprint(folder, [*_context(folder), engine])
        if not (is_stamped(stamp, wanted) and _has_image(engine, image, for_engine)):
            arguments = ("image", engine, image, call.folder, stamp, wanted)
            return setup_command("building its image", call, folder, for_engine, *arguments)

    passed = _own_variables(folder)
    available = call.settings.chord_variables()
    passed |= {n: available[n] for n in chord.options.expose_env or () if n in available}
    if encoded_input is not None:
        passed["INPUT"] = encoded_input
    name = f"{label}-{os.urandom(8).hex()}"
    options = [word for variable in passed for word in ("--env", variable)]
    return Command(
        argv=(engine, "run", "--rm", "--pull=never", "--name", name, *options, image),
        cwd=folder,
        variables=for_engine | passed,
        ends_at_eof_line=True,
        on_stop=(engine, "rm", "--force", name),
    )


def build(engine: str, image: str, run_folder: str, stamp: str, wanted: str) -> None:
    """In the task's folder. The engine sees a copy, so that `COPY . .` takes no secret along."""
    with suppress(FileNotFoundError):
        os.unlink(stamp)
    context = os.path.join(run_folder, "context")
    os.mkdir(context)
    for name in _context("."):
        copy = os.path.join(context, name)
        if os.path.isdir(name) and not os.path.islink(name):
            os.mkdir(copy)
            os.chmod(copy, os.stat(name).st_mode | 0o700)
        elif os.path.isfile(name) or os.path.islink(name):
            shutil.copy2(name, copy, follow_symlinks=name in ("Dockerfile", ".dockerignore"))
    # Tasks written for now-again copy or open this file.
    replace_file(os.path.join(context, _OWN_VARIABLES), b"", mode=0o644)
    subprocess.run([engine, "build", "--tag", image, context], check=True)
    shutil.rmtree(context)
    replace_file(stamp, wanted.encode())


def _label(chord: Chord, call: Call) -> str:
    """A name that an engine takes, and that no other task or home has."""
    words = re.findall("[a-z0-9]+", chord.name.lower()[-40:])
    place = os.fsencode(f"{call.settings.home}\0{chord.path}")
    return "-".join(["ocarina", *words, hashlib.sha256(place).hexdigest()[:12]])


def _context(folder: str) -> Iterator[str]:
    """What an image may be built from, with each folder before its content."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _LEFT_OUT)
        for name in (*folders, *sorted(files)):
            path = os.path.relpath(os.path.join(parent, name), folder)
            # task.json may hold a webhook's secret, and a new schedule needs no new image.
            if name not in _LEFT_OUT and path != "task.json":
                yield path


def _has_image(engine: str, image: str, variables: Mapping[str, str]) -> bool:
    """Pruning removes images behind our back. A slow engine is given the benefit of the doubt."""
    try:
        return not subprocess.run(
            [engine, "image", "inspect", image],
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_INSPECT_TIMEOUT,
        ).returncode
    except subprocess.TimeoutExpired:
        return True


def _own_variables(folder: str) -> dict[str, str]:
    """Those of the task's `.env`. As with dotenv, they do not replace the image's PATH or HOME."""
    path = os.path.join(folder, _OWN_VARIABLES)
    if not os.path.isfile(path):
        return {}
    from ocarina.model.dotenv_file import read_dotenv

    return {n: v for n, v in read_dotenv(path).items() if n not in ("PATH", "HOME")}
