"""pip's own configuration, which uv ignores. Needs only the standard library."""

import configparser
import os
import sys
from collections.abc import Mapping

# What is installed, from where, or how that place is reached.
_DECISIVE = frozenset(
    {
        "build-constraint",
        "client-cert",
        "config-settings",
        "constraint",
        "extra-index-url",
        "find-links",
        "ignore-requires-python",
        "index-url",
        "no-binary",
        "no-index",
        "only-binary",
        "pre",
        "prefer-binary",
        "proxy",
        "pypi-url",
        "require-hashes",
        "trusted-host",
        "uploaded-prior-to",
    }
)
_OFF = ("", "0", "false", "no", "off")
PUBLIC_INDEX = "https://pypi.org/simple"


def pip_settings(variables: Mapping[str, str]) -> dict[str, str]:
    """The options that `pip install` would take from its files and from `PIP_*`."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_configuration_files(variables), encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        # It may name a private index. Leave it to pip, which says what is wrong with the file.
        return {"no-index": "true"}
    written = [
        item for name in ("global", "install") if name in parser for item in parser.items(name)
    ]
    written += [(name[4:], value) for name, value in variables.items() if name.startswith("PIP_")]
    options = {
        name.lower().replace("_", "-").lstrip("-"): value for name, value in written if value
    }
    return {name: value for name, value in options.items() if value.lower() not in _OFF}


def uses_pip(installer: str, variables: Mapping[str, str]) -> bool:
    """`auto` means pip where uv would ignore a private index, and look its names up in public."""
    if installer != "auto":
        return installer == "pip"
    options = pip_settings(variables)
    if options.get("index-url", "").rstrip("/") == PUBLIC_INDEX:
        del options["index-url"]
    return not _DECISIVE.isdisjoint(options)


def for_installers(variables: Mapping[str, str]) -> dict[str, str]:
    """`variables`, with what pip and uv need to work unattended and to stay in a virtualenv."""
    # By itself uv trusts only its bundled authorities, and cron sets no SSL_CERT_FILE.
    defaults = {"UV_SYSTEM_CERTS": "1", "UV_PYTHON_DOWNLOADS": "never", "GIT_TERMINAL_PROMPT": "0"}
    if certificates := pip_settings(variables).get("cert"):
        defaults["SSL_CERT_FILE"] = os.path.expanduser(certificates)
    elsewhere = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PYTHONPATH", "PYTHONHOME")
    return {
        **defaults,
        **{name: value for name, value in variables.items() if name not in elsewhere},
        "PIP_USER": "0",
        "PIP_NO_INPUT": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_PROGRESS_BAR": "off",
        "NO_COLOR": "1",
    }


def _configuration_files(variables: Mapping[str, str]) -> list[str]:
    """In pip's order: a later file wins."""
    chosen = variables.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    home = variables.get("HOME") or os.path.expanduser("~")
    shared = [*(variables.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)]
    personal = [variables.get("XDG_CONFIG_HOME") or f"{home}/.config"]
    if sys.platform == "darwin":
        shared += ["/Library/Application Support", "/opt/homebrew/share"]
        personal += [f"{home}/Library/Application Support"]
    files = [*(f"{folder}/pip/pip.conf" for folder in shared), "/etc/pip.conf"]
    if chosen and os.path.exists(chosen):
        return [*files, chosen]
    return [*files, f"{home}/.pip/pip.conf", *(f"{folder}/pip/pip.conf" for folder in personal)]
