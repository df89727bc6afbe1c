"""The JUnit properties by which a runner's own file carries all that a `Link` knows.

A link is a `requirement` property, and the `scenario` and `veriplan.smoke` that follow it. The
other properties are about the test. If one is repeated, the last counts. They never make a case
better than its own elements say: a case with a `<failure>` has failed.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from veriplan import Link

STUB_REASON = "not written"
"""What a `scaffold` stub gives to `pytest.skip`. A test that is skipped so is a `stub`."""
STUB_HEADER = '"""Tests for requirements. `veriplan scaffold` adds new ones, and edits none."""\n'

RUN_REPORT = "VERIPLAN_RUN_REPORT"
"""A variable that names a folder, in which pytest's plugin then reports every test that it ran."""

SMOKE = "veriplan.smoke"
OUTCOME = "veriplan.outcome"
REASON = "veriplan.reason"
CHECKED = "veriplan.checked"
SOURCE = "veriplan.source"
CODE = "veriplan.code"
LEFT_OUT = "veriplan.left-out"

_Properties = list[tuple[str, str]]


def link_properties(links: Iterable[Link]) -> _Properties:
    """Say what one test is linked to, and where it is. This is known before it runs."""
    found: _Properties = []
    source = ""
    for link in links:
        if not link.origin:  # The others are read from the project, as it is when it is checked.
            found += [("requirement", link.requirement), ("scenario", link.scenario or "")]
            found.append((SMOKE, link.smoke))
        source = f"{link.source.file}:{link.source.line}" if link.source else source
    return [(name, value) for name, value in (*found, (SOURCE, source)) if value]


def result_properties(link: Link) -> _Properties:
    """Say how a test went, given any one of its links."""
    checked = {True: "yes", False: "no", None: ""}[link.checked]
    found = ((OUTCOME, link.outcome), (REASON, link.reason), (CHECKED, checked))
    return [(name, value) for name, value in found if value]


def left_out_property(case: str, links: Iterable[Link]) -> tuple[str, str]:
    """Say, on a suite, that the linked case `classname::name` exists and was not run."""
    pairs = ((("requirement", it.requirement), ("scenario", it.scenario or "")) for it in links)
    return LEFT_OUT, json.dumps([case, [each for pair in pairs for each in pair]])


def code_property(root: Path) -> tuple[str, str]:
    """Say which code the tests of the project at `root` run on, so that an edit is noticed.

    It reads the project's files, so call it once, before the first test. Any linked case or the
    suite may carry it.
    """
    from veriplan_trace._age.code import Code  # noqa: PLC0415

    return CODE, Code(root).digest
