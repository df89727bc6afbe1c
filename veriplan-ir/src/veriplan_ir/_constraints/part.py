"""The constraints that bind a change, as their part of the question for the solver."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan import Finding, Plan, Plugins, Requirement
from veriplan_ir._constraints import constraint_blocks
from veriplan_ir._constraints.reading import read
from veriplan_ir._constraints.scope import in_force, standing_plan
from veriplan_ir._constraints.smt import Part, encode


def constraint_part(plan: Plan, plugins: Plugins | None = None) -> Part:
    """Encode the blocks of a change and of the standing specs that it does not replace.

    Whatever is left out has a finding; after a blocker, the rest cannot show consistency.
    """
    standing = standing_plan(plan, plugins)
    requirements = in_force(plan, standing)
    part = encode(read(each for each in requirements if not _only_should(each)))
    part.findings += (
        _left_out(each) for each in requirements if _only_should(each) and constraint_blocks(each)
    )
    if standing:
        part.findings += _unread(standing)
    return part


def _unread(plan: Plan) -> Iterator[Finding]:
    """Yield the faults that may hide some of a plan's text."""
    for error in plan.change.errors:
        yield Finding("unreadable-input", "blocker", error.message, error.location, error.fix)
    yield from (finding for finding in plan.findings if finding.fails)


def _only_should(requirement: Requirement) -> bool:
    return bool(requirement.statements) and not requirement.binding


def _left_out(requirement: Requirement) -> Finding:
    return Finding(
        code="constraint-left-out",
        severity="info",
        message="this says only SHOULD, so its constraints are left out",
        location=requirement.location,
        fix="Write SHALL to have them checked.",
        requirement=requirement.id,
    )
