"""A clone that is kept up to date with `git pull`."""

import os
import sys

import pytest

from tests.packaging.journey import call, use_and_upgrade
from tests.server.serving import Server
from tests.support.home import wait_for
from tests.support.wheels import make_wheel, only_wheels_in

NO_PACKAGES = "Nothing runs until Ocarina's own requirements are installed"


@pytest.fixture
def clone(origin, tmp_path):
    origin.release("rich")  # Its wheel lends all the others.
    call("git", "clone", origin.path, tmp_path / "my clone")
    return tmp_path / "my clone"


@pytest.fixture
def home(clone, wheels, installed_home):
    make_wheel(wheels, "reed")
    pip = only_wheels_in(wheels, "pip")
    made = installed_home(sys.executable, clone / "bin/ocarina.py", **pip)
    made.run("--version")
    return made


def test_it_works_and_is_pulled_in_mid_run(home, origin, clone):
    use_and_upgrade(home, origin, lambda: call("git", "pull", cwd=clone))
    assert call("git", "status", "--short", cwd=clone) == ""


def test_a_failed_upgrade_is_alerted_and_chords_go_on(home, origin, clone):
    origin.release("no-such-reed")
    call("git", "pull", cwd=clone)
    home.chord("job")
    home.run()
    assert home.outcomes("job") == ["success"]
    assert "no-such-reed" in home.mail.mails[0].text()

    server = Server(home)
    wait_for(lambda: len(home.mail.mails) == 2)
    assert "no-such-reed" in home.mail.mails[1].text()
    server.stop()


def test_a_serve_that_starts_afresh_gets_the_new_packages(home, origin, clone, wheels):
    home.chord("job", when="False")
    server = Server(home)
    server.run_when(server.trigger("job"), "success")
    make_wheel(wheels, "reed", "2.0")
    origin.release("rich\nreed")
    call("git", "pull", cwd=clone)
    for path in home.path.glob("var/ledger.sqlite*"):
        path.unlink()
    wait_for(lambda: server.log.count("Serving") == 2, 120)
    assert (clone / ".venv/current/stamp").read_text().startswith("rich\nreed")
    server.stop()


def test_with_its_python_gone_and_no_index_it_alerts_once(home, clone, wheels):
    for link in clone.glob(".venv/current/bin/python*"):
        link.unlink()
    away = wheels.rename(wheels.with_name("away"))
    home.chord("job")
    for verb in ((), (), ("--help",), ("status",)):
        status = 0 if "--help" in verb else 2
        assert "Traceback" not in home.run(*verb, status=status).stderr
    [alert] = home.mail.mails
    assert NO_PACKAGES in alert.text()

    os.rename(away, wheels)
    home.run()
    assert home.outcomes("job") == ["success"]
