"""Reading a JUnit XML file into a tree whose elements know their lines."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from veriplan import MAX_FILE_BYTES, InputError, Location, read_bytes

_MAX_DEPTH = 100
_SUITES = ("testsuites", "testsuite")
_AGAIN = "Give the JUnit XML file that your test runner wrote, whole."


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    parent: Element | None
    children: list[Element] = field(default_factory=list)
    text: list[str] = field(default_factory=list)

    @property
    def is_suite(self) -> bool:
        return self.tag in _SUITES

    def get(self, name: str) -> str:
        return self.attributes.get(name, "").strip()

    def count(self, *names: str) -> int:
        """Add up attributes that give counts."""
        return sum(int(it) for it in map(self.get, names) if it.isdecimal() and len(it) < 10)

    def child(self, *tags: str) -> Element | None:
        return next((each for each in self.children if each.tag in tags), None)

    def walk(self) -> Iterator[Element]:
        """Yield it and all that it holds, in the file's order."""
        stack = [self]
        while stack:
            yield (element := stack.pop())
            stack += reversed(element.children)

    def lineage(self) -> list[Element]:
        """List the elements around it, outermost first, and then itself."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def properties(self) -> list[tuple[str, str]]:
        holders = (self, *(each for each in self.children if each.tag == "properties"))
        return [
            (each.get("name").lower(), each.attributes.get("value", "".join(each.text)).strip())
            for holder in holders
            for each in holder.children
            if each.tag == "property"
        ]


def read_xml(path: Path, shown: str) -> tuple[bytes, Element]:
    """Give a file's bytes and its tree. Raise `InputError` unless all of it can be read."""
    if not os.path.exists(path) or os.path.isdir(path):
        problem = "is a folder" if os.path.isdir(path) else "does not exist"
        fix = "Run the tests first, and name their XML files. Targets go before --junit."
        raise InputError(f"the JUnit file {shown} {problem}", fix)
    if path.stat().st_size > MAX_FILE_BYTES:
        message = f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
        fix = "Leave the tests' output out of it, or write one file for each suite."
        raise InputError(message, fix, Location(shown))
    data = read_bytes(path, shown)
    return data, _Reader(shown).top(data)


class _Reader:
    def __init__(self, shown: str) -> None:
        self._shown = shown
        self._open: list[Element] = []
        self._top = Element("", {}, 0, None)
        self._blank_lines = 0
        self._parser = parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.CommentHandler = self._comment

    def top(self, data: bytes) -> Element:
        body = data.lstrip()
        self._blank_lines = data.count(b"\n", 0, len(data) - len(body))
        try:
            self._parser.Parse(body, True)
        except expat.ExpatError as error:
            self._refuse(f"this is not well-formed XML: {expat.ErrorString(error.code)}", _AGAIN)
        except (LookupError, ValueError) as error:
            fix = "Have the test runner write UTF-8."
            self._refuse(f"the declared encoding cannot be read: {error}", fix)
        return self._top

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._blank_lines

    def _refuse(self, message: str, fix: str) -> NoReturn:
        raise InputError(message, fix, Location(self._shown, self._line))

    def _doctype(self, *_: object) -> None:
        message = "a DOCTYPE can declare entities, and entity expansion is refused"
        self._refuse(message, "Remove the DOCTYPE; JUnit XML needs none.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag, parent = name.rpartition(":")[2], self._open[-1] if self._open else None
        if not parent and tag not in _SUITES:
            self._refuse(
                f"this is not JUnit XML: it starts with <{name}>, not <testsuites>", _AGAIN
            )
        if len(self._open) >= _MAX_DEPTH:
            self._refuse(f"elements are nested past the limit of {_MAX_DEPTH} levels", _AGAIN)
        element = Element(tag, attributes, self._line, parent)
        if parent:
            parent.children.append(element)
        else:
            self._top = element
        self._open.append(element)

    def _text(self, text: str) -> None:
        if self._open[-1].tag in ("property", "skipped", "system-out"):
            self._open[-1].text.append(text)

    def _comment(self, text: str) -> None:
        """`node --test` gives its totals as comments, such as `fail 2`."""
        name, _, value = text.strip().partition(" ")
        self._top.attributes[f"#{name}"] = value

    def _end(self, _: str) -> None:
        self._open.pop()
