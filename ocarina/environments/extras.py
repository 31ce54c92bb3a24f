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
    """Where it can, it leaves Ocarina itself alone, whose source may be gone or have moved on."""
    prefix, checkout = Path(sys.prefix), Path(__file__).resolve().parents[2]
    is_its_own = prefix.resolve().is_relative_to((checkout / ".venv").resolve())
    if is_its_own or not _is_installed(DISTRIBUTION):
        return [str(checkout / "bin" / "ocarina.py"), "--add-extra", name]
    if (prefix / "in-image").exists():
        return f"docker build -t ocarina --build-arg EXTRAS={_with_present(name)} .".split()
    if (prefix / "uv-receipt.toml").exists():
        # uv drops at its next upgrade whatever it was not told of here.
        target = f"{DISTRIBUTION}[{_with_present(name)}] @ {_source()}"
        return ["uv", "tool", "install", "--force", target]
    if (prefix / "pipx_metadata.json").exists():
        installer = ["pipx", "inject", prefix.name]
    elif _is_installed("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = [os.fspath(prefix / "bin" / "uv"), "pip", "install", "--python", sys.executable]
    entries = (entry.partition(";") for entry in metadata.requires(DISTRIBUTION) or ())
    return [*installer, *(package for package, _, marker in entries if f'"{name}"' in marker)]


def _with_present(name: str) -> str:
    present = {extra for extra, package in _PACKAGES.items() if _is_installed(package)}
    return ",".join(sorted({name, *present}))


def _source() -> str:
    """Where this copy came from. Never a bare name, which an index could give to a stranger."""
    origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    url: str = origin.get("url", "file:///path/to/ocarina")
    if repository := origin.get("vcs_info"):
        revision = repository.get("requested_revision")
        return f"{repository['vcs']}+{url}" + (f"@{revision}" if revision else "")
    return url


def _is_installed(package: str) -> bool:
    return any(True for _ in metadata.distributions(name=package))
