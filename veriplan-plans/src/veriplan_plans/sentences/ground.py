"""The ground stage: from references to the plan's own names."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

from veriplan._data.claim import Grounding
from veriplan._data.directory import UnresolvedError
from veriplan._data.finding import Finding, Unread
from veriplan._data.names import Ref, label
from veriplan._data.plan import Plan
from veriplan._data.requirements import Form, Statement
from veriplan.hookspecs import hookimpl


@hookimpl(trylast=True)
def veriplan_ground(plan: Plan, statement: Statement) -> Grounding:
    if plan.change.standing:
        return Grounding({})
    if statement.mentions and plan.change.errors and not plan.tasks:
        return Grounding({}, "the plan's tasks could not be read")
    names: dict[Ref, tuple[str, ...]] = {}
    errors = []
    for ref in statement.mentions:
        try:
            names[ref] = plan.directory.resolve(ref)
        except UnresolvedError as error:
            errors.append(error)
    if errors:
        findings = tuple(
            _refusal("unknown-task", error.message, statement, error.fix)
            for error in errors
            if not error.doubled
        )
        return Grounding(names, errors[0].message, findings)
    for form in statement.forms:
        if reason := _against_itself(plan, grounded(form, names)):
            message, fix = f"cannot read this: {reason}", "Name different tasks on each side."
            finding = _refusal("unreadable-sentence", message, statement, fix)
            return Grounding(names, reason, (finding,))
    return Grounding(names)


def _refusal(code: str, message: str, statement: Statement, fix: str) -> Finding:
    return Finding(code, "blocker", message, statement.location, fix, unread=Unread("claim"))


def grounded(form: Form[Ref], names: Mapping[Ref, tuple[str, ...]]) -> Form[str]:
    left, right = (tuple(n for ref in side for n in names[ref]) for side in (form.left, form.right))
    return Form(form.kind, left, right, form.state, form.seconds)


def _against_itself(plan: Plan, form: Form[str]) -> str | None:
    directory = plan.directory
    shared: list[str] = []
    if form.kind in ("if-run", "if-not"):  # `IF phase 2 fails THEN T2.5 SHALL run` makes sense.
        shared = [label(name) for name in sorted(set(form.left).intersection(form.right))]
    elif form.right:
        both = set(directory.all_members(form.left)).intersection(directory.all_members(form.right))
        shared = [plan.tasks[position].label for position in sorted(both)]
    elif form.kind in ("together", "one-of"):
        members = sorted(position for name in form.left for position in directory.members(name))
        twice = [first for first, second in pairwise(members) if first == second]
        shared = [plan.tasks[position].label for position in twice]
        if len(form.left) == 1:
            shared = [label(form.left[0])]
    return f"it sets {shared[0]} against itself" if shared else None
