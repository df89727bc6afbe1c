"""The seven checks of convertibility, and the checks of a plan's structure."""

# ruff: noqa: PLC0415

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan import hookimpl

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from veriplan import Claim, Finding, Plan, Rule, Settings, Statement
    from veriplan.model import Model


@hookimpl(trylast=True)
def veriplan_check(
    model: Model, settings: Settings, claims: Callable[[Statement], Sequence[Claim]]
) -> Iterator[Finding]:
    from veriplan_plans.checks.failures import failure_paths
    from veriplan_plans.checks.seven import seven_checks
    from veriplan_plans.checks.structure import structure

    yield from structure(model, settings, claims)
    statements = (each for item in model.plan.requirements for each in item.statements)
    yield from failure_paths(model, any(each.forms or each.formula for each in statements))
    yield from seven_checks(model.plan, settings, claims)


@hookimpl
def veriplan_checklist(plan: Plan, settings: Settings) -> Sequence[Rule]:
    from veriplan_plans.checks.seven import checklist

    return checklist(plan, settings)


@hookimpl
def veriplan_rules() -> list[Rule]:
    from veriplan import Rule
    from veriplan_plans.checks import drafts, failures, seven, structure

    modules = (seven, structure, failures, drafts)
    return [it for module in modules for it in vars(module).values() if isinstance(it, Rule)]
