"""A home's settings as a tick that cron starts would find them."""

import os
import time
from collections.abc import Mapping

from ocarina.cli import crontab
from ocarina.engine.checks import Cron
from ocarina.model.settings import Settings
from ocarina.model.settings_file import load_settings


def read_cron(home: str) -> Cron:
    if line := crontab.installed_line(home):
        fields = line.text.split()[: 1 if line.text.startswith("@") else 5]
        return Cron(" ".join(fields), line.argv, line.every_minute)
    return Cron(other_homes=tuple(other.home for other in crontab.installed_lines()))


def reread(settings: Settings, inherited: Mapping[str, str]) -> Settings:
    """The same home and chords folder, under other variables."""
    again = load_settings(settings.home, chords=settings.chords, inherited=inherited)
    again.invocation = settings.invocation
    return again


def become_a_cron_job(settings: Settings) -> Settings:
    """Trades this process's variables for cron's, so that its zone and its sending follow too."""
    variables = crontab.cron_variables(settings.home)
    os.environ.clear()
    os.environ.update(variables)
    time.tzset()
    return reread(settings, variables)
