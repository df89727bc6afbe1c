"""English sentences and formulas: reading, grounding and translating them."""

# ruff: noqa: PLC0415

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan import hookimpl

if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator, Sequence

    from veriplan import (
        Budget,
        Claim,
        Finding,
        Grounding,
        Outcome,
        Plan,
        Requirement,
        Rule,
        Settings,
        Statement,
    )
    from veriplan.model import Model


@hookimpl(wrapper=True)
def veriplan_parse() -> Generator[None, object, object]:
    """Read the statements that any format gives as plain text."""
    from veriplan import Plan
    from veriplan_plans.sentences.reader import read_plain

    plan = yield
    return read_plain(plan) if isinstance(plan, Plan) else plan


@hookimpl(trylast=True)
def veriplan_ground(plan: Plan, statement: Statement, requirement: Requirement | None) -> Grounding:
    from veriplan_plans.sentences.ground import ground
    from veriplan_plans.sentences.slid import refuse_slid

    return refuse_slid(plan, statement, requirement, ground(plan, statement))


@hookimpl(trylast=True)
def veriplan_translate(model: Model, statement: Statement, grounding: Grounding) -> list[Claim]:
    from veriplan_plans.sentences.translate import translate

    return translate(model, statement, grounding)


@hookimpl(trylast=True)
def veriplan_check(
    model: Model, settings: Settings, claims: Callable[[Statement], Sequence[Claim]]
) -> Iterator[Finding]:
    from veriplan_plans.sentences.ground import refusals

    return refusals(model, settings, claims)


@hookimpl
def veriplan_model_check(model: Model, claim: Claim, budget: Budget) -> Outcome | None:
    """Decide an `AT MOST N` that has too many sets of tasks to be a formula."""
    if claim.formula or not claim.form or claim.form.kind != "one-of":
        return None
    from veriplan.model import Meter
    from veriplan_reductions.crowds import at_most

    return at_most(model, claim.form.left, claim.form.most, Meter(budget))


@hookimpl
def veriplan_rules() -> list[Rule]:
    from veriplan_plans.sentences.ground import BAD_COMPARISON, UNKNOWN_TASK, UNREADABLE_SENTENCE
    from veriplan_plans.sentences.slid import WRONG_GLOSS

    return [UNKNOWN_TASK, WRONG_GLOSS, UNREADABLE_SENTENCE, BAD_COMPARISON]
