"""The parse stage: Markdown to a plan."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from veriplan import Change, Directory, Finding, InputError, Phase, Plan, Unread
from veriplan_plans.markdown.blocks import outline
from veriplan_plans.markdown.notes import DATA_KEYS
from veriplan_plans.markdown.phases import read_phases, refuse_too_many_tasks
from veriplan_plans.markdown.spec import SpecReader
from veriplan_plans.markdown.unread_tasks import UnreadTasks


def parse(change: Change, note_keys: frozenset[str]) -> Plan:
    outline_of = cache(outline)  # On standard input, one document is both tasks and spec.
    errors = list(change.errors)
    findings: list[Finding] = []
    phases: tuple[Phase, ...] = ()
    try:
        for document in change.task_files:
            refuse_too_many_tasks(document)
        outlines = {each: outline_of(each) for each in change.task_files}
        keys = DATA_KEYS | note_keys
        phases, findings, prose = read_phases({it: outlines[it].blocks for it in outlines}, keys)
        if any(document in outlines for _, document in change.specs):
            prose = [each for each in prose if each.kind == "task" or each.own]
        findings += UnreadTasks(Plan(change, phases), keys).findings(prose)
        for finding in (finding for each in outlines.values() for finding in each.findings):
            findings.append(replace(finding, unread=Unread("task", tasks=())))
    except InputError as error:
        errors.append(error)
    specs = SpecReader(Directory(phases), standing=change.standing)
    for capability, document in change.specs:
        try:
            specs.read(capability, outline_of(document).blocks)
            hidden = outline_of(document).findings if document not in change.task_files else ()
            findings += (replace(each, unread=Unread("claim")) for each in hidden)
        except InputError as error:
            errors.append(error)
    return Plan(
        change=replace(change, errors=tuple(errors)),
        phases=phases,
        requirements=tuple(specs.requirements),
        retired=tuple(specs.retired),
        findings=tuple(dict.fromkeys((*findings, *specs.findings))),
    )
