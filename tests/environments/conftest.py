import subprocess

import pytest

from ocarina.environments import Needs, interpreter_for
from ocarina.model.command import Command, Interpreter
from ocarina.model.settings import Settings
from tests.support.wheels import make_wheel, only_wheels_in, without_installer_settings


class Site:
    """A home, and a folder of wheels that is its only index."""

    def __init__(self, folder, installer):
        self.wheels = folder / "wheels"
        self.variables = without_installer_settings() | only_wheels_in(self.wheels, installer)
        self.move_to(folder / "my hôme")
        self.chords.mkdir(parents=True)

    def move_to(self, home):
        self.home, self.chords = home, home / "chords"
        self.settings = Settings(str(home), inherited=self.variables)

    def publish(self, *arguments, **options):
        return make_wheel(self.wheels, *arguments, **options)

    def needs(self, *requirements, owner="job", **options):
        return Needs(owner, str(self.chords), requirements, **options)

    def start(self, command):
        return subprocess.Popen(
            command.argv,
            cwd=command.cwd,
            env=command.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def finish(self, command):
        process = self.start(command)
        output = process.communicate(timeout=180)[0]
        return process.returncode, output

    def is_ready(self, needs):
        return isinstance(interpreter_for(needs, self.settings), Interpreter)

    def build(self, needs):
        command = interpreter_for(needs, self.settings)
        assert isinstance(command, Command)
        status, output = self.finish(command)
        assert status == 0, output
        assert self.is_ready(needs)
        return interpreter_for(needs, self.settings)

    def failure(self, needs):
        status, output = self.finish(interpreter_for(needs, self.settings))
        assert status == 1
        assert "Traceback" not in output
        return output

    def value(self, interpreter, module, name="__version__"):
        code = f"import {module}; print({module}.{name})"
        return subprocess.check_output([interpreter.executable, "-IBc", code], text=True).strip()


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, "uv")


@pytest.fixture(params=["uv", "pip"])
def either(tmp_path, request):
    site = Site(tmp_path, request.param)
    site.installer = request.param
    return site
