"""Finds the checkout's own environment, and has it set up if it is missing or out of date.

Every tick comes through here, on whichever Python 3 cron has. So this imports nothing that the
interpreter has not loaded already, and keeps to syntax that Python 3.5 knows.
"""

import os
import sys

CHECKOUT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_OLDEST = (3, 11)
_RUN_SET_UP = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from ocarina.environments.checkout import main; sys.exit(main(*sys.argv[1:]))"
)


def python_and_error(purpose, *extras):
    """The environment's Python, or None, and why it is out of date, or an empty string.

    `purpose` is "run" or "test". Any `extras` are added for good.
    """
    python, stamp = _current_python(), _stamp(purpose)
    # What was set up for tests serves for running too.
    if python and not extras and _read(python, os.pardir, os.pardir, "stamp").startswith(stamp):
        return python, ""
    error = _set_up(python, stamp, purpose, extras)
    return _current_python(), error


def stop(message):
    sys.stderr.write("ocarina: " + message + "\n")
    sys.exit(2)


def _current_python():
    try:
        name = os.readlink(os.path.join(CHECKOUT, ".venv", "current"))
    except OSError:
        return None
    python = os.path.join(CHECKOUT, ".venv", name, "bin", "python")
    return python if os.path.exists(python) else None


def _stamp(purpose):
    """All the text that says what to install."""
    extras = _read(CHECKOUT, "pyproject.toml").partition(b"[project.optional-dependencies]")[2]
    parts = [_read(CHECKOUT, "requirements.txt"), extras.partition(b"\n[")[0]]
    if purpose == "test":
        parts.append(_read(CHECKOUT, "requirements-dev.txt"))
    return b"".join(part + b"\0" for part in parts)


def _read(*parts):
    try:
        with open(os.path.normpath(os.path.join(*parts)), "rb") as file:
            return file.read()
    except OSError:
        return b""


def _set_up(current, stamp, purpose, extras):
    import subprocess

    python = os.path.realpath(current) if current else new_enough_python()
    argv = [python, "-I", "-c", _RUN_SET_UP, CHECKOUT, purpose, *extras]
    try:
        done = subprocess.run(argv, input=stamp, stdout=subprocess.PIPE)
    except KeyboardInterrupt:
        sys.exit(130)
    if done.returncode == 0:
        return ""
    return done.stdout.decode(errors="replace").strip() or "Setting up was cut short."


def new_enough_python():
    if sys.version_info[:2] >= _OLDEST:
        return os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    import glob
    import subprocess

    pyenv = os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv")
    folders = [*os.get_exec_path(), "/usr/local/bin", "/opt/homebrew/bin"]
    folders += [os.path.expanduser("~/.local/bin")]
    folders += glob.glob(glob.escape(pyenv) + "/versions/3*/bin")
    code = "import sys; print(sys.executable)"
    for minor in range(_OLDEST[1], 30):
        for folder in folders:
            path = os.path.join(folder, "python3." + str(minor))
            if os.access(path, os.X_OK):
                done = subprocess.run(
                    [path, "-Ic", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                )
                if done.returncode == 0:
                    return os.path.realpath(os.fsdecode(done.stdout.rstrip(b"\n")))
    return stop(
        "Python 3.11 or later is needed, and only " + sys.version.split()[0] + " was found. "
        "Install one, and run this once with it: /path/to/python3 " + sys.argv[0]
    )
