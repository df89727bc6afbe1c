"""Adding what tests prove to what the model checker decided."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from veriplan._data.claim import Claim
from veriplan._data.likeness import folded
from veriplan._data.links import Link, weigh
from veriplan._data.report import ClaimResult, RequirementResult
from veriplan._data.requirements import Requirement


def applicable(requirement: Requirement, links: Sequence[Link]) -> tuple[Link, ...]:
    """Leave out links to scenarios that only another version of the requirement has."""
    titles = {folded(scenario.title) for scenario in requirement.scenarios}
    return tuple(link for link in links if not link.scenario or folded(link.scenario) in titles)


def with_tests(result: RequirementResult, links: tuple[Link, ...]) -> RequirementResult:
    """Tests decide behavioural claims only, so a passing one never hides a violated order."""
    requirement = result.requirement
    verdict, reason = weigh(links, [scenario.title for scenario in requirement.scenarios])

    def tested(claim: Claim) -> ClaimResult:
        return ClaimResult(
            claim, verdict, "heuristic" if verdict == "needs-test" else "tested", reason
        )

    claims = [
        tested(each.claim) if each.verdict == "needs-test" else each for each in result.claims
    ]
    binding = [each for each in result.claims if each.claim.binding]
    untestable = not any(each.verdict == "needs-test" for each in binding)
    if untestable and not requirement.optional and (verdict == "violated" or not binding):
        title, location = requirement.title, requirement.location
        claims.append(tested(Claim(title, location, "behavioural", "the requirement as a whole")))
    findings = tuple(each for each in result.findings if not each.lifted_by_link)
    return replace(result, claims=tuple(claims), findings=findings, tests=links)
