"""What is known of a requirement before its tests have run, and what follows once they have."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import veriplan
from veriplan.logic import show


class Ruling(NamedTuple):
    outcome: Literal["passed", "failed", "skipped"]
    verdict: str
    text: str = ""
    tested: bool = False


class Pending(NamedTuple):
    """A requirement that has been model-checked, and is judged once its tests have run."""

    result: veriplan.RequirementResult
    """With all of its linked tests taken as not run."""
    fault: str
    """Why it fails, whatever its tests do."""
    require_tests: bool

    def rule(self, links: Sequence[veriplan.Link]) -> Ruling:
        """Turn the verdict that `veriplan check` would give into the outcome of an item."""
        result = veriplan.with_tests(self.result, tuple(links)) if links else self.result
        verdict = result.verdict or "history"
        tested = tuple(each for each in result.claims if each.evidence == "tested")
        if tested and tested[0].verdict == "violated":
            refuted = veriplan.explain(replace(result, claims=tested, findings=()))
            return Ruling("failed", verdict, f"{self.fault}\n\n{refuted}".strip())
        if self.fault:
            return Ruling("failed", verdict, self.fault)
        if verdict == "history":
            return Ruling("skipped", verdict, "history: its tasks belong to a finished plan")
        if verdict == "holds":
            return Ruling("passed", verdict, tested=self.result.verdict == "needs-test")
        titles = [each.title for each in result.requirement.scenarios]
        text = f"needs-test: {veriplan.weigh(links, titles).reason}"
        if self.require_tests:
            place = result.requirement.location
            text = f"{place.file}:{place.line}: {result.id}: tests are required, and it is {text}"
        outcome: Literal["failed", "skipped"] = "failed" if self.require_tests else "skipped"
        return Ruling(outcome, verdict, veriplan.printable(text))


def fault_of(result: veriplan.RequirementResult) -> str:
    """Say why a requirement fails before its tests have run, if it does."""
    if result.verdict in ("violated", "unchecked") or faults(result.findings):
        return veriplan.explain(result).strip() or f"it is {result.verdict}"
    return ""


def properties(result: veriplan.RequirementResult) -> list[tuple[str, object]]:
    claims = [each.claim for each in result.claims]
    return [
        ("formula", "; ".join(show(each.formula) for each in claims if each.formula)),
        ("tasks", ", ".join(dict.fromkeys(task for each in claims for task in each.tasks))),
    ]


def faults(findings: Iterable[veriplan.Finding]) -> list[veriplan.Finding]:
    """Pick the findings for which `veriplan check` fails."""
    return [each for each in findings if each.fails or each.code == "checker-missing"]
