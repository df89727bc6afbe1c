"""What a report says of one requirement, and the outcome of its item."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

import veriplan
from veriplan.logic import show
from veriplan_trace.proof import weigh


class Ruling(NamedTuple):
    outcome: Literal["passed", "failed", "skipped"]
    label: str
    """How the summary counts it: its verdict, or `tested`, `smoke`, `blocked` or `history`."""
    text: str = ""


def rule(result: veriplan.RequirementResult, require_tests: bool) -> Ruling:
    """Turn the verdict that `veriplan check` would give into the outcome of an item."""
    verdict = result.verdict or "history"
    if verdict in ("violated", "unchecked") or faults(result.findings):
        label = "blocked" if verdict in ("holds", "history") else verdict
        return Ruling("failed", label, veriplan.explain(result).strip() or f"it is {verdict}")
    if verdict == "history":
        return Ruling("skipped", verdict, "history: its tasks belong to a finished plan")
    if verdict == "holds":
        if "tested" not in _evidence(result):
            return Ruling("passed", verdict)
        passed = [each for each in result.tests if each.outcome == "passed"]
        waived = any(each.smoke for each in passed) and not any(each.checked for each in passed)
        return Ruling("passed", "smoke" if waived else "tested")
    titles = [each.title for each in result.requirement.scenarios]
    text = veriplan.printable(f"needs-test: {weigh(result.tests, titles).reason}")
    if not require_tests:
        return Ruling("skipped", verdict, text)
    place = veriplan.printable(f"{result.requirement.location}: {result.id}")
    return Ruling("failed", verdict, f"{place}: tests are required, and it is {text}")


def faults(findings: Iterable[veriplan.Finding]) -> list[veriplan.Finding]:
    """Pick the findings for which `veriplan check` fails."""
    return [each for each in findings if each.fails or each.code == "checker-missing"]


def warnings(findings: Iterable[veriplan.Finding]) -> list[veriplan.Finding]:
    """Pick the warnings, but for those that every requirement of a plain plan gets."""
    return [it for it in findings if it.severity == "warning" and not (it.fails or it.usual)]


def entry(result: veriplan.RequirementResult) -> list[tuple[str, str]]:
    """Describe a requirement as named values. A name may come more than once."""
    claims = [each.claim for each in result.claims]
    tests = {each.test: each for each in result.tests}
    return [
        ("verdict", result.verdict or "history"),
        *(("sentence", text) for text in dict.fromkeys(each.text for each in claims)),
        *(("reading", text) for text in dict.fromkeys(each.reading for each in claims)),
        ("formula", "; ".join(show(each.formula) for each in claims if each.formula)),
        ("tasks", ", ".join(dict.fromkeys(task for each in claims for task in each.tasks))),
        ("evidence", ", ".join(_evidence(result)) or "none"),
        *(("test", f"{name}: {_fate(tests[name])}") for name in sorted(tests)),
        *(("warning", f"{each.message} [{each.code}]") for each in warnings(result.findings)),
    ]


def _evidence(result: veriplan.RequirementResult) -> list[str]:
    settled = (it for it in result.claims if it.verdict in ("holds", "violated"))
    return sorted({each.evidence for each in settled if each.claim.binding})


def _fate(link: veriplan.Link) -> str:
    note = link.reason
    if link.outcome == "passed" and link.checked is False:
        note = f"smoke test: {link.smoke}" if link.smoke else "checked nothing"
    return f"{link.outcome} ({note})" if note else link.outcome
