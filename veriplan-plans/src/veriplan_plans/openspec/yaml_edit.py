"""Small edits to YAML text, in the style of what is there. The caller checks the result.

The text is read as OpenSpec reads it (version 1.2, no merge keys), with the place of every value.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from veriplan import Document, InputError
from veriplan.yaml_reader import SCALARS, yaml_events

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


_BREAK = re.compile(r"\r\n|\r|\n|\Z")


def inline(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda literal: literal.text)


def _line_end(text: str, offset: int) -> int:
    found = _BREAK.search(text, offset)
    return found.start() if found else len(text)


def _line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def _last_line_end(text: str, node: Node) -> int:
    """Find the end of a node's last line. Blank lines count only if they are part of its value."""
    while node.children and not node.style:
        node = node.children[-1]
    if node.style in ("|", ">") and node.value.endswith("\n\n"):
        return len(text[: node.end].removesuffix("\n").removesuffix("\r"))
    return _line_end(text, len(text[: node.end].rstrip()))


def _insert(text: str, offset: int, lines: list[str]) -> str:
    """Start new lines at an offset, with the file's own line end."""
    found = _BREAK.search(text)
    newline = (found and found[0]) or "\n"
    return text[:offset] + "".join(newline + line for line in lines) + text[offset:]


def _indent(text: str, offset: int) -> int:
    line = text[_line_start(text, offset) : _line_end(text, offset)]
    return len(line) - len(line.lstrip(" "))


def _block(value: object, indent: int) -> list[str]:
    pad = " " * indent
    if isinstance(value, dict):
        lines = []
        for key, inner in value.items():
            name = key if re.fullmatch(r"[A-Za-z][\w-]*", key) else inline(key)
            if isinstance(inner, str) and inner.isalpha() and yaml.safe_load(inner) == inner:
                lines.append(f"{pad}{name}: {inner}")
                continue
            lines += [f"{pad}{name}:{' |' * isinstance(inner, str)}", *_block(inner, indent + 2)]
        return lines
    if isinstance(value, list):
        return [f"{pad}- {inline(each)}" for each in value]
    return [pad + str(value).rstrip("\n")]


def _comments(text: str, start: int, end: int) -> list[str]:
    """List the comments in a stretch: a `#` outside values, or on a block's first line."""
    if "#" not in text[start:end]:
        return []
    gaps, done = [], start
    for token in yaml.scan(text, yaml.SafeLoader):
        first, last = token.start_mark.index, token.end_mark.index
        if start <= first < end:
            is_block = getattr(token, "style", None) in ("|", ">")
            gaps.append(text[done : _line_end(text, first) if is_block else first])
            done = max(done, last)
    return re.findall(r"#[^\r\n]*", "\n".join((*gaps, text[done:end])))


def _replace(text: str, start: int, end: int, new: str) -> str:
    """Put text in place of a stretch, and that stretch's comments at the end of the line."""
    stop = _line_end(text, end)
    kept = "".join(f" {comment}" for comment in _comments(text, start, end))
    return text[:start] + new + text[end:stop] + kept + text[stop:]


def overwrite(text: str, node: Node, value: object) -> str:
    """Put a value in a node's place, on one line, keeping its anchor."""
    anchor = f"&{node.anchor} " if node.anchor and node.style != "*" else ""
    end = _last_line_end(text, node) if node.style in ("|", ">") else node.end
    gap = " " * (node.start == node.end)
    return _replace(text, node.start, end, gap + anchor + inline(value))


def fill(text: str, parent: Node | None, node: Node, value: object) -> str:
    """Give a value to a key that has none, or to an empty document."""
    if parent and (parent.style or node.anchor or isinstance(value, str)):
        return overwrite(text, node, value)
    head = text[: node.start].rstrip(" ") if parent else text[: node.start]
    text = head + text[node.end :]
    if parent:
        return _insert(text, _line_end(text, len(head)), _block(value, parent.column + 2))
    return _insert(text, _line_end(text, len(head.rstrip())), _block(value, 0))


def extend(text: str, node: Node, more: object) -> str:
    """Add items to a list, or keys to a mapping."""
    if node.style:
        offset = node.children[-1].end if node.children else node.end - 1
        return text[:offset] + ", " * bool(node.children) + inline(more)[1:-1] + text[offset:]
    is_list = isinstance(node.value, list)
    indent = node.column
    if is_list:  # The parser's column is past the dash when a list is level with its key.
        indent -= text[_line_start(text, _opening(text, node)) :][indent : indent + 1] != "-"
    return _insert(text, _last_line_end(text, node), _block(more, indent))


def _opening(text: str, node: Node) -> int:
    """Find the first dash of a block list, past any anchor and comments."""
    if text[node.start] == "-":
        return node.start
    found = re.compile(r"(?<=[\r\n]) *-").search(text, node.start)
    return found.end() - 1 if found else node.start


def remove(text: str, parent: Node, index: int) -> str:
    """Take an item out of a list. It is not the first."""
    before, item = parent.children[index - 1 : index + 1]
    if parent.style:
        return _replace(text, before.end, item.end, "")
    start, end = _line_start(text, item.start), _last_line_end(text, item)
    if kept := _comments(text, start, end):
        return text[:start] + " " * _indent(text, start) + " ".join(kept) + text[end:]
    return text[:start] + text[end:].removeprefix("\r").removeprefix("\n")


def with_line(text: str, parent: Node, node: Node, line: str, old: list[str]) -> Iterator[str]:
    """Offer ways to put a line in a string: in place of its `old` ones, or else at its end."""
    if old:
        written = text[node.start : node.end]
        for spell in (str, lambda each: inline(each)[1:-1], lambda each: each.replace("'", "''")):
            edited = written.replace(spell(old[0]), spell(line), 1)
            yield text[: node.start] + edited + text[node.end :]
    elif node.style in ("|", ">") and node.value.strip():
        body = _line_end(text, node.start)
        first = len(text) - len(text[body:].lstrip())
        value = node.value.lstrip("\r\n")
        indent = _indent(text, first) - (len(value) - len(value.lstrip(" ")))
        yield _insert(text, _last_line_end(text, node), ["", " " * indent + line])
    elif node.style in ("|", ">"):
        yield _insert(text, _line_end(text, node.start), [" " * (parent.column + 2) + line])
    elif node.style == '"':
        yield text[: node.end - 1] + inline(f"\n\n{line}")[1:-1] + text[node.end - 1 :]
    else:
        quoted = node.style == "'"
        line = line.replace("'", "''") if quoted else line
        yield _insert(text, node.end - quoted, ["", "", " " * (parent.column + 2) + line])
