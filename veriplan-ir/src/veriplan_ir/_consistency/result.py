"""Whether one change's requirements can all be met."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from veriplan import Finding, Plugins, Verifier
from veriplan_ir._consistency.problem import Assertion, LeftOut
from veriplan_ir._consistency.script import question
from veriplan_ir._consistency.solve import solve
from veriplan_ir._constraints.part import unread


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

    @property
    def undecided(self) -> bool:
        return self.unknown is not None or any(finding.fails for finding in self.findings)

    @property
    def consistent(self) -> bool | None:
        if self.conflicts:
            return False
        return None if self.undecided else True

    @property
    def exit_code(self) -> int:
        return {True: 0, False: 1, None: 2}[self.consistent]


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
        findings=[*unread(plan), *part.findings],
        unknown=answer.unknown,
        abridged=any(section.abridged for section in asked.sections),
    )


def _shares(claims: int) -> int:
    """The timeout is granted once for each 500 claims."""
    return 1 + claims // 500
