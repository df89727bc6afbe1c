"""The claims that were added or lost, and the verdicts that changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from veriplan import RequirementResult, Verdict, Verifier


@dataclass(frozen=True, slots=True)
class ClaimChange:
    requirement: str
    text: str
    old: Verdict | None
    """None if the claim is new."""
    new: Verdict | None
    """None if the claim is gone."""


@dataclass(frozen=True, slots=True)
class Unchecked:
    """A claim that has no verdict to compare."""

    side: str
    requirement: str
    file: str
    line: int
    reason: str


Results = Sequence[RequirementResult]


def results_of(verifier: Verifier) -> Results:
    return verifier.report().requirements if verifier.plan.requirements else ()


def unchecked_claims(side: str, results: Results) -> Iterator[Unchecked]:
    for requirement in results:
        for result in requirement.claims:
            if result.verdict == "unchecked":
                place, reason = result.claim.location, result.reason or "it is unchecked"
                yield Unchecked(side, requirement.id, place.file, place.line, reason)


def claim_changes(old: Results, new: Results) -> list[ClaimChange]:
    before, after = _verdicts(old), _verdicts(new)
    return [
        ClaimChange(key[0], key[1], before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _verdicts(results: Results) -> dict[tuple[str, str, int], Verdict]:
    """One sentence can yield several claims, which are told apart by their order."""
    seen: Counter[tuple[str, str]] = Counter()
    found = {}
    for requirement in results:
        for result in requirement.claims:
            key = requirement.id, " ".join(result.claim.text.split())
            found[(*key, seen[key])] = result.verdict
            seen[key] += 1
    return found
