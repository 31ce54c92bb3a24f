"""Each way to install and upgrade, each Python, and the lowest versions that we declare.

It needs the package index, and takes about half an hour. A Python is looked for on PATH and in
pyenv. `--quick` leaves out the runs of the test suite.
"""

import os
import shlex
import shutil
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import cycle, product
from pathlib import Path

from uv import find_uv_bin

from benchmarks.harness import Bench, Row, process_variables
from tests.packaging.journey import InstalledHome, Origin, call, use_and_upgrade
from tests.support.http import free_port
from tests.support.pythons import find_python
from tests.support.smtp import smtp_server

_PYTHONS = ("3.11", "3.12", "3.13", "3.14")
_NOBODY = 65534
_TESTS_OF_PYTHON = (
    "tests/tick/test_python_chords.py tests/tick/test_discovery.py tests/tick/test_flags.py "
    "tests/dag tests/settings tests/notify/test_mail.py tests/verbs/test_completion.py "
    "tests/verbs/test_check_chords.py tests/testing tests/environments/test_building.py "
    "tests/packaging/test_upgrading_in_mid_run.py"
)
_TESTS_OF_LIBRARIES = (
    "tests/server/test_api.py tests/server/test_safety.py tests/notify/test_aws.py "
    "tests/notify/test_http_channels.py tests/timing/test_calendars.py "
    "tests/timing/test_zones_and_times.py tests/verbs/test_completion.py "
    "tests/verbs/test_metrics.py tests/verbs/test_status.py tests/settings/test_dotenv_file.py "
    "tests/kinds/test_yaml_files.py tests/workers/test_playing.py "
    "tests/environments/test_building.py tests/environments/test_pythons.py"
)
UV = find_uv_bin()

Trial = Callable[[Path], str]


def rows(bench: Bench) -> Iterator[Row]:
    bench.folder.chmod(0o755)
    for number, (name, trial) in enumerate(trials(bench.quick).items()):
        folder = bench.folder / str(number)
        folder.mkdir()
        try:
            yield Row(name, trial(folder), target="works", met=True)
        except Exception:
            traceback.print_exc()
            yield Row(name, "failed", target="works", met=False)
        shutil.rmtree(folder)


def trials(quick: bool) -> dict[str, Trial]:
    found: dict[str, Trial] = {"A fresh clone, as an ordinary user": _fresh_clone}
    ways = product(("pip", "pipx", "uv tool"), ("wheel", "git URL"))
    for (tool, source), version in zip(ways, cycle(_PYTHONS)):
        found[f"{tool}, {source}, Python {version}"] = partial(_journey, tool, source, version)
    if not quick:
        found["Lowest versions"] = partial(_suite, "3.11", "lowest-direct", _TESTS_OF_LIBRARIES)
        for version in _PYTHONS[1:]:
            found[f"Tests on {version}"] = partial(_suite, version, "highest", _TESTS_OF_PYTHON)
    return found


def _python(version: str) -> str:
    if not (python := find_python(version)):
        raise LookupError(f"Python {version} is not installed.")
    return python


def _journey(tool: str, source: str, version: str, folder: Path) -> str:
    origin, python = Origin(folder / "origin"), _python(version)
    programs, tools = folder / "venv/bin", folder / "tools/bin"
    variables = process_variables() | {"PATH": f"{tools}:/usr/bin:/bin"}
    variables |= {"PIPX_HOME": f"{folder}/pipx", "PIPX_BIN_DIR": f"{programs}"}
    variables |= {"UV_TOOL_DIR": f"{folder}/uv", "UV_TOOL_BIN_DIR": f"{programs}"}
    run = partial(call, env=variables, cwd=folder)
    if tool == "pip":
        run(python, "-m", "venv", programs.parent)
        install = [programs / "pip", "install", "--upgrade"]
    else:
        call(UV, "venv", "--python", python, tools.parent)
        call(UV, "pip", "install", "--python", tools / "python", tool.split()[0])
        install = [*tool.split(), "install", "--force", "--python", python]

    def install_newest() -> None:
        if source == "wheel":
            call(UV, "build", "--wheel", "--clear", "-o", folder / "dist", origin.path)
        run(*install, *(folder.glob("dist/*.whl") if source == "wheel" else [url]))

    url = f"git+{origin.path.as_uri()}"
    install_newest()
    upgrade = install_newest
    if tool != "pip" and source == "git URL":  # They remember the URL.
        verb = "reinstall" if tool == "pipx" else "upgrade"
        upgrade = partial(run, *tool.split(), verb, "ocarina-cron")
    with smtp_server() as mail:
        home = InstalledHome(folder / "home", [programs / "ocarina"], mail)
        with closing(home):
            use_and_upgrade(home, origin, upgrade, _python("3.9"))
            home.configure(alerts={"to": f"json://127.0.0.1:{free_port()}"})
            findings = "\n".join(found["message"] for found in home.json("check", status=1))
            run(*shlex.split(findings.partition("Add it with: ")[2].splitlines()[0]))
            home.run("check")
    return "a chord on 3.9, a report, the dashboard, an upgrade in mid-run, an extra"


def _suite(version: str, resolution: str, tests: str, folder: Path) -> str:
    source, python = Origin(folder / "origin").path, folder / "venv/bin/python"
    run = partial(call, env=process_variables(), cwd=source)
    run(UV, "venv", "--python", _python(version), folder / "venv")
    options = ("--all-extras", "--resolution", resolution, "--python", python)
    run(UV, "pip", "compile", "pyproject.toml", *options, "-o", "pins.txt")
    run(UV, "pip", "install", "--python", python, "-r", "pins.txt", "-r", "requirements-dev.txt")
    run(UV, "pip", "install", "--python", python, "--no-deps", "-e", ".")
    return _verdict(run(python, "-m", "pytest", "-q", "--tb=short", *tests.split()))


def _fresh_clone(folder: Path) -> str:
    """The README's two commands, with the system's Python."""
    origin = Origin(folder / "origin")
    user = {}
    if os.getuid() == 0:
        call("chown", "-R", f"{_NOBODY}:{_NOBODY}", folder)
        user = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
    run = partial(call, env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}, **user)
    run("git", "clone", origin.path, "clone", cwd=folder)
    run = partial(run, cwd=folder / "clone")
    said = run("bin/ocarina.py", "--debug", "--tweak", "2014-03-17 11:00:00")
    assert "Hello from the example chord" in said, said
    return _verdict(run("bin/test", "-q", "--tb=short", "tests/packaging", "tests/install"))


def _verdict(pytest_output: str) -> str:
    return pytest_output.splitlines()[-1].partition(" in ")[0]
