"""A pip to set up a checkout with, also where Python came without one, as Debian's does."""

import hashlib
import importlib.util
import os
import re
import ssl
import sys
import sysconfig
import urllib.request
from collections.abc import Mapping
from html import unescape
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from ocarina.environments.lookup import without_credentials
from ocarina.environments.pip_settings import PUBLIC_INDEX, pip_settings
from ocarina.environments.programs import InstallerError

_WHEEL = re.compile(r"pip-(\d+(?:\.\d+)*)-py3-none-any\.whl")


def pip_command(python: str, scratch: str, variables: Mapping[str, str]) -> list[str]:
    """pip runs straight from its wheel, so it need not be installed."""
    options = pip_settings(variables)
    folders = [
        os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled"),
        sysconfig.get_config_var("WHEEL_PKG_DIR") or "/usr/share/python-wheels",
        *(unquote(link.removeprefix("file://")) for link in options.get("find-links", "").split()),
    ]
    for folder in folders:
        for wheel in Path(folder).glob("pip-*.whl"):
            return [python, "-I", f"{wheel}/pip"]
    if (installed := importlib.util.find_spec("pip")) and installed.origin:
        return [python, "-I", os.path.join(os.path.dirname(installed.origin), "__pip-runner__.py")]
    return [python, "-I", f"{download_pip(options, scratch)}/pip"]


def download_pip(options: Mapping[str, str], folder: str) -> Path:
    """Fetches the newest pip that runs here, from the index that pip itself would use."""
    index = options.get("index-url", PUBLIC_INDEX).rstrip("/")
    try:
        if "no-index" in options:
            raise ValueError("pip's configuration rules out an index")
        opener = _opener(index, options)
        with opener.open(without_credentials(f"{index}/pip/"), timeout=60) as page:
            url, checksum = urldefrag(urljoin(page.url, _newest_wheel(page.read().decode())))
        with opener.open(url, timeout=60) as response:
            content = response.read()
        algorithm, _, digest = checksum.partition("=")
        if digest and hashlib.new(algorithm, content).hexdigest() != digest:
            raise ValueError("the download does not match its checksum")
    except (OSError, ValueError, HTTPException) as error:
        raise InstallerError(
            f"This Python has no pip, and none could be fetched from {index}: {error}.\n"
            "Try again, or install one (on Debian: apt install python3-venv)."
        ) from error
    wheel = Path(folder, "pip.whl")
    wheel.write_bytes(content)
    return wheel


def _opener(index: str, options: Mapping[str, str]) -> urllib.request.OpenerDirector:
    parts, passwords = urlsplit(index), urllib.request.HTTPPasswordMgrWithDefaultRealm()
    if parts.username:
        site = without_credentials(f"{parts.scheme}://{parts.netloc}/")
        passwords.add_password(None, site, unquote(parts.username), unquote(parts.password or ""))
    proxy = options.get("proxy")
    return urllib.request.build_opener(
        urllib.request.HTTPBasicAuthHandler(passwords),
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=options.get("cert"))),
        urllib.request.ProxyHandler({"http": proxy, "https": proxy} if proxy else None),
    )


def _newest_wheel(page: str) -> str:
    """The link to it, in an index's page for pip."""
    links = {}
    for anchor in map(unescape, re.findall(r"<a\s[^>]*>", page)):
        link, wheel = re.search(r"""href=["']([^"']+)""", anchor), _WHEEL.search(anchor)
        oldest = re.search(r"requires-python=.>=\s*3\.(\d+)", anchor)
        runs_here = not oldest or int(oldest[1]) <= sys.version_info.minor
        if link and wheel and runs_here and "data-yanked" not in anchor:
            links[tuple(map(int, wheel[1].split(".")))] = link[1]
    if not links:
        raise ValueError("it lists no wheel of pip")
    return links[max(links)]
