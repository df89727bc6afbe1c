"""Telling `veriplan check` when a violation is the requirements' own fault."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from veriplan import Cache, Finding, Plan, RequirementResult, Rule
from veriplan_ir._consistency.problem import sentences_of
from veriplan_ir._consistency.script import claim_sections
from veriplan_ir._consistency.solve import solve, z3_installed

CONTRADICTION = Rule(
    "contradiction",
    "No plan in which the named tasks can run meets them all, so editing the tasks is wasted work.",
    "T1.1 SHALL complete BEFORE T1.2. T1.2 SHALL complete BEFORE T1.1.",
    "T1.1 SHALL complete BEFORE T1.2.",
    tasks="## 1. Build\n- [ ] 1.1 Migrate\n- [ ] 1.2 Seed",
    cause="A claim is violated, and Z3 proves that some sentences contradict each other.",
    fix="Reword or drop one of the sentences.",
    severity="warning",
)
_MOST_QUOTED = 8


def contradictions(
    plan: Plan, results: Sequence[RequirementResult], seconds: float, cache: Cache
) -> Iterator[Finding]:
    """Deadlines are left out, since a shorter `takes` is a change to the tasks that can help."""
    claims = [
        (result.id, each.claim)
        for result in results
        for each in result.claims
        if each.claim.form and each.claim.form.kind != "deadline"
    ]
    if not claims or not z3_installed():
        return
    for conflict in solve(claim_sections(plan, claims)[0], seconds, cache).conflicts:
        sentences = sentences_of(conflict)
        quoted = [f'"{each.text}" ({each.location})' for each in sentences[:_MOST_QUOTED]]
        if more := sentences[_MOST_QUOTED:]:
            quoted.append(f"and {len(more):,} more")
        yield Finding(
            CONTRADICTION.code,
            "warning",
            f"no change to the tasks can help, as these cannot all be met: {'; '.join(quoted)}",
            sentences[0].location,
            "Reword or drop one of them. `veriplan consistency` lists them in full.",
        )
