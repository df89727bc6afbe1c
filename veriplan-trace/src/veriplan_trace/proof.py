"""The one rule that turns the results of linked tests into a verdict, wherever they come from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from veriplan import Claim, ClaimResult, Fate, Finding, Link, RequirementResult, Verdict
from veriplan.wording import counted, folded, listing


class Proof(NamedTuple):
    verdict: Verdict
    reason: str


_OBSTACLES: dict[Fate, Proof] = {
    "failed": Proof("violated", "{} failed"),
    "retried": Proof("violated", "{} passed only on a retry"),
    "manual": Proof("needs-test", "it is recorded as manual"),
    "xfailed": Proof("needs-test", "a test that is marked to fail proves nothing: {}"),
    "disabled": Proof("needs-test", "a test that is always skipped proves nothing: {}"),
    "not-run": Proof("needs-test", "{} did not run"),
    "stale": Proof("needs-test", "the result of {} is stale"),
    "unclear": Proof("needs-test", "{} may not have passed cleanly"),
}
"""The outcomes that no other test's pass makes up for, worst first."""


def _named(links: Iterable[Link], words: str, most: int = 8) -> str:
    """Put the tests' names into the words, and add their reasons."""
    tests = {link.test: link.reason for link in links}
    reasons = "; ".join(sorted({*tests.values()} - {""})[:3])
    return words.format(listing(sorted(tests), most=most)) + (f" ({reasons})" if reasons else "")


def _unanswered(links: Sequence[Link], outcome: Fate) -> list[Link]:
    """Pick the links with this outcome. A skip or a stale result yields to that test's own pass."""
    passed = {it.test for it in links if it.outcome == "passed" and outcome in ("skipped", "stale")}
    return [link for link in links if link.outcome == outcome and link.test not in passed]


def weigh(links: Sequence[Link], scenarios: Sequence[str] = ()) -> Proof:
    """Say what some tests prove of a requirement that has these scenarios."""
    for outcome, (verdict, words) in _OBSTACLES.items():
        if found := _unanswered(links, outcome):
            return Proof(verdict, _named(found, words))
    written = [link for link in links if link.outcome != "stub"]
    passed = [link for link in written if link.outcome == "passed"]
    earned = [link for link in passed if link.checked is not False or link.smoke]
    covered = {folded(title or "") for it in earned for title in (it.scenario, *it.covers)}
    untested = [f'"{title}"' for title in scenarios if folded(title) not in covered]
    if not written:
        reason = _named(links, "nobody has written {} yet") if links else "no test is linked to it"
    elif not passed:
        reason = _named(written, "a skipped test proves nothing: {}")
    elif not earned or not (current := [link for link in earned if not link.predates]):
        idle = [link for link in passed if not link.predates]
        reason = _named(idle, "{} passed, but checked nothing") if idle else passed[0].predates
    elif untested and any(link.scenario for link in written):
        reason = f"no passing test covers the scenario {listing(untested)}"
    else:
        count = counted(len({link.test for link in passed}), "test")
        reason = _named(passed, count + " passed: {}", most=4)
        if not any(link.checked for link in current):
            waiver = next((link.smoke for link in current if link.smoke), None)
            reason += f" (smoke test: {waiver})" if waiver else " (the runner shows no checks)"
        return Proof("holds", reason)
    return Proof("needs-test", reason)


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
    findings = [each for each in result.findings if not each.lifted_by_link]
    for link in _unanswered(links, "skipped") if verdict == "holds" else ():
        cause = link.reason or "the runner gives no cause"
        message = f'"{requirement.title}" holds without {link.test}, which was skipped: {cause}'
        place, fix = link.source or link.location, "Run it where it is not skipped."
        findings += [Finding("skipped-link", "warning", message, place, fix, "tested", result.id)]
    return replace(result, claims=tuple(claims), findings=tuple(findings), tests=links)
