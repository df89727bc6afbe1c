"""A change's requirements, as a question for an SMT solver."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from veriplan import Claim, Plan, Plugins, Verifier
from veriplan_ir._consistency.demands import Demand, Web, obstacle, parts
from veriplan_ir._consistency.durations import duration
from veriplan_ir._consistency.encoding import encode
from veriplan_ir._consistency.problem import Assertion, LeftOut, Section, Sentence, render
from veriplan_ir._constraints.part import constraint_part
from veriplan_ir._constraints.smt import Part


@dataclass(frozen=True, slots=True)
class Question:
    sections: list[Section]
    left_out: list[LeftOut]
    constraints: Part


def claim_sections(
    plan: Plan, claims: Iterable[tuple[str, Claim]]
) -> tuple[list[Section], list[LeftOut]]:
    """Encode claims, each given with the id of its requirement."""
    demands: list[Demand] = []
    left_out = []
    for number, (requirement, claim) in enumerate(claims, 1):
        sentence = Sentence(requirement, claim.text, claim.location)
        if reason := obstacle(plan, claim):
            left_out.append(LeftOut(sentence, reason))
        elif claim.form:
            demands += (Demand(number, sentence, form) for form in parts(plan, claim.form))
    durations = {at: found for at, task in enumerate(plan.tasks) if (found := duration(task))}
    return [encode(each, durations) for each in Web(demands).components()], left_out


def question(verifier: Verifier, plugins: Plugins | None = None) -> Question:
    plan = verifier.plan
    claims = ((each.id, claim) for each in plan.requirements for claim in verifier.claims(each))
    sections, left_out = claim_sections(plan, claims)
    part = constraint_part(plan, plugins)
    lines = [
        Assertion(name, term, Sentence(requirement, text, location))
        for name, term, requirement, text, location in part.assertions
    ]
    if lines:
        section = Section(
            background=part.declarations,
            assertions=lines,
            variables=tuple(part.variables),
            preferences=part.preferences,
            nonlinear=part.nonlinear,
        )
        sections.append(section)
    return Question(sections, left_out, part)


def smt_script(verifier: Verifier, plugins: Plugins | None = None) -> str:
    """Write SMT-LIB 2 that is `unsat` only if the requirements contradict each other."""
    asked = question(verifier, plugins)
    return render(asked.sections, asked.left_out)
