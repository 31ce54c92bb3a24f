"""What a chord can import: `core.report`, `core.state`, `core.run`, `core.dag` and `core.Now`."""

from __future__ import annotations

import importlib
import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import _folder
from ._run import CurrentRun
from .now import Now

if TYPE_CHECKING:
    from . import dag, report

__all__ = ["Now", "dag", "report", "run", "state"]

run = CurrentRun()
"""Facts about this run."""
state: dict[str, Any] = {}
"""JSON values that this chord keeps between runs. They are saved only if the run succeeds."""


def __getattr__(name: str) -> Any:
    if name in ("dag", "report"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"core has no {name!r}. It has {', '.join(__all__)}.")


def _join_run() -> None:
    _folder.location = os.environ[_folder.VARIABLE]
    state.update(_folder.request().get("state", {}))


if __name__ == "core":
    # With these stand-ins, `import core.state` succeeds and leaves the attribute as it is.
    sys.modules.update({name: ModuleType(name) for name in ("core.state", "core.run")})
    if os.path.isdir(os.environ.get(_folder.VARIABLE, "")):
        _join_run()
