"""From a feature's files to a plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from veriplan import Change, Directory, Finding, InputError, Phase, Plan
from veriplan_plans.features.layout import makes_claims
from veriplan_plans.features.spec import EntryFinder, read_specs
from veriplan_plans.features.tasks import TaskReader
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.markdown.notes import MISSPELT_NOTE
from veriplan_plans.markdown.parse import SOURCE
from veriplan_plans.markdown.spec import SpecReader


def parse(change: Change, tasks: TaskReader, find_entries: EntryFinder) -> Plan:
    errors = list(change.errors)
    phases: tuple[Phase, ...] = ()
    try:
        phases = tasks.read(change)
    except InputError as error:
        errors.append(error)
    directory = Directory(phases)
    findings: list[Finding] = [*tasks.findings]
    specs = [document for name, document in change.specs if name != SOURCE]
    requirements = read_specs(change.name, specs, find_entries, directory, findings, errors)
    asked = SpecReader(directory, standing=False)  # `explain` adds its sentence in OpenSpec's form.
    for name, document in change.specs:
        if name == SOURCE:
            asked.read(name, outline(document).blocks)
    plan = Plan(
        change=replace(change, errors=tuple(errors)),
        phases=phases,
        requirements=tuple(tasks.reviewed(each) for each in (*requirements, *asked.requirements)),
        findings=tuple(dict.fromkeys((*findings, *asked.findings))),
    )
    return (
        plan
        if makes_claims(plan)
        else replace(plan, findings=tuple(_with_no_claims(plan.findings)))
    )


def _with_no_claims(findings: Iterable[Finding]) -> Iterator[Finding]:
    """In a plan that says nothing to veriplan, `(Fail-Fast)` is likely English, and no slip."""
    for each in findings:
        is_english = each.rule is MISSPELT_NOTE and "marker" not in each.message
        yield each.changed(severity="info") if is_english else each
