"""Reading values from nodes. A key decides what its value means, so `no` and `12:30` stay text."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ocarina.model.errors import did_you_mean
from ocarina.model.options import READERS, OptionError, parse_options
from ocarina.runtime.core._wording import show

Value = TypeVar("Value")

_YAML = "tag:yaml.org,2002:"
_NOT_TEXT = {_YAML + name for name in ("bool", "int", "float")}
_PLAIN_TAGS = _NOT_TEXT | {
    _YAML + name for name in ("str", "null", "timestamp", "value", "merge", "seq", "map")
}


class Mistake(Exception):
    def __init__(self, node: Node, cause: str) -> None:
        super().__init__(cause)
        self.line: int = node.start_mark.line + 1


@lru_cache(maxsize=1024)
def fold(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


class Fields:
    """A mapping whose keys may be written in any case."""

    def __init__(self, node: Node, what: str) -> None:
        if not isinstance(node, MappingNode):
            raise Mistake(node, f"{what} must be a mapping, with a `key: value` on each line.")
        self.node = node
        self._what = what
        self._pairs = {fold(key.value): (key, value) for key, value in _pairs(node)}

    def __contains__(self, key: str) -> bool:
        """A key with nothing after it counts as left out."""
        value = self._pairs.get(fold(key))
        return bool(value and (value[1].value or value[1].tag != _YAML + "null"))

    def get(self, key: str) -> Node | None:
        """Its value, unless that is null."""
        pair = self._pairs.get(fold(key))
        return pair[1] if pair and pair[1].tag != _YAML + "null" else None

    def mistake(self, key: str, cause: str) -> Mistake:
        node = self._pairs.get(fold(key), (self.node,))[0]
        return Mistake(node, f"{key}: {cause}")

    def read(self, key: str, reader: Callable[[Any], Value]) -> Value | None:
        node = self.get(key)
        return self._read(key, reader, as_written(node)) if node else None

    def word(self, key: str, reader: Callable[[Any], Value]) -> Value | None:
        """As `read`, for a value that is nothing but text, even if it is spelled `null`."""
        if key not in self:
            return None
        node = self._pairs[fold(key)][1]
        written = as_written(node)
        return self._read(key, reader, node.value if written is None else written)

    def items(self, key: str) -> list[Node]:
        node = self.get(key)
        if node and not isinstance(node, SequenceNode):
            raise self.mistake(key, "it must be a list. Start each item with a dash and a space.")
        return node.value if node else []

    def others(self, known: Iterable[str]) -> list[Node]:
        """The keys that are not known. Raises Mistake for one that is given twice."""
        _require_unique(self.node, fold)
        folded = set(map(fold, known))
        return [key for name, (key, _) in self._pairs.items() if name not in folded]

    def allow(self, *known: str) -> None:
        for key in self.others(known):
            hint = did_you_mean(key.value, known)
            raise Mistake(key, f"{self._what} has no key {show(key.value)}.{hint}")

    def refuse_both(self, key: str, other: str) -> None:
        if self.get(key) and self.get(other):
            raise self.mistake(other, f"it says the same thing as {key}. Keep one.")

    def options(self, keys: Iterable[str] = READERS) -> dict[str, Any]:
        """The chord options among the keys, as fields of `Options`."""
        declared: dict[str, Any] = {}
        for key in keys:
            if key in self:
                name, node = self._pairs[fold(key)]
                try:
                    value = as_json(node) if key == "input" else as_written(node)
                    declared |= parse_options({key: value})
                except OptionError as error:
                    raise Mistake(name, str(error)) from None
        return declared

    def _read(self, key: str, reader: Callable[[Any], Value], value: Any) -> Value:
        try:
            return reader(value)
        except ValueError as error:
            raise self.mistake(key, str(error)) from None


def as_written(node: Node) -> Any:
    """Lists, dicts with lower-case keys, text and None."""
    return _convert(node, lambda scalar: scalar.value, lambda key: key.strip().lower())


def as_json(node: Node) -> Any:
    """Only what JSON would take for a number, true or false becomes one."""
    return _convert(node, _json_scalar, str)


def _json_scalar(node: Node) -> Any:
    if node.tag in _NOT_TEXT:
        with suppress(ValueError):
            return json.loads(node.value.lower())
    return node.value


def _convert(node: Node, scalar: Callable[[Node], Any], name: Callable[[str], str]) -> Any:
    if node.tag not in _PLAIN_TAGS:
        raise Mistake(node, f"the tag {show(node.tag)} means nothing here. Put text in quotes.")
    if isinstance(node, SequenceNode):
        return [_convert(item, scalar, name) for item in node.value]
    if isinstance(node, MappingNode):
        _require_unique(node, name)
        return {name(key.value): _convert(value, scalar, name) for key, value in _pairs(node)}
    return None if node.tag == _YAML + "null" else scalar(node)


def _pairs(node: Node) -> list[tuple[Node, Node]]:
    """With those that `<<` merges in. A later pair wins."""
    merged, own = [], []
    for key, value in node.value:
        if not isinstance(key, ScalarNode):
            raise Mistake(key, "a key must be text. Put a value that starts with {{ in quotes.")
        if key.tag != _YAML + "merge":
            own.append((key, value))
            continue
        for other in reversed(value.value) if isinstance(value, SequenceNode) else [value]:
            if not isinstance(other, MappingNode):
                raise Mistake(key, "<< takes the alias of a mapping, as in `<<: *common`.")
            merged += _pairs(other)
    return merged + own


def _require_unique(node: Node, name: Callable[[str], str]) -> None:
    seen: dict[str, Node] = {}
    for key, _ in node.value:
        if isinstance(key, ScalarNode) and key.tag != _YAML + "merge":
            first = seen.setdefault(name(key.value), key)
            if first is not key:
                raise Mistake(
                    key,
                    f"the key {show(key.value)} is given on line {first.start_mark.line + 1} too. "
                    "Keep one, or start a new item with a dash.",
                )
