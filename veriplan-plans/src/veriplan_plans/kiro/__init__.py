"""Kiro's features, in `.kiro/specs/name/`."""

# ruff: noqa: PLC0415

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan import hookimpl
from veriplan_plans.features.layout import Features

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from veriplan import Change, ChangeReport, Citation, Finding, Layout, Plan, Project, Rule, Trial
    from veriplan.model import Model
    from veriplan_plans.features.citations import Notation
    from veriplan_plans.fix.safe import SafeFix

NAME = "kiro"


class Kiro(Features):
    specs = ("requirements.md", "bugfix.md")
    design = "design.md"
    archive = ".kiro/specs/archive"

    def repairs(self, report: ChangeReport, asked: Collection[str]) -> Iterable[SafeFix]:
        from veriplan_plans.kiro.fixes import new_waves

        return [*super().repairs(report, asked), *new_waves(report, asked)]

    def notation(self) -> Notation:
        from veriplan_plans.kiro.notation import KiroNotation

        return KiroNotation()


_LAYOUT = Kiro(NAME, ".kiro/specs/*")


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
    from veriplan_plans.kiro.spec import find_entries
    from veriplan_plans.kiro.tasks import KiroTasks

    return parse(change, KiroTasks(note_keys), find_entries)


@hookimpl
def veriplan_check(model: Model, trial: Trial) -> Iterator[Finding]:
    if model.plan.change.layout == NAME:
        from veriplan_plans.kiro.checks import findings

        yield from findings(model, trial)


@hookimpl
def veriplan_rules() -> list[Rule]:
    from veriplan_plans.features.rules import RULES
    from veriplan_plans.kiro import waves

    return [*RULES, waves.SKIPPED_CHECKPOINT, waves.UNSCHEDULED_TASK, waves.UNREADABLE_WAVES]
