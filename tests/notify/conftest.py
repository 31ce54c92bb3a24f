import itertools
import json
import os

import pytest

from ocarina import notify
from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.runtime.core import _folder
from tests.support.aws import VARIABLES
from tests.support.http import http_server


class Run:
    """A run folder for `core.report` to write in, and the runner's half of sending."""

    def __init__(self, folder, settings, rehearsal):
        self.folder, self.settings = folder, settings
        request = {"channels": notify.channel_facts(settings), "rehearsal": rehearsal}
        (folder / _folder.REQUEST).write_text(json.dumps(request))

    def messages(self):
        file = self.folder / _folder.MESSAGES
        lines = file.read_text().splitlines() if file.exists() else []
        return [Message(*json.loads(line)) for line in lines if line]

    def deliver(self):
        messages = self.messages()
        size = notify.batch_size(messages[0].channel)
        batches = (messages[start : start + size] for start in range(0, len(messages), size))
        return [outcome for batch in batches for outcome in notify.deliver(batch, self.settings)]

    def failure(self):
        (error,) = self.deliver()
        return error.verdict, str(error)


@pytest.fixture(autouse=True)
def no_outside_services(monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in VARIABLES.items():
        if "KEY" not in name:
            monkeypatch.setenv(name, value)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a run under the settings that are given as `section={...}`."""
    numbers = itertools.count()

    def start(variables=None, rehearsal=False, **sections):
        folder = tmp_path / f"run{next(numbers)}"
        folder.mkdir()
        monkeypatch.setenv(_folder.VARIABLE, str(folder))
        settings = Settings(str(tmp_path), sections, inherited={}, environment=variables)
        return Run(folder, settings, rehearsal)

    return start


@pytest.fixture
def web():
    with http_server() as server:
        yield server
