import shlex
import shutil
import subprocess

import pytest

from tests.support.home import CHECKOUT, wait_for


def units(home):
    return sorted((home.path / ".config/systemd/user").glob("*.service"))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit_whatever_the_home_is_called(home):
    home.run("install", "--systemd", "--home", home.path / 'a "home" of 100% $HOME\\')
    verdict = subprocess.run(
        ["systemd-analyze", "--user", "verify", *units(home)],
        env=home.variables | {"XDG_RUNTIME_DIR": str(home.path / "tmp")},
        capture_output=True,
        text=True,
    )
    assert verdict.returncode == 0 and "ocarina" not in verdict.stderr, verdict.stderr
    assert r'a \"home\" of 100%% $$HOME\\" serve' in units(home)[0].read_text()


def test_the_units_command_serves_the_home(home):
    home.chord("job")
    unit = home.run("install", "--systemd", "--print").stdout
    assert units(home) == []
    command = shlex.split(unit.partition("ExecStart=")[2].splitlines()[0])
    variables = {"PYTHONPATH": str(CHECKOUT)}
    home.processes.append(subprocess.Popen([*command, "--port", "0"], env=variables, cwd="/"))
    wait_for(lambda: "success" in home.outcomes("job"))


def test_each_home_has_one_unit_and_uninstall_removes_only_that(home):
    for arguments in ([], [], ["--home", home.path / "other"]):
        home.run("install", "--systemd", *arguments)
    others, own = units(home)
    assert own.name == "ocarina.service"
    enabled = own.parent / "default.target.wants" / own.name
    enabled.parent.mkdir()
    enabled.symlink_to(own)
    home.run("uninstall", "--systemd")
    assert units(home) == [others] and not enabled.is_symlink()
    assert "no user unit" in home.run("uninstall", "--systemd").stdout
