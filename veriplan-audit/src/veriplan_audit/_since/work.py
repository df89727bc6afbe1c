"""Finding requirements that were met before the work. Only a suspect costs a second run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from veriplan import Link, RequirementResult
from veriplan_audit._audit.result import Problem
from veriplan_audit._audit.scrutiny import EXISTED
from veriplan_audit._since.before import Before
from veriplan_audit._since.evidence import Evidence
from veriplan_audit._since.suite import ProjectTests
from veriplan_audit._tests.files import Files

_MAY_EVADE = re.compile(r"(?i)mock|patch|spy|stub|\b(?:except|catch|suppress|return)\b")
"""A test with one of these may never reach the code, or never reach its check."""
_MOCKS_A_MODULE = re.compile(r"\b(?:vi|jest)\.mock\(")


def without_work(
    tested: Sequence[RequirementResult],
    before: Before,
    evidence: Evidence,
    tests: ProjectTests,
    files: Files,
) -> Iterator[Problem]:
    """New tests of a guard rightly pass on the old code, so those count only if all do."""

    def may_evade(link: Link) -> bool:
        now, _ = before.test_at(link.source)
        mocked = now and _MOCKS_A_MODULE.search(files.text(now.found.file))
        return bool(mocked or (now and _MAY_EVADE.search(now.found.body)))

    passed = {it.id: [link for link in it.tests if link.outcome == "passed"] for it in tested}
    links = [link for each in passed.values() for link in each]
    old = [name for name, own in passed.items() if not any(map(evidence.is_new, own))]
    suspects = old if before.code_changed else list(passed)
    modified = [it.id for it in tested if it.requirement.operation == "MODIFIED"]
    doubted = list(dict.fromkeys((*suspects, *modified)))  # An old test may just have been tidied.
    asked = list(passed) if all(map(may_evade, links)) else doubted
    if not asked:
        return
    places = [link.source for name in asked for link in passed[name]]
    green = tests.passed_before({it.file for it in places if it} if all(places) else ())
    if isinstance(green, str):
        for name in suspects:
            message = f"no new test and code show work on {name}, and {green}. {EXISTED}"
            yield Problem("unverified", message, None, name)
        return
    idle = [name for name in asked if all(link.test in green for link in passed[name])]
    for name in idle if len(idle) == len(passed) else (it for it in idle if it in doubted):
        message = f"the tests of {name} pass on the old code too, so they show no work"
        yield Problem("unverified", f"{message}. {EXISTED}", None, name)
