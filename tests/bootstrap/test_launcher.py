"""bin/ on a copied checkout, with a tiny requirements.txt and a CLI that tells what it got."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.wheels import (
    make_project,
    make_wheel,
    only_wheels_in,
    without_installer_settings,
)

SOURCE = Path(__file__).parents[2]
CLI = """
import json, os, sys
from importlib.metadata import distributions

def main(argv=None, checkout=None, setup_error=None, has_packages=True):
    if not has_packages:
        print(setup_error, file=sys.stderr)
        return 2
    from ocarina.environments.extras import missing_extra
    print(json.dumps({
        "argv": sys.argv[1:], "checkout": checkout, "error": setup_error, "prefix": sys.prefix,
        "variables": dict(os.environ), "hint": missing_extra("aws"),
        "packages": {package.name: package.version for package in distributions()},
    }))
    return 0
"""


class Checkout:
    def __init__(self, folder):
        self.path, self.wheels = folder / "my chéckout", folder / "wheels"
        for part in ("bin", "ocarina"):
            shutil.copytree(SOURCE / part, self.path / part, ignore=shutil.ignore_patterns("cli"))
        shutil.copy(SOURCE / "pyproject.toml", self.path)
        (self.path / "ocarina/cli.py").write_text(CLI)
        make_wheel(self.wheels, "reed", "1.0")
        self.require("reed==1.0")
        self.variables = without_installer_settings() | only_wheels_in(self.wheels, "pip")

    def require(self, text):
        (self.path / "requirements.txt").write_text(text + "\n")

    def start(self, *arguments, python=sys.executable, program="bin/ocarina.py", **options):
        return subprocess.Popen(
            [python, self.path / program, *arguments],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            cwd="/",
            env=self.variables,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output, errors = process.communicate(timeout=300)
        return process.returncode, output, errors

    def tick(self, *arguments, **options):
        status, output, errors = self.run(*arguments, **options)
        assert (status, errors or "") == (0, "")
        return json.loads(output)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture(scope="module")
def ready(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("ready"))
    checkout.tick()
    shutil.rmtree(checkout.wheels)
    return checkout


@pytest.fixture
def moved(ready, checkout):
    """A checkout that was set up in another place."""
    shutil.copytree(ready.path / ".venv", checkout.path / ".venv", symlinks=True)
    return checkout


def test_it_starts_through_a_symlink_and_passes_on_only_arguments(ready, tmp_path):
    (tmp_path / "link").symlink_to(ready.path / "bin/ocarina.py")
    seen = ready.tick("--tweak", "2014-03-17 11:00:00", "", program=tmp_path / "link")
    assert seen["argv"] == ["--tweak", "2014-03-17 11:00:00", ""]
    assert (seen["checkout"], seen["error"]) == (str(ready.path), None)
    assert seen["packages"] == {"reed": "1.0"}
    assert set(seen["variables"]) - set(ready.variables) <= {"LC_CTYPE", "__CF_USER_TEXT_ENCODING"}


def test_any_python_3_on_the_machine_starts_the_same_environment(ready):
    pythons = [*Path.home().glob(".pyenv/versions/3*/bin/python3"), shutil.which("python3")]
    prefix = ready.tick()["prefix"]
    assert {ready.tick(python=python)["prefix"] for python in pythons} == {prefix}


def test_a_moved_checkout_needs_no_installer(moved):
    shutil.rmtree(moved.wheels)
    seen = moved.tick()
    assert seen["error"] is None
    assert seen["hint"].endswith(f"'{moved.path}/bin/ocarina.py' --add-extra aws")


def test_two_first_starts_share_one_set_up(checkout):
    starts = [checkout.start() for _ in range(2)]
    assert len({json.loads(start.communicate()[0])["prefix"] for start in starts}) == 1


def test_a_killed_set_up_is_done_again(checkout, tmp_path):
    started = tmp_path / "started"
    project = make_project(tmp_path / "slow", "slow")
    (project / "backend.py").write_text(f"import time; open({str(started)!r}, 'w'); time.sleep(99)")
    checkout.require(str(project))
    first = checkout.start()
    while not started.exists():
        assert first.poll() is None, first.communicate()
        time.sleep(0.02)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    make_project(project, "slow")
    assert checkout.tick()["packages"] == {"slow": "1.0"}
    assert len(list(checkout.path.glob(".venv/env.*"))) == 1


def test_a_first_set_up_that_fails_says_why(checkout):
    checkout.require("no-such-reed")
    status, _, errors = checkout.run()
    assert status == 2
    assert "no-such-reed" in errors
    assert "Traceback" not in errors


def test_a_failed_upgrade_still_ticks_and_is_retried_later(moved):
    moved.require("reed==2.0")
    failed = moved.tick()
    assert failed["packages"] == {"reed": "1.0"}
    assert "reed==2.0" in failed["error"]

    make_wheel(moved.wheels, "reed", "2.0")
    assert moved.tick()["error"] == failed["error"]
    os.utime(moved.path / ".venv/failure", (0, time.time() - 3600))
    seen = moved.tick()
    assert (seen["packages"], seen["error"]) == ({"reed": "2.0"}, None)


def test_an_extra_survives_the_loss_of_the_python_under_it(moved):
    make_wheel(moved.wheels, "boto3", "9.0")
    assert moved.run("--add-extra", "aws") == (0, "", "")
    for link in moved.path.glob(".venv/current/bin/python*"):
        link.unlink()
        link.symlink_to("/no/such/python")
    assert moved.tick()["packages"] == {"boto3": "9.0", "reed": "1.0"}


def test_an_unknown_extra_is_refused_with_the_choices(ready):
    status, _, errors = ready.run("--add-extra", "asw")
    assert status == 2
    assert "'asw' is not an extra. Choose from apprise, aws" in errors


def test_a_terminal_sees_progress_and_the_settings_steer_the_installer(checkout):
    script = f'#!/bin/sh\nexec "{find_uv_bin()}" "$@"\n'
    make_wheel(checkout.wheels, "uv", files={"uv-1.0.data/scripts/uv": script})
    index = [f"{name} = {value}" for name, value in only_wheels_in(checkout.wheels, "uv").items()]
    (checkout.path / "config").mkdir()
    lines = ["[ocarina]", "installer = uv", "timezone = Europe/Oslo", "[environment]", *index]
    (checkout.path / "config/main.ini").write_text("\n".join(lines))
    screen, terminal = pty.openpty()
    prefix = checkout.tick(stderr=terminal)["prefix"]
    assert b"Installing packages with uv" in os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert next(Path(prefix).glob("lib/*/*/reed-*/INSTALLER")).read_text() == "uv"


def test_bin_test_adds_the_tools_and_extras_and_calls_pytest(moved):
    for name in ("apprise", "boto3", "celery", "cryptography"):
        make_wheel(moved.wheels, name, "99.0")
    make_wheel(moved.wheels, "pytest", source="import os, sys; print(os.getcwd(), *sys.argv[1:])")
    (moved.path / "requirements-dev.txt").write_text("pytest\n")
    assert moved.run("-k", "x", program="bin/test") == (
        0,
        f"{moved.path} -nauto --dist=loadgroup -k x\n",
        "",
    )
    assert {"pytest", "celery", "reed"} <= set(moved.tick()["packages"])
