"""Reading YAML as OpenSpec does, with the scalars of version 1.2, and errors that say where."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from veriplan._data.source import MAX_NESTING, Document, InputError, Location

SCALARS = {
    "null": "|~|null|Null|NULL",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)",
}
"""What YAML 1.2 reads as other than text, when it has no quotes."""
_YES_NO = "yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF"
_NAME = r"(?!(?:null|true|false|yes|no|on|off)\b)[a-z][a-z0-9_-]{0,99}"
_NAMING = re.compile(
    rf"(?P<key>{_NAME}): (?P<name>{_NAME}|[0-9]{{4}}(?:-[0-9][0-9]){{2}})| *(?:#[ -~]*)?"
)
_TAG = "tag:yaml.org,2002:"
_TOO_DEEP = f"this passes the limit of {MAX_NESTING} levels of nesting"


@dataclass(frozen=True, slots=True)
class YamlFile:
    """A YAML file whose top level is a mapping."""

    document: Document
    values: Mapping[str, object]
    lines: Mapping[tuple[str, ...], int] = field(default_factory=dict)
    """The line of each key, by the keys that lead to it."""

    def locate(self, *keys: str) -> Location:
        """Find a key by its path from the top, or else the nearest key above it."""
        paths = (keys[:end] for end in range(len(keys), 0, -1))
        return Location(self.document.path, next(filter(None, map(self.lines.get, paths)), 1))


@cache
def _loader(*, yes_no: bool = False) -> Any:
    import yaml  # noqa: PLC0415

    def integer(_: object, node: yaml.ScalarNode) -> int:
        return int(node.value, 0 if node.value.startswith(("0o", "0x")) else 10)

    base = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    loader: Any = type("Loader", (base,), {"yaml_implicit_resolvers": {}})
    for kind, pattern in (*SCALARS.items(), ("merge", "<<"), *[("bool", _YES_NO)] * yes_no):
        loader.add_implicit_resolver(_TAG + kind, re.compile(rf"(?:{pattern})\Z"), None)
    loader.add_constructor(f"{_TAG}int", integer)
    return loader


@contextmanager
def _errors(document: Document) -> Iterator[None]:
    """Raise what PyYAML finds wrong with a document as an `InputError`."""
    import yaml  # noqa: PLC0415

    try:
        yield
    # PyYAML lets the last four escape, on a tag that misfits its value or a long chain of merges.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
        lines, mark = document.text.rstrip().split("\n"), getattr(error, "problem_mark", None)
        # An error in the characters themselves has no mark, but an offset in bytes.
        before = document.text.encode(errors="replace")[: getattr(error, "position", 0)]
        line = min(mark.line if mark else before.count(b"\n"), len(lines) - 1)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        message = f"this is not valid YAML: {problem}"
        fix = "Fix the brackets, quotes or indentation at or just above this line."
        if "nesting depth" in problem:  # libyaml reads ahead, and can meet its own limit first.
            message, fix = _TOO_DEEP, "Flatten it."
        elif lines[line].startswith("```"):
            fix = "Remove the Markdown fence around it."
        elif re.search(r"^ *\t", document.text, re.MULTILINE):
            fix += " Indent with spaces, not tabs."
        raise InputError(message, fix, Location(document.path, line + 1)) from error


def yaml_events(document: Document) -> Iterator[Any]:
    """Yield the parser's events, up to the limit of nesting: building a tree would recurse."""
    import yaml  # noqa: PLC0415

    depth = 0
    event: Any
    with _errors(document):
        for event in yaml.parse(document.text, _loader()):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                place = Location(document.path, event.start_mark.line + 1)
                raise InputError(_TOO_DEEP, "Flatten it.", place)
            yield event


def compose_yaml(
    document: Document,
    *,
    yes_no: bool = False,
    tab: int | None = None,
    inspect: Callable[[Iterator[Any]], Iterator[Any]] = iter,
) -> Any:
    """Give PyYAML's tree of nodes, or None for an empty document. Raise `InputError` if it is bad.

    With `yes_no`, a bare `yes`, `no`, `on` or `off` is a boolean. With `tab`, tabs become spaces.
    The parser's events first pass through `inspect`, which may refuse the document.
    """
    spaced = Document(document.path, document.text.expandtabs(tab)) if tab else document
    deque(inspect(yaml_events(spaced)), maxlen=0)
    with _errors(document):
        return _loader(yes_no=yes_no)(spaced.text).get_single_node()


def yaml_value(node: Any) -> Any:
    """Turn a node of `compose_yaml` into plain values."""
    return _loader()("").construct_document(node)


def _only_names(document: Document) -> YamlFile | None:
    """Read a file of comments and `key: name` lines, so that a usual check imports no PyYAML.

    The settings files that OpenSpec writes are like that. Anything else is left to the parser.
    """
    values: dict[str, object] = {}
    lines: dict[tuple[str, ...], int] = {}
    for number, line in enumerate(document.text.split("\n"), 1):
        if not (found := _NAMING.fullmatch(line)) or found["key"] in values:
            return None
        if key := found["key"]:
            values[key], lines[key,] = found["name"], number
    return YamlFile(document, values, lines)


def load_yaml(document: Document, *, yes_no: bool = False) -> YamlFile:
    """Parse a YAML mapping. Raise `InputError` if the document is anything else."""
    if simple := _only_names(document):
        return simple
    top = compose_yaml(document, yes_no=yes_no, tab=4)
    with _errors(document):
        lines = dict(_key_lines(top, (), set(), document.path)) if top else {}
        values = yaml_value(top) if top else None
    if not isinstance(values, dict | None):
        fix = "Write one `key: value` on each line."
        raise InputError("this YAML is not a set of keys and values", fix, Location(document.path))
    return YamlFile(document, {str(key): value for key, value in (values or {}).items()}, lines)


def _key_lines(
    node: Any, path: tuple[str, ...], seen: set[int], file: str
) -> Iterator[tuple[tuple[str, ...], int]]:
    """Yield each key's path and line. Refuse a key set twice, as one value would be lost."""
    if node.id == "scalar" or id(node) in seen:
        return
    seen.add(id(node))
    names = set()
    for item in node.value:
        if node.id == "sequence":
            yield from _key_lines(item, path, seen, file)
        elif item[0].id == "scalar":
            name, line = item[0].value, item[0].start_mark.line + 1
            if name in names:
                raise InputError(f"`{name}` is set twice", "Keep one.", Location(file, line))
            names.add(name)
            yield (*path, name), line
            yield from _key_lines(item[1], (*path, name), seen, file)
