"""Evaluating a `shouldRun` that discovery read as data."""

import marshal
import types
from collections.abc import Callable

from ocarina.runtime.core.now import Now


def load_rule(rule: bytes) -> Callable[[Now], object]:
    return types.FunctionType(marshal.loads(rule), {"__builtins__": {}})
