"""The claims that were added or lost, and the verdicts that changed."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from veriplan import Verdict, Verifier


@dataclass(frozen=True, slots=True)
class ClaimChange:
    requirement: str
    text: str
    old: Verdict | None
    """None if the claim is new."""
    new: Verdict | None
    """None if the claim is gone."""


def claim_changes(old: Verifier, new: Verifier) -> list[ClaimChange]:
    before, after = _verdicts(old), _verdicts(new)
    return [
        ClaimChange(key[0], key[1], before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _verdicts(verifier: Verifier) -> dict[tuple[str, str, int], Verdict]:
    """One sentence can yield several claims, which are told apart by their order."""
    seen: Counter[tuple[str, str]] = Counter()
    found = {}
    for requirement in verifier.report().requirements if verifier.plan.requirements else ():
        for result in requirement.claims:
            key = requirement.id, " ".join(result.claim.text.split())
            found[(*key, seen[key])] = result.verdict
            seen[key] += 1
    return found
