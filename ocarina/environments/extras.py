"""How to add an optional part, which depends on how Ocarina was installed."""

import json
import os
import shlex
import sys
from importlib import metadata
from pathlib import Path

DISTRIBUTION = "ocarina-cron"
_PACKAGES = {"apprise": "apprise", "aws": "boto3", "workers": "celery"}


def missing_extra(name: str) -> str:
    """A sentence with the command that adds the extra `name`."""
    return f"Ocarina's {name!r} extra is not installed. Add it with: {shlex.join(_command(name))}"


def _command(name: str) -> list[str]:
    prefix, checkout = Path(sys.prefix), Path(__file__).resolve().parents[2]
    if prefix.resolve().is_relative_to((checkout / ".venv").resolve()):
        return [str(checkout / "bin" / "ocarina.py"), "--add-extra", name]
    # pipx and uv replace the whole environment, so the extras that it has are named again.
    present = {extra for extra, package in _PACKAGES.items() if _is_installed(package)}
    target = f"{DISTRIBUTION}[{','.join(sorted({name, *present}))}] @ {_source(checkout)}"
    if (prefix / "pipx_metadata.json").exists():
        return ["pipx", "install", "--force", target]
    if (prefix / "uv-receipt.toml").exists():
        return ["uv", "tool", "install", "--force", target]
    if _is_installed("pip"):
        return [sys.executable, "-m", "pip", "install", target]
    return [os.fspath(prefix / "bin" / "uv"), "pip", "install", "--python", sys.executable, target]


def _source(checkout: Path) -> str:
    """Where this copy came from. Never a bare name, which an index could give to a stranger."""
    if not _is_installed(DISTRIBUTION):
        return checkout.as_uri()
    origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    url: str = origin.get("url", "file:///path/to/ocarina")
    if repository := origin.get("vcs_info"):
        revision = repository.get("requested_revision")
        return f"{repository['vcs']}+{url}" + (f"@{revision}" if revision else "")
    return url


def _is_installed(package: str) -> bool:
    return any(True for _ in metadata.distributions(name=package))
