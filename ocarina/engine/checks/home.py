"""The home's settings and permissions."""

import os
import stat
from collections.abc import Iterator
from datetime import datetime

from ocarina.discovery import idle_executables
from ocarina.engine.checks.findings import Finding, from_text
from ocarina.engine.checks.survey import Survey
from ocarina.model.errors import OcarinaError
from ocarina.model.ini_file import read_ini
from ocarina.model.settings import CREDENTIALS


def settings_keys(survey: Survey) -> Iterator[Finding]:
    for text in survey.settings.unknown:
        yield from_text("error", "setting", text, None, survey.settings_file)
    for text in survey.settings.ignored:
        yield from_text("note", "setting", text, None, survey.settings_file)
    try:
        _ = survey.settings.dotenv
    except OcarinaError as error:
        yield from_text("error", "setting", str(error), None, _dotenv(survey))
        survey.settings.dotenv = survey.shell.dotenv = {}  # So that it is said once.


def metrics_prefix(survey: Survey) -> Iterator[Finding]:
    from ocarina.engine.metrics import read_prefix

    try:
        read_prefix(survey.settings)
    except OcarinaError as error:
        yield Finding("error", "setting", str(error), file=survey.settings_file)


def default_calendar(survey: Survey) -> Iterator[Finding]:
    if not isinstance(code := survey.settings.defaults.get("calendar"), str):
        return
    problem = survey.session.almanac.bank_year(code, datetime.fromtimestamp(survey.now).year)
    if isinstance(problem, str):
        file = survey.settings_file
        entries = read_ini(file)[0] if os.path.exists(file) else []
        lines = (line for line, _, key, text in entries if key.lower() == "calendar" and text)
        yield Finding("error", "calendar", problem, None, file, next(lines, None))


def permissions(survey: Survey) -> Iterator[Finding]:
    settings = survey.settings
    of_chords = {chord.path for chord in survey.chords}  # Discovery has looked at these.
    folders = {os.path.dirname(path) for path in (*of_chords, *survey.libraries.values())}
    trusted = {settings.home, settings.chords, settings.path("config"), survey.settings_file}
    trusted |= {settings.var, _dotenv(survey), *survey.libraries.values()}
    trusted |= {folder for folder in folders if folder.startswith(settings.chords)}
    for path in sorted(trusted):
        if _mode(path) & stat.S_IWOTH:
            message = "Any user of this machine can change it, and so run code as you. "
            yield Finding("error", "permissions", f"{message}Run chmod o-w on it.", file=path)

    has_secrets = any(settings.get(section, key) for section, key in CREDENTIALS) or (
        "://" in f"{settings.get('alerts', 'to')}{settings.get('workers', 'broker')}"
    )
    for path, is_secret, what, mode in (
        (survey.settings_file, has_secrets, "credentials", 600),
        (_dotenv(survey), bool(settings.dotenv), "secrets", 600),
        (settings.var, True, "output and state", 700),
    ):
        if is_secret and _mode(path) & stat.S_IROTH:
            message = f"It holds {what}, and any user can read it. Run chmod {mode} on it."
            yield Finding("warning", "permissions", message, file=path)


def idle_programs(survey: Survey) -> Iterator[Finding]:
    for path in idle_executables(survey.settings, survey.session.chords):
        how = "a shouldRun" if path.endswith(".py") else 'a #! line and # chord: {"schedule": ...}'
        message = f"Nothing runs this program. To make it a chord, give it {how}."
        yield Finding("note", "idle", message, file=path)


def _dotenv(survey: Survey) -> str:
    return os.path.join(survey.settings.chords, ".env")


def _mode(path: str) -> int:
    return os.stat(path).st_mode if os.path.exists(path) else 0
