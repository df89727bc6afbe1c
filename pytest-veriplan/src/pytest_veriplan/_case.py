"""What is known of a requirement before its tests have run, and what follows once they have."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import veriplan
from veriplan.logic import show


class Ruling(NamedTuple):
    outcome: Literal["passed", "failed", "skipped"]
    verdict: str
    text: str = ""
    tested: bool = False


class Case(NamedTuple):
    """Plain values only, so that an xdist worker can send it to the controller."""

    id: str
    file: str
    line: int
    verdict: veriplan.Verdict | None
    fault: str
    """Why it fails, whatever its tests do."""
    behaviour: list[tuple[str, int, str]]
    """The text, line and reading of each claim that only a test can decide."""
    scenarios: list[str]
    require_tests: bool

    def rule(self, links: Sequence[veriplan.Link]) -> Ruling:
        """Tests can fail any requirement, but pass only one that needs nothing else."""
        proof, reason = veriplan.weigh(links, self.scenarios)
        if proof == "violated":
            return Ruling("failed", proof, f"{self.fault}\n\n{self._refuted(reason)}".strip())
        if self.verdict is None:
            if self.fault:
                return Ruling("failed", "history", self.fault)
            return Ruling("skipped", "history", "history: its tasks belong to a finished plan")
        tested = self.verdict == "needs-test" and proof == "holds"
        verdict = "holds" if tested else self.verdict
        if self.fault:
            return Ruling("failed", verdict, self.fault)
        if verdict == "holds":
            return Ruling("passed", verdict, tested=tested)
        text = f"needs-test: {reason}"
        if self.require_tests:
            text = f"{self.file}:{self.line}: {self.id}: tests are required, and it is {text}"
            return Ruling("failed", verdict, veriplan.printable(text))
        return Ruling("skipped", verdict, veriplan.printable(text))

    def _refuted(self, reason: str) -> str:
        """Explain a failing test in the words of `veriplan check`."""
        capability, _, title = self.id.partition("::")
        claims = (
            veriplan.Claim(text, veriplan.Location(self.file, line), "behavioural", reading)
            for text, line, reading in self.behaviour
            or [(title, self.line, "the requirement as a whole")]
        )
        results = tuple(veriplan.ClaimResult(each, "violated", "tested", reason) for each in claims)
        location = veriplan.Location(self.file, self.line)
        requirement = veriplan.Requirement(self.id, title, capability, location)
        return veriplan.explain(veriplan.RequirementResult(requirement, "NotGrounded", results))


def case_of(result: veriplan.RequirementResult, *, require_tests: bool) -> Case:
    """Sum up a result whose linked tests have not run."""
    requirement, verdict = result.requirement, result.verdict
    failing = verdict in ("violated", "unchecked") or faults(result.findings)
    return Case(
        id=requirement.id,
        file=requirement.location.file,
        line=requirement.location.line,
        verdict=verdict,
        fault=(veriplan.explain(result).strip() or f"it is {verdict}") if failing else "",
        behaviour=[
            (each.claim.text, each.claim.location.line, each.claim.reading)
            for each in result.claims
            if each.verdict == "needs-test" and each.claim.binding
        ],
        scenarios=[each.title for each in requirement.scenarios],
        require_tests=require_tests,
    )


def properties(result: veriplan.RequirementResult) -> list[tuple[str, object]]:
    claims = [each.claim for each in result.claims]
    return [
        ("formula", "; ".join(show(each.formula) for each in claims if each.formula)),
        ("tasks", ", ".join(dict.fromkeys(task for each in claims for task in each.tasks))),
    ]


def faults(findings: Iterable[veriplan.Finding]) -> list[veriplan.Finding]:
    """Pick the findings for which `veriplan check` fails."""
    return [each for each in findings if each.fails or each.code == "checker-missing"]
