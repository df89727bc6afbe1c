"""Task lists and specs in Markdown."""

# ruff: noqa: PLC0415

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan import hookimpl

if TYPE_CHECKING:
    from veriplan import Change, Plan, Rule


@hookimpl(trylast=True)
def veriplan_parse(change: Change, note_keys: frozenset[str]) -> Plan | None:
    from veriplan_plans.markdown.parse import parse

    return None if change.file else parse(change, note_keys)


@hookimpl(trylast=True)
def veriplan_add_sentence(sentence: str, change: Change | None) -> Change | None:
    from veriplan_plans.markdown.parse import alone, with_sentence

    if change is None:
        return alone(sentence)
    return None if change.file else with_sentence(change, sentence)


@hookimpl
def veriplan_rules() -> list[Rule]:
    from veriplan import Rule
    from veriplan_plans.markdown import mask, notes, phases, spec, statements, tasks, unread_tasks

    modules = (mask, notes, phases, spec, statements, tasks, unread_tasks)
    return [it for module in modules for it in vars(module).values() if isinstance(it, Rule)]
