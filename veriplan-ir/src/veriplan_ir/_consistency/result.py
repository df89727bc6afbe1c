"""Whether one change's requirements can all be met."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from veriplan import Finding, Plugins, Verifier
from veriplan_ir._consistency.problem import Assertion, LeftOut
from veriplan_ir._consistency.script import question
from veriplan_ir._consistency.solve import solve


@dataclass(frozen=True, slots=True)
class Consistency:
    name: str
    checked: int
    conflicts: Sequence[Sequence[Assertion]]
    left_out: Sequence[LeftOut]
    values: dict[str, str]
    findings: Sequence[Finding]
    unknown: str | None
    abridged: bool
    incomplete: bool
    """A SHALL about the plan was left out, and may contradict the others."""

    @property
    def undecided(self) -> bool:
        gave_up = self.unknown is not None
        return gave_up or self.incomplete or any(finding.fails for finding in self.findings)

    @property
    def consistent(self) -> bool | None:
        if self.conflicts:
            return False
        return True if self.checked and not self.undecided else None

    @property
    def exit_code(self) -> int:
        return 1 if self.conflicts else 2 if self.undecided else 0


def consistency(verifier: Verifier, plugins: Plugins | None = None) -> Consistency:
    """Raises `InputError` if Z3 is not installed."""
    plan, asked = verifier.plan, question(verifier, plugins)
    checked = sum(len(section.assertions) for section in asked.sections)
    answer = solve(asked.sections, verifier.settings.timeout * _shares(checked), verifier.cache)
    part = asked.constraints
    values = {part.variables[name]: part.shown(name, text) for name, text in answer.values.items()}
    return Consistency(
        name=plan.name,
        checked=checked,
        conflicts=answer.conflicts,
        left_out=asked.left_out,
        values={} if answer.conflicts else values,
        findings=list(dict.fromkeys((*verifier.unread("claim"), *part.findings))),
        unknown=answer.unknown,
        abridged=any(section.abridged for section in asked.sections),
        incomplete=not answer.conflicts and _may_hide_a_conflict(verifier, asked.left_out),
    )


def _may_hide_a_conflict(verifier: Verifier, left_out: Sequence[LeftOut]) -> bool:
    """A plan that keeps every claim is itself the proof that they can all be met."""
    places = {each.sentence.location for each in left_out}
    requirements = verifier.plan.requirements
    claims = (claim for each in requirements for claim in verifier.claims(each))
    if not any(
        it.location in places and it.binding and it.category != "behavioural" for it in claims
    ):
        return False
    return any(each.verdict != "holds" for each in verifier.report().constraints)


def _shares(claims: int) -> int:
    """The timeout is granted once for each 500 claims."""
    return 1 + claims // 500
