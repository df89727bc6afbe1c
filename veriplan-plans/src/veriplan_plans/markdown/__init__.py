"""Task lists and specs in Markdown."""

# ruff: noqa: PLC0415

from __future__ import annotations

from typing import TYPE_CHECKING

from veriplan import Extension, hookimpl

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable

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


@hookimpl(tryfirst=True)
def veriplan_extensions() -> Extension:
    return Extension("check", _around_check, _arguments)


def _arguments(parser: ArgumentParser) -> None:
    advice = "read tasks and requirements as one text"
    parser.add_argument("--stdin", action="store_true", help=advice)


def _around_check(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    if "-" in args.targets:
        args.stdin, args.targets = True, [each for each in args.targets if each != "-"]
    if args.stdin:
        from veriplan_plans.markdown.stdin import use_stdin

        use_stdin(args)
    return proceed(args)
