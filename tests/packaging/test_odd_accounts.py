"""Accounts and interpreters that a developer's machine does not have."""

import os
import sys

from tests.support.crontab import give_crontab
from tests.support.home import CHECKOUT


def test_a_user_with_only_a_number_can_check_and_run_as_cron(home):
    give_crontab(home)
    home.chord("job")
    nameless = "import pwd; pwd.getpwuid = {}.__getitem__"
    home.run("check", prelude=nameless)
    home.run("run", "job", "--cron-env", prelude=nameless)
    assert home.outcomes("job") == ["success"]


def test_a_python_that_is_started_by_a_roundabout_path_is_still_our_own(home, monkeypatch):
    home.chord("job", top='# /// script\n# requires-python = ">=3.9"\n# ///')
    monkeypatch.setattr(sys, "executable", os.path.relpath(sys.executable, home.path))
    prelude = f"import sys; sys.path.insert(0, {str(CHECKOUT)!r})"
    home.tick(cwd=home.path, prelude=prelude)
    assert home.outcomes("job") == ["success"]
