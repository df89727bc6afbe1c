"""Reading the test cases of a JUnit XML file, and the requirements that they name."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from veriplan import MAX_FILE_BYTES, Fate, InputError, Location, read_bytes

_MAX_DEPTH = 100
_MAX_READINGS = 16
_TAG = re.compile(r"\[(req|scenario):", re.IGNORECASE)
_SUITES = ("testsuites", "testsuite")
# A test that passed only when it was tried again has still failed.
_FAILED = {"failure", "error", "flakyFailure", "flakyError", "rerunFailure", "rerunError"}
_PASSED_STATUSES = ("", "run", "pass", "passed", "success", "ok")
_FAILED_STATUSES = ("fail", "failed", "failure", "error")
_AGAIN = "Give the JUnit XML file that your test runner wrote, whole."


class Mention(NamedTuple):
    """A link as written. A title may hold `]`, so a tag can have several readings."""

    requirement: tuple[str, ...]
    scenario: tuple[str, ...] = ()


class JUnitResult(NamedTuple):
    name: str
    outcome: Fate
    mentions: tuple[Mention, ...]
    location: Location
    time: float


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: dict[str, str]
    line: int
    parent: _Element | None
    children: Counter[str] = field(default_factory=Counter)
    text: list[str] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)


def read_junit(path: Path, shown: str) -> list[JUnitResult]:
    """Read every case of a file. Raise `InputError` unless all of the file can be read."""
    if not os.path.exists(path) or os.path.isdir(path):
        problem = "is a folder" if os.path.isdir(path) else "does not exist"
        fix = "Run the tests first, and name their XML files. Targets go before --junit."
        raise InputError(f"the JUnit file {shown} {problem}", fix)
    status = path.stat()
    if status.st_size > MAX_FILE_BYTES:
        message = f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
        fix = "Leave the tests' output out of it, or write one file for each suite."
        raise InputError(message, fix, Location(shown))
    cases = _Reader(shown).cases(read_bytes(path, shown))
    return [
        JUnitResult(
            _name(each), _fate(each), _mentions(each), Location(shown, each.line), status.st_mtime
        )
        for each in cases
    ]


class _Reader:
    def __init__(self, shown: str) -> None:
        self._shown = shown
        self._open: list[_Element] = []
        self._cases: list[_Element] = []
        self._blank_lines = 0
        self._parser = parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text

    def cases(self, data: bytes) -> list[_Element]:
        body = data.lstrip()
        self._blank_lines = data.count(b"\n", 0, len(data) - len(body))
        try:
            self._parser.Parse(body, True)
        except expat.ExpatError as error:
            self._refuse(f"this is not well-formed XML: {expat.ErrorString(error.code)}", _AGAIN)
        except (LookupError, ValueError) as error:
            fix = "Have the test runner write UTF-8."
            self._refuse(f"the declared encoding cannot be read: {error}", fix)
        return self._cases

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
        element = _Element(tag, attributes, self._line, parent)
        if parent:
            parent.children[tag] += 1
        if tag == "testcase":
            self._cases.append(element)
            # A suite's name is not read: Jest names a whole file after its first `describe`.
            for key in ("classname", "name"):
                element.mentions += _tags(attributes.get(key, ""))
        self._open.append(element)

    def _text(self, text: str) -> None:
        if self._open[-1].tag == "property":
            self._open[-1].text.append(text)

    def _end(self, _: str) -> None:
        element = self._open.pop()
        if element.tag == "property":
            owner = next(each for each in reversed(self._open) if each.tag != "properties")
            key = element.attributes.get("name", "").strip().lower()
            value = element.attributes.get("value", "".join(element.text)).strip()
            if key == "requirement":
                owner.mentions.append(Mention((value,)))
            elif key == "scenario" and value:
                _add_scenario(owner.mentions, (value,))


def _add_scenario(mentions: list[Mention], readings: tuple[str, ...]) -> None:
    """A scenario belongs to the requirement before it."""
    if mentions:
        last = mentions[-1] if mentions[-1].scenario else mentions.pop()
        mentions.append(Mention(last.requirement, readings))


def _tags(name: str) -> list[Mention]:
    mentions: list[Mention] = []
    parts = _TAG.split(name)
    for kind, rest in zip(parts[1::2], parts[2::2], strict=True):
        # A tag that is never closed is still a link, so that a slip cannot hide a failure.
        ends = [found.start() for found in islice(re.finditer("]", rest), _MAX_READINGS)]
        readings = tuple(rest[:end].strip() for end in ends or [len(rest)])
        if kind.lower() == "req":
            mentions.append(Mention(readings))
        else:
            _add_scenario(mentions, readings)
    return mentions


def _lineage(element: _Element | None) -> Iterator[_Element]:
    while element:
        yield element
        element = element.parent


def _mentions(case: _Element) -> tuple[Mention, ...]:
    return tuple(dict.fromkeys(mention for each in _lineage(case) for mention in each.mentions))


def _name(case: _Element) -> str:
    name, group = (case.attributes.get(key, "").strip() for key in ("name", "classname"))
    return "::".join(dict.fromkeys(filter(None, (group, name)))) or f"the case on line {case.line}"


def _fate(case: _Element) -> Fate:
    status = case.attributes.get("status", "").strip().lower()
    if not _FAILED.isdisjoint(case.children) or status in _FAILED_STATUSES:
        return "failed"
    skipped = "skipped" in case.children or case.attributes.get("result") == "skipped"
    return "skipped" if skipped or status not in _PASSED_STATUSES or _todo(case) else "passed"


def _todo(case: _Element) -> bool:
    """Jest writes `test.todo` as a pass in no time, and only leaves it out of the suite's count."""
    if not case.parent or case.attributes.get("time") != "0":
        return False
    with suppress(KeyError, ValueError):
        return int(case.parent.attributes["tests"]) < case.parent.children["testcase"]
    return False
