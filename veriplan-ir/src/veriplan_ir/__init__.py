"""Export of a plan, consistency of its requirements, prompts and test scaffolds.

Every command loads this module, so each hook imports its code only once it has work to do.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import lru_cache

from veriplan import (
    Cache,
    Change,
    Claim,
    CodeBlock,
    Command,
    Finding,
    Location,
    Plan,
    RequirementResult,
    Rule,
    Settings,
    Statement,
    hookimpl,
)
from veriplan.model import Model
from veriplan_ir._constraints import constraint_blocks, meant_as_constraints


@hookimpl
def veriplan_commands() -> tuple[Command, ...]:
    from veriplan_ir._commands import COMMANDS  # noqa: PLC0415

    return COMMANDS


@hookimpl
def veriplan_parse(change: Change) -> Plan | None:
    if not (change.file and change.file.path.lower().endswith((".yaml", ".yml", ".json"))):
        return None
    from veriplan_ir._export.read import read_ir  # noqa: PLC0415

    return read_ir(change, change.file)


@hookimpl
def veriplan_review(
    model: Model, results: tuple[RequirementResult, ...], settings: Settings, cache: Cache
) -> Iterator[Finding]:
    if any(result.verdict == "violated" for result in results):
        from veriplan_ir._consistency.solve import contradictions  # noqa: PLC0415

        yield from contradictions(model.plan, results, settings.timeout, cache)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""


@hookimpl
def veriplan_check(plan: Plan) -> Iterable[Finding]:
    if not any(meant_as_constraints(block) for each in plan.requirements for block in each.blocks):
        return ()
    from veriplan_ir._constraints.reading import read  # noqa: PLC0415

    return read(plan.requirements).findings


@hookimpl
def veriplan_rules() -> Iterable[Rule]:
    from veriplan_ir._rules import RULES  # noqa: PLC0415

    return RULES


@hookimpl(wrapper=True)
def veriplan_translate(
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
