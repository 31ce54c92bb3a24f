"""The code that only macOS takes, as far as it can be run elsewhere."""

import sys
from argparse import Namespace

import pytest

from ocarina.cli.verbs import install
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from tests.support.crontab import give_crontab
from tests.support.wheels import make_wheel, only_wheels_in

UNFORKED = "import ocarina.player.parents as p; p._PLAYS_IN_A_FORK = False"


def test_a_chord_plays_in_an_interpreter_of_its_own(home):
    home.configure(environment=only_wheels_in(make_wheel(home.path / "wheels", "reed").parent))
    body = "import reed; print('é'); return [core.run.now.hour, sys.orig_argv[5].split('.')[-1]]"
    home.chord("signal", body, top="requirements = ['reed']", when="bool(now.hour)")
    home.chord("slow", "time.sleep(60)", timeout=0.3)
    assert home.tick("2026-03-17T11:00", prelude=UNFORKED, status=1).stdout == "é\n"
    played, stopped = *home.history("signal"), *home.history("slow")
    assert (played["result"], stopped["error"]["kind"]) == ([11, "main_unforked()"], "timeout")


@pytest.fixture
def install_on_macos(home, monkeypatch, capsys):
    give_crontab(home, ticks=None, writable=True)
    for name in ("PATH", "HOME"):
        monkeypatch.setenv(name, home.variables[name])
    monkeypatch.setattr(sys, "platform", "darwin")

    def run(folder, systemd=False):
        args = Namespace(checkout="/o", chords=None, print=False, json=False, every_minute=False)
        args.systemd = systemd
        install.run(args, Settings(str(home.path / folder)))
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(("folder", "warns"), [("Documents/o", True), ("Documents2", False)])
def test_a_home_that_cron_may_not_enter_is_warned_of(install_on_macos, folder, warns):
    assert ("Full Disk Access" in install_on_macos(folder)) == warns


def test_there_is_no_systemd(install_on_macos):
    with pytest.raises(OcarinaError, match="macOS has no systemd"):
        install_on_macos("o", systemd=True)
