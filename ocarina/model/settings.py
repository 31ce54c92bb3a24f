"""A home and its settings. `settings_file.load_settings` makes them."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from ocarina.model import values
from ocarina.model.errors import OcarinaError

_port = values.whole_number(1, 65535)

READERS: dict[str, dict[str, Callable[[str], Any]]] = {
    "ocarina": {
        "chords": str,
        "timezone": values.zone_name,
        "calendar": values.calendar_code,
        "installer": values.one_of("auto", "uv", "pip"),
        "parallel": values.whole_number(1, 200),
        "keep_days": values.whole_number(1),
    },
    "alerts": {"to": str, "heartbeat": values.http_url},
    "pushover": {"token": str, "user": str, "url": values.http_url},
    "email": {
        "server": str,
        "port": _port,
        "username": str,
        "password": str,
        "from": str,
        "security": values.one_of("starttls", "tls", "none"),
    },
    "graphite": {"server": str, "port": _port, "protocol": values.one_of("pickle", "plaintext")},
    "aws": {"region": str, "queue": str, "stream": str, "endpoint": values.http_url},
    "metrics": {"textfile": str, "prefix": str},
    "server": {"token": str, "webhooks": str.split, "public_metrics": values.boolean},
    "workers": {
        "broker": str,
        "secret": str,
        "wait": values.duration,
        "lost_after": values.positive_duration,
    },
}

CREDENTIALS = (
    ("pushover", "token"),
    ("pushover", "user"),
    ("email", "password"),
    ("server", "token"),
    ("workers", "secret"),
)
CREDENTIAL_VARIABLES = ("AWS_ACCESS_KEY", "AWS_SECRET_KEY")

_AWS_SECRETS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")

BASIC_VARIABLES = frozenset(
    ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TERM")
)
_BASIC_PREFIXES = ("LC_", "SSL_CERT_")
_OF_THE_CALLERS_PYTHON = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "PIP_TARGET")


def is_basic_variable(name: str) -> bool:
    """Whether a chord gets this variable whatever its `exposeEnv` says."""
    return name in BASIC_VARIABLES or name.startswith(_BASIC_PREFIXES)


class Settings:
    def __init__(
        self,
        home: str,
        sections: Mapping[str, Mapping[str, Any]] | None = None,
        *,
        inherited: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
        defaults: Mapping[str, Any] | None = None,
        unknown: tuple[str, ...] = (),
        ignored: tuple[str, ...] = (),
    ) -> None:
        self.home = home
        self.sections = sections or {}
        self.inherited = os.environ if inherited is None else inherited
        """The variables that Ocarina was started with."""
        self.environment = environment or {}
        """The `[environment]` section, expanded."""
        self.defaults = defaults or {}
        """The `[defaults]` section, from `parse_options`."""
        self.unknown = unknown
        """A sentence for each key that is no setting."""
        self.ignored = ignored
        """A sentence for each key that only the Python 2 Ocarina used."""

        self.invocation: tuple[str, ...] = ("ocarina", "--home", home)
        """How the owner starts Ocarina for this home, for the commands that alerts suggest."""

        self.var = os.path.join(home, "var")
        self.chords = self.path(self.get("ocarina", "chords", "chords"))
        self.installer: str = self.get("ocarina", "installer", "auto")
        self.parallel: int = self.get("ocarina", "parallel", 1)
        self.keep_days: int = self.get("ocarina", "keep_days", 90)
        self.lost_after: float = self.get("workers", "lost_after", 60)

    def get(self, section: str, key: str, default: Any = None) -> Any:
        return self.sections.get(section, {}).get(key, default)

    def path(self, written: str) -> str:
        return os.path.normpath(os.path.join(self.home, os.path.expanduser(written)))

    def var_folder(self, *parts: str) -> str:
        """A folder under `var/`, made if it is not there."""
        os.makedirs(self.var, 0o700, exist_ok=True)
        folder = os.path.join(self.var, *parts)
        os.makedirs(folder, exist_ok=True)
        return folder

    @cached_property
    def own_variables(self) -> dict[str, str]:
        """What Ocarina's own code looks variables up in. It may hold credentials."""
        return {**self.inherited, **self.environment}

    @cached_property
    def installer_variables(self) -> dict[str, str]:
        """The environment of a program that prepares a chord."""
        passed_on = {
            name: value
            for name, value in self.inherited.items()
            if not name.startswith("OCARINA_")
            and name not in CREDENTIAL_VARIABLES
            and name not in _OF_THE_CALLERS_PYTHON
        }
        return {**passed_on, **self.environment}

    @cached_property
    def dotenv(self) -> dict[str, str]:
        """The variables in `chords/.env`."""
        path = os.path.join(self.chords, ".env")
        if not os.path.exists(path):
            return {}
        from ocarina.model.dotenv_file import read_dotenv

        return read_dotenv(path)

    def chord_variables(self, expose: tuple[str, ...] | None = None) -> dict[str, str]:
        """The environment of a chord whose `exposeEnv` is `expose`."""
        variables = {**self.installer_variables, **self.dotenv}
        if expose is None:
            return variables
        return {
            name: value
            for name, value in variables.items()
            if name in expose or is_basic_variable(name)
        }

    def secrets(self) -> set[str]:
        """The values that are masked wherever Ocarina stores or shows text."""
        found = {self.get(section, key) for section, key in CREDENTIALS}
        found.update(map(self.own_variables.get, (*CREDENTIAL_VARIABLES, *_AWS_SECRETS)))
        with suppress(OcarinaError):  # No chord is given anything from a file that cannot be read.
            found.update(value for value in self.dotenv.values() if len(value) >= 8)
        return {secret for secret in found if secret}
