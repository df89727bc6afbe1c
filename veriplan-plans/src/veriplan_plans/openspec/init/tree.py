"""YAML as OpenSpec reads it (version 1.2, no merge keys), with the place of every value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from veriplan import SCALARS, Document, InputError, yaml_events

_NULL = re.compile(SCALARS["null"])
_NOT_TEXT = re.compile("|".join(SCALARS.values()))
_MOST_VALUES = 100_000  # Aliases of aliases can stand for exponentially many.


class ConfigError(Exception):
    """Something at an offset of the text keeps it from being edited."""

    def __init__(self, message: str, fix: str, offset: int) -> None:
        super().__init__(message)
        self.fix, self.offset = fix, offset


@dataclass(frozen=True, slots=True)
class Literal:
    """A number or a boolean, as it is written."""

    text: str


@dataclass(slots=True)
class Node:
    """A value and its span. A mapping's children are its keys and values in turn."""

    value: Any
    start: int
    end: int
    style: str = ""
    """The character that opens it, one of `"'|>[{*`; empty if it is plain or a block."""
    column: int = 0
    """Where the keys or dashes of a block stand."""
    anchor: str | None = None
    size: int = 1
    children: list[Node] = field(default_factory=list)

    def get(self, key: str) -> Node | None:
        pairs = zip(self.children[::2], self.children[1::2], strict=False)
        return next((value for name, value in pairs if name.value == key), None)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


def parse(text: str) -> Node:
    """Read one document. Raise `ConfigError` where OpenSpec would refuse it."""
    try:
        events = list(yaml_events(Document("", text)))
    except InputError as error:
        above = text.split("\n")[: error.location.line - 1 if error.location else 0]
        raise ConfigError(error.message, error.fix, sum(map(len, above)) + len(above)) from error
    starts = [each for each in events if isinstance(each, yaml.DocumentStartEvent)]
    if len(starts) > 1:
        second: Any = starts[1]
        raise ConfigError(
            "a second YAML document starts here", "Keep one.", second.start_mark.index
        )
    if not starts:
        return Node(None, len(text), len(text))
    return _node(events[2], iter(events[3:]), {})


def _node(event: Any, rest: Iterator[Any], anchors: dict[str | None, Node]) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    kind = type(event)
    if kind is yaml.AliasEvent:
        if event.anchor not in anchors:
            raise ConfigError(f"`*{event.anchor}` has no anchor above it", "Define it.", start)
        return replace(anchors[event.anchor], start=start, end=end, style="*", children=[])
    node = Node(None, start, end, anchor=event.anchor)
    if kind is yaml.ScalarEvent:
        node.value, node.style = event.value, event.style or ""
        if not (event.style or event.tag):
            if _NULL.fullmatch(event.value):
                node.value = None
            elif _NOT_TEXT.fullmatch(event.value):
                node.value = Literal(event.value)
    else:
        while not isinstance(last := next(rest), yaml.CollectionEndEvent):
            node.children.append(_node(last, rest, anchors))
        is_list = kind is yaml.SequenceStartEvent
        node.value = [each.value for each in node.children] if is_list else _mapping(node)
        node.size += sum(each.size for each in node.children)
        node.column = event.end_mark.column
        if event.flow_style:
            closer: Any = last
            node.style, node.end = "[" if is_list else "{", closer.end_mark.index
        else:
            node.end = node.children[-1].end
    if node.size > _MOST_VALUES:
        raise ConfigError(f"this holds over {_MOST_VALUES:,} values", "Shorten it.", start)
    anchors[node.anchor] = node
    return node


def _mapping(node: Node) -> dict[object, object]:
    values: dict[object, object] = {}
    for key, value in zip(node.children[::2], node.children[1::2], strict=True):
        name = key.value if isinstance(key.value, str) else repr(key.value)
        if name in values:
            raise ConfigError(f"`{name}` is set twice", "Keep one of them.", key.start)
        values[name] = value.value
    return values
