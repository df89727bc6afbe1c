"""The hooks for `constraint` blocks. They load nothing more for a plan that has none."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache

from veriplan import (
    Claim,
    CodeBlock,
    Finding,
    Location,
    Plan,
    Rule,
    Statement,
    hookimpl,
)
from veriplan.model import Model
from veriplan_ir._constraints import constraint_blocks, meant_as_constraints


@hookimpl(specname="veriplan_check")
def veriplan_check_constraints(plan: Plan) -> Iterable[Finding]:
    if not any(meant_as_constraints(block) for each in plan.requirements for block in each.blocks):
        return ()
    from veriplan_ir._constraints.reading import read  # noqa: PLC0415

    return read(plan.requirements).findings


@hookimpl(specname="veriplan_rules")
def veriplan_rules_of_constraints() -> Iterable[Rule]:
    from veriplan_ir._constraints.rules import RULES  # noqa: PLC0415

    return RULES


@hookimpl(specname="veriplan_translate", wrapper=True)
def veriplan_translate_constraints(
    model: Model, statement: Statement
) -> Generator[None, Sequence[Claim] | None, Sequence[Claim] | None]:
    """Keep a requirement with a block from holding on the strength of its other sentences."""
    claims = yield
    if claims and (owed := _tests_owed(model)) and statement.location in owed:
        return [*claims, *owed[statement.location]]
    return claims


@lru_cache(maxsize=1)
def _tests_owed(model: Model) -> dict[Location, list[Claim]]:
    """Make a claim of each block that no behavioural SHALL stands for, after the last statement."""
    return {
        requirement.statements[-1].location: list(map(_claim, constraint_blocks(requirement)))
        for requirement in model.plan.requirements
        if requirement.blocks
        and requirement.binding
        and not any(each.binding and each.behavioural for each in requirement.statements)
    }


def _claim(block: CodeBlock) -> Claim:
    text = "; ".join(line.strip() for line in block.source.text.split("\n") if line.strip())
    return Claim(text, block.source.location, "behavioural", "a promise about the software")
