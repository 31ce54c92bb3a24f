"""What a module's `register(registry)` is given."""

from __future__ import annotations

from collections.abc import Callable


class JobRegistry:
    def __init__(self) -> None:
        self._functions: dict[str, Callable[..., object]] = {}

    def register(self, name: str, func: Callable[..., object]) -> None:
        if not callable(func):
            raise TypeError(f"{name!r} needs a function. Pass it without brackets after it.")
        if name in self._functions:
            raise ValueError(f"{name!r} is registered twice. Rename one.")
        self._functions[name] = func

    def get(self, name: str) -> Callable[..., object]:
        return self._functions[name]

    def names(self) -> frozenset[str]:
        return frozenset(self._functions)
