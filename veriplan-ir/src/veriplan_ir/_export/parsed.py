"""Putting questions to the later stages about a plan that is already read."""

from __future__ import annotations

from dataclasses import dataclass

from veriplan import Change, Plan, Plugins, Settings, Verifier, hookimpl


@dataclass(eq=False)
class _Parsed:
    plan: Plan

    @hookimpl(tryfirst=True)
    def veriplan_parse(self) -> Plan:
        return self.plan


def verifier_for(plan: Plan) -> Verifier:
    """Make a verifier that parses nothing and starts no model checker."""
    return Verifier(Change(plan.name, ""), Settings(stage="grounding"), Plugins([_Parsed(plan)]))
