"""Reading and writing `veriplan-links.yaml`. `links.schema.json` describes it."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple, NoReturn

from veriplan import Document, InputError, Location
from veriplan.wording import did_you_mean, folded, listing
from veriplan.yaml_reader import SCALARS, compose_yaml

VERSION = 1
HEADER = ("# Which tests check which requirements. `veriplan link` edits this file; so may you.",)

Kind = Literal["tests", "manual", "rejected"]
_KINDS: tuple[Kind, ...] = ("tests", "manual", "rejected")
_KEYS = ("requirement", "scenario", "wording", "by", *_KINDS)
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)|^={7}$", re.MULTILINE)
_NOT_PLAIN = re.compile(
    rf"^(?:{'|'.join(SCALARS.values())}|(?i:y|n|yes|no|on|off)|[\d_:.-]+|0b[01]+|=|<<)$"
    r"""|^[-\s?:,\[\]{}#&*!|>'"%@`]|[\s:]$|:\s|\s#"""
)


class Record(NamedTuple):
    """One thing that the file says of a requirement."""

    requirement: str
    kind: Kind
    value: str
    """A test's id, or the reason why no test can check it."""
    scenario: str = ""
    wordings: tuple[str, ...] = ()
    by: str = ""
    line: int = 0
    entry_notes: tuple[str, ...] = ()
    """The comments on its entry, which a rewrite keeps."""
    notes: tuple[str, ...] = ()
    """The comments on its own line and above it."""


class LinksFile(NamedTuple):
    records: tuple[Record, ...] = ()
    header: tuple[str, ...] = HEADER
    footer: tuple[str, ...] = ()


def parse_links(document: Document) -> LinksFile:
    """Raise `InputError`, with the line and the cause, unless all of the file can be read."""
    if conflict := _CONFLICT.search(document.text):
        line = document.text.count("\n", 0, conflict.start()) + 1
        fix = "Keep the entries of both sides, and delete the marker lines."
        raise InputError("a merge conflict is not resolved", fix, Location(document.path, line))
    return _Reader(document).read()


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._top = compose_yaml(document, tab=4)
        self._comments = sorted(_comments(document.text.expandtabs(4), self._top), reverse=True)

    def read(self) -> LinksFile:
        if self._top is None:
            return LinksFile(header=self._notes() or HEADER)
        top = self._mapping(self._top, ("version", "links"), "the file")
        if "version" not in top:
            self._refuse(self._top, "the file has no `version`", f"Add `version: {VERSION}`.")
        if (version := self._text(top["version"], "version")) != str(VERSION):
            message = f"the file has version {version}, and this veriplan reads {VERSION}"
            self._refuse(top["version"], message, "Upgrade veriplan.")
        header = self._notes(_line(top["version"]))
        entries = top.get("links")
        if entries is not None and entries.id != "sequence" and not _is_null(entries):
            self._refuse(entries, "`links` is not a list", "Start each entry with `- `.")
        records = tuple(it for entry in _items(entries) for it in self._entry(entry))
        return LinksFile(records, header, self._notes())

    def _entry(self, node: Any) -> Iterator[Record]:
        entry = self._mapping(node, _KEYS, "an entry")
        if "requirement" not in entry:
            self._refuse(node, "this entry has no `requirement`", "Add `requirement: auth::Title`.")
        requirement, scenario, by = (
            self._text(entry[key], key) if key in entry else ""
            for key in ("requirement", "scenario", "by")
        )
        wordings = tuple(self._text(each, "wording") for each in _items(entry.get("wording")))
        if not all(re.fullmatch("[0-9a-f]{8,64}", each) for each in wordings):
            fix = "Delete the line, and run `veriplan link --confirm` on the requirement."
            self._refuse(entry["wording"], "this `wording` is not a fingerprint", fix)
        values = [(kind, each) for kind in _KINDS for each in _items(entry.get(kind))]
        if not values:
            fix = "List its `tests`, give a reason under `manual`, or delete the entry."
            self._refuse(node, f'the entry of "{requirement}" has no test', fix)
        values.sort(key=lambda pair: _line(pair[1]))
        entry_notes = self._notes(max(_line(node), _line(values[0][1]) - 1))
        for kind, each in values:
            value, line = self._text(each, kind), _line(each)
            notes = self._notes(line)
            yield Record(requirement, kind, value, scenario, wordings, by, line, entry_notes, notes)

    def _mapping(self, node: Any, keys: tuple[str, ...], what: str) -> dict[str, Any]:
        known = f"Its keys are {listing([f'`{key}`' for key in keys])}."
        if node.id != "mapping":
            self._refuse(node, f"{what} is not a set of keys and values", known)
        found = {}
        for key_node, value in node.value:
            key = self._text(key_node, "key")
            if key not in keys:
                self._refuse(
                    key_node, f"{what} has no key `{key}`", did_you_mean(key, keys) or known
                )
            if key in found:
                fix = "Keep one, or start a new entry with `- requirement:`."
                self._refuse(key_node, f"`{key}` is set twice", fix)
            found[key] = value
        return found

    def _text(self, node: Any, key: str) -> str:
        if node.id != "scalar":
            self._refuse(node, f"`{key}` must be text", "Put it in quotes if it has `: ` or `[`.")
        if _is_null(node) or not node.value.strip():
            self._refuse(node, f"`{key}` is empty", "Give it a value, or delete the line.")
        return str(node.value).strip()

    def _notes(self, last: float = float("inf")) -> tuple[str, ...]:
        """Take the comments up to a line."""
        taken = []
        while self._comments and self._comments[-1][0] <= last:
            taken.append(self._comments.pop()[1])
        return tuple(taken)

    def _refuse(self, node: Any, message: str, fix: str) -> NoReturn:
        raise InputError(message, fix, Location(self._document.path, _line(node)))


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1


