"""Data flow, deadlines, simulation and comparison of plans."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from veriplan import (
    Budget,
    Claim,
    Command,
    Finding,
    Outcome,
    Plan,
    Rule,
    Section,
    Settings,
    Trial,
    hookimpl,
)
from veriplan.model import Model


@hookimpl
def veriplan_settings() -> Iterator[Section]:
    from veriplan_sim._tools import tools_in  # noqa: PLC0415

    yield Section("tools", file="change", validate=tools_in)


@hookimpl
def veriplan_check(model: Model, settings: Settings, trial: Trial, plan: Plan) -> Iterable[Finding]:
    from veriplan_sim._checks import findings  # noqa: PLC0415

    return findings(model, settings.budget, trial) if plan.tasks else ()


@hookimpl
def veriplan_model_check(model: Model, claim: Claim, budget: Budget) -> Outcome | None:
    if claim.form is None or claim.form.seconds is None:
        return None
    from veriplan_sim._deadlines import decide_time  # noqa: PLC0415

    return decide_time(model, claim.form, budget)


@hookimpl
def veriplan_rules() -> Iterable[Rule]:
    from veriplan_sim._rules import RULES  # noqa: PLC0415

    return RULES


@hookimpl
def veriplan_commands() -> Iterable[Command]:
    from veriplan_sim._commands import COMMANDS  # noqa: PLC0415

    return COMMANDS
