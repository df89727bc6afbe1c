"""What each case of a JUnit file says of itself: its names, its links and its outcome."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import get_args

from veriplan import Fate, Location
from veriplan_trace._junit.tags import Mention, in_name, in_properties
from veriplan_trace._junit.xml import Element
from veriplan_trace.properties import CHECKED, OUTCOME, REASON, SOURCE, STUB_REASON
from veriplan_trace.suite import Case

FAILURES = ("failure", "error", "rerunFailure", "rerunError")
_RETRIES = ("flakyFailure", "flakyError")
_PASSED_STATUSES = ("", "run", "pass", "passed", "success", "ok")
_FAILED_STATUSES = ("fail", "failed", "failure", "error")
_FAILED_TRY = re.compile(r"\[\[ATTACHMENT\|.*(error-context\.md|test-failed-\d|-retry\d+[/\\])")
"""Playwright writes a flaky test as a pass, with what its failed try left behind."""
_LONGEST_REASON = 120


@dataclass(slots=True, eq=False)
class Result:
    """One case. What the rest of the file and the test's source show may correct it."""

    element: Element
    case: Case
    location: Location
    mentions: tuple[Mention, ...]
    outcome: Fate
    reason: str
    checked: bool | None
    source: Location | None
    sources: tuple[Location, ...]
    """The tests that the runner names: its own, and those whose shared fixture it broke."""

    @property
    def name(self) -> str:
        case = self.case
        if _from_node(self.element):
            return " > ".join((*case.suites, case.name))
        names = dict.fromkeys(filter(None, (case.classname, case.name)))
        return "::".join(names) or f"the case on line {self.element.line}"

    def spoil(self, outcome: Fate, reason: str) -> None:
        """Take back a pass."""
        if self.outcome == "passed":
            self.outcome, self.reason = outcome, reason


def results_in(top: Element, shown: str) -> Iterator[Result]:
    inherited = cache(_suite_mentions)
    for element in top.walk():
        if element.tag != "testcase":
            continue
        around, properties = element.lineage()[:-1], element.properties()
        name, classname = element.get("name"), element.get("classname")
        own = in_properties(properties, [*in_name(classname), *in_name(name)])
        files = (each.get("file") for each in (element, *reversed(around)))
        suites = tuple(each.get("name") for each in around if each.tag == "testsuite")
        said = dict(properties)
        places = (re.fullmatch(r"(.+):(\d{1,9})", it) for key, it in properties if key == SOURCE)
        sources = tuple(Location(each[1], int(each[2])) for each in places if each)
        yield Result(
            element,
            Case(name, classname, next(filter(None, files), ""), suites),
            Location(shown, element.line),
            tuple(dict.fromkeys((*own, *(it for each in around for it in inherited(each))))),
            *_outcome(element, said),
            checked={"yes": True, "no": False}.get(said.get(CHECKED, "")),
            source=sources[-1] if sources else None,
            sources=sources,
        )


def _from_node(case: Element) -> bool:
    return case.get("classname") == "test"


def _suite_mentions(suite: Element) -> list[Mention]:
    """A tag in a suite's name reaches its cases, unless the runner repeats it in theirs.

    Jest does, and names a whole file after its first `describe`, which holds only some of them.
    """
    name = suite.get("name")
    repeated = any(
        name in each.get("name") or name in each.get("classname")
        for each in suite.children
        if each.tag == "testcase" and not _from_node(each)
    )
    return in_properties(suite.properties(), [] if repeated else in_name(name))


def has_failed(case: Element) -> bool:
    said = (case.get(each).lower() for each in ("status", "result"))
    return bool(case.child(*FAILURES)) or any(each in _FAILED_STATUSES for each in said)


def message_of(element: Element) -> str:
    text = element.get("message") or "".join(element.text).strip()
    line = text.partition("\n")[0]
    return line if len(line) <= _LONGEST_REASON else f"{line[: _LONGEST_REASON - 3]}..."


def _outcome(case: Element, said: dict[str, str]) -> tuple[Fate, str]:
    """A property may say more than the elements, but never that a case went better."""
    shown, reason = _shown_outcome(case, said)
    if shown in ("failed", "retried") or said.get(OUTCOME, "passed") == "passed":
        return shown, reason
    known: dict[str, Fate] = {each: each for each in get_args(Fate)}
    if said[OUTCOME] not in known:
        return "unclear", f"`{said[OUTCOME]}` is no outcome that this version knows"
    return known[said[OUTCOME]], said.get(REASON, reason)


def _shown_outcome(case: Element, said: dict[str, str]) -> tuple[Fate, str]:
    skip, status = case.child("skipped"), case.get("status").lower()
    if has_failed(case):
        # `node --test` runs a test that is marked `todo`, and forgives its failure.
        return ("xfailed" if skip and skip.get("type") == "todo" else "failed"), ""
    if "fail" in said:  # Playwright's `test.fail`.
        return "xfailed", said["fail"]
    if skip:
        return _skip(skip, said)
    if (
        status not in _PASSED_STATUSES
        or case.get("result") == "skipped"
        or case.get("ignored") == "true"
    ):
        return ("disabled" if status == "disabled" else "skipped"), ""
    output = case.child("system-out")
    if case.child(*_RETRIES) or (output and _FAILED_TRY.search("".join(output.text))):
        return "retried", ""
    return "passed", ""


def _skip(skip: Element, said: dict[str, str]) -> tuple[Fate, str]:
    message = message_of(skip) or said.get("skip") or said.get("fixme", "")
    reason = "" if message == "true" else message
    if skip.get("type") == "pytest.xfail":
        return "xfailed", reason
    if message == STUB_REASON:
        return "stub", ""
    always = skip.get("type") == "todo" or message == "unconditional skip" or "fixme" in said
    return ("disabled" if always else "skipped"), reason
