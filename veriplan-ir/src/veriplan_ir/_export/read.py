"""From an IR file to a plan."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from veriplan import Change, Document, Finding, Plan, Retired, Unread
from veriplan_ir._export.parsed import verifier_for
from veriplan_ir._export.read_requirements import confirm_meanings, read_requirements
from veriplan_ir._export.read_tasks import confirm_order, read_phases
from veriplan_ir._export.records import Record, load
from veriplan_ir._export.settings import settings_files

_UNREAD: dict[str, Literal["claim", "order"]] = {
    "misspelt-note": "order",
    "indented-block": "order",
    "stray-shall": "claim",
    "misspelt-requirement": "claim",
}
"""A stored file may tell of text that its export left out. What rests on that must not pass."""


def read_ir(change: Change, document: Document) -> Plan:
    """Raise `InputError` if the file is no IR, or if its parts disagree."""
    ir = load(document)
    change = replace(
        change,
        name=ir.get("name", change.name),
        others=settings_files(ir),
        skip_specs=ir.get("skip_specs", False),
        standing=ir.get("standing", False),
    )
    plan = Plan(change, read_phases(ir))
    confirm_order(ir, plan)
    records = ir.get("requirements", ())
    plan = replace(
        plan,
        requirements=tuple(read_requirements(records, plan)),
        retired=tuple(
            Retired(each["capability"], each["title"], each.location, each.get("successor"))
            for each in ir.get("retired", ())
        ),
        findings=tuple(_findings(ir)),
    )
    translator = verifier_for(plan)
    for record, requirement in zip(records, plan.requirements, strict=True):
        confirm_meanings(record, translator.claims(requirement))
    return plan


def _findings(ir: Record) -> Iterator[Finding]:
    for each in ir.get("findings", ()):
        fields = {key: value for key, value in each.items() if key not in ("file", "line")}
        kind = _UNREAD.get(each["code"]) if fields.get("evidence") != "heuristic" else None
        yield Finding(location=each.location, unread=kind and Unread(kind), **fields)
    if not ir["tasks"] and not ir.get("standing"):
        fix = "List each under `tasks`, with an `id`."
        yield Finding("no-tasks", "blocker", "there are no tasks here", ir.place("tasks"), fix)
