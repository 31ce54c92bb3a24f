"""The wheel and the sdist. `python -m benchmarks packaging` tries more ways, with a real index."""

import sys
import tarfile
import zipfile

from uv import find_uv_bin

from tests.packaging.journey import call, use_and_upgrade
from tests.support.wheels import only_wheels_in, without_installer_settings

PRIVATE = ("config/main.ini", "chords/mine.py", "var/token", "ocarina/__pycache__/old.pyc")


def build(kind, source):
    code = f"from setuptools import build_meta; print(build_meta.build_{kind}('dist'))"
    return source / "dist" / call(sys.executable, "-c", code, cwd=source).splitlines()[-1]


def test_they_hold_the_whole_package_and_nothing_of_the_home(origin, tmp_path):
    package = set(call("git", "ls-files", "ocarina", cwd=origin.path).splitlines())
    for name in PRIVATE:
        (origin.path / name).parent.mkdir(exist_ok=True)
        (origin.path / name).touch()
    with tarfile.open(build("sdist", origin.path)) as sdist:
        files = {m.name.partition("/")[2]: sdist.extractfile(m).read() for m in sdist if m.isfile()}
    ours = {"MIT-LICENSE.txt", "README.md", "pyproject.toml", "requirements.txt"}
    names = {name for name in files if ".egg-info/" not in name}
    assert names == {*package, *ours, "PKG-INFO", "setup.cfg"}

    for name, content in files.items():
        (tmp_path / "sdist" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "sdist" / name).write_bytes(content)
    with zipfile.ZipFile(build("wheel", tmp_path / "sdist")) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == package


def test_an_installed_wheel_works_and_is_replaced_in_mid_run(origin, wheels, installed_home):
    tools = wheels.parent / "tools"
    variables = without_installer_settings() | only_wheels_in(wheels)
    variables |= {"UV_TOOL_DIR": tools, "UV_TOOL_BIN_DIR": tools.with_name("bin")}

    def install():
        options = ("--force", "--python", sys.executable)
        call(find_uv_bin(), "tool", "install", *options, build("wheel", origin.path), env=variables)

    install()
    use_and_upgrade(installed_home(tools.with_name("bin") / "ocarina"), origin, install)