def _is_null(node: Any) -> bool:
    return bool(node.tag.endswith(":null"))


def _items(node: Any) -> list[Any]:
    """One value may stand for a list of one."""
    if node is None or _is_null(node):
        return []
    return list(node.value) if node.id == "sequence" else [node]


def _comments(text: str, top: Any) -> Iterator[tuple[int, str]]:
    """The parser drops comments. They are what follows a `#` that is in no value."""
    lines = text.split("\n")
    marked = {number for number, line in enumerate(lines) if "#" in line}
    value_ends: defaultdict[int, int] = defaultdict(int)
    stack, seen = [top] if top else [], set()
    while stack:
        if id(node := stack.pop()) in seen:
            continue
        seen.add(id(node))
        if node.id != "scalar":
            stack += node.value if node.id == "sequence" else (it for p in node.value for it in p)
            continue
        start, end = node.start_mark, node.end_mark
        for number in marked.intersection(range(start.line, end.line + 1)):
            column = end.column if number == end.line else len(lines[number])
            value_ends[number] = max(value_ends[number], column)
    for number in marked:
        if (column := lines[number].find("#", value_ends[number])) >= 0:
            yield number + 1, lines[number][column:].rstrip()


def render_links(file: LinksFile) -> str:
    """Write one value on a line, in a fixed order, so that two branches' edits seldom meet."""
    lines = [*file.header, f"version: {VERSION}", "links:" if file.records else "links: []"]
    ordered = sorted(file.records, key=lambda each: (_entry_key(each), each.value))
    written: set[tuple[str, tuple[str, ...]]] = set()
    for _, grouped in groupby(ordered, _entry_key):
        records = list(grouped)
        lines.append("")
        for owned in dict.fromkeys((each.requirement, each.entry_notes) for each in records):
            lines += _indented(owned[1], 2) if owned not in written else ()
            written.add(owned)
        lines += _entry_lines(records)
    return "\n".join((*lines, *file.footer, ""))


def _entry_key(record: Record) -> tuple[object, ...]:
    reason = record.value if record.kind == "manual" else ""
    place = (folded(record.requirement), record.requirement, _KINDS.index(record.kind))
    return (*place, record.scenario, record.wordings, record.by, reason)


def _entry_lines(records: list[Record]) -> Iterator[str]:
    first = records[0]
    yield f"  - requirement: {_scalar(first.requirement)}"
    if first.scenario:
        yield f"    scenario: {_scalar(first.scenario)}"
    if first.wordings:
        yield f"    wording: [{', '.join(map(_scalar, first.wordings))}]"
    if first.by:
        yield f"    by: {_scalar(first.by)}"
    if first.kind == "manual":
        yield from _indented((note for each in records for note in each.notes), 4)
        yield f"    manual: {_scalar(first.value)}"
        return
    yield f"    {first.kind}:"
    for value, same in groupby(records, lambda each: each.value):
        yield from _indented((note for each in same for note in each.notes), 6)
        yield f"      - {_scalar(value)}"


def _indented(lines: Iterable[str], spaces: int) -> list[str]:
    return [" " * spaces + line for line in lines]


def _scalar(text: str) -> str:
    if text.isprintable() and not _NOT_PLAIN.search(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(it if it.isprintable() else f"\\U{ord(it):08x}" for it in quoted)
