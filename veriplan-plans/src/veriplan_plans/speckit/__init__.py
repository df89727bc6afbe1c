"""Spec Kit's features, in `specs/NNN-name/`."""

# ruff: noqa: PLC0415

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan import hookimpl
from veriplan_plans.features.layout import Features

if TYPE_CHECKING:
    from collections.abc import Iterator

    from veriplan import Change, Citation, Finding, Layout, Plan, Project, Rule, Trial
    from veriplan.model import Model
    from veriplan_plans.features.citations import Notation

NAME = "speckit"


class SpecKit(Features):
    specs = ("spec.md",)
    design = "plan.md"
    archive = "specs/archived"
    new = "/speckit.specify"

    def notation(self) -> Notation:
        from veriplan_plans.speckit.notation import SpecKitNotation

        return SpecKitNotation()


_LAYOUT = SpecKit(NAME, "specs/[0-9][0-9][0-9]*")


@hookimpl
def veriplan_layouts() -> Layout:
    return _LAYOUT


@hookimpl
def veriplan_citations(project: Project, file: str, text: str) -> list[Citation]:
    return _LAYOUT.citations(project, file, text)


@hookimpl
def veriplan_parse(change: Change, note_keys: frozenset[str]) -> Plan | None:
    if change.layout != NAME:
        return None
    from veriplan_plans.features.parse import parse
    from veriplan_plans.speckit.spec import find_entries
    from veriplan_plans.speckit.tasks import SpecKitTasks

    return parse(change, SpecKitTasks(note_keys), find_entries)


@hookimpl
def veriplan_check(model: Model, trial: Trial) -> Iterator[Finding]:
    if model.plan.change.layout == NAME:
        from veriplan_plans.speckit.checks import findings

        yield from findings(model, trial)


@hookimpl
def veriplan_rules() -> list[Rule]:
    from veriplan_plans.features.rules import RULES
    from veriplan_plans.speckit import checks

    return [*RULES, checks.UNANSWERED_QUESTION]
