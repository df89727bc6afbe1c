"""From references to the plan's own names, and why a statement cannot be checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

from veriplan import (
    Claim,
    Finding,
    Form,
    Grounding,
    Plan,
    Ref,
    Refusal,
    Rule,
    Settings,
    Statement,
    Unread,
    UnresolvedError,
)
from veriplan.logic import Compare, contains, names_in, show, walk
from veriplan.model import ComparisonError, Model, sides
from veriplan.wording import label
from veriplan_plans.sentences.examples import ORDER, TWO_TASKS

_LOST = Unread("claim")


UNKNOWN_TASK = Rule(
    code="unknown-task",
    severity="blocker",
    cause="A sentence or note names a task or phase that does not exist.",
    reason=(
        "The claim or the wait is about nothing, and veriplan does not guess which task was meant."
    ),
    fix="Correct the id.",
    tasks=TWO_TASKS,
    bad="T1.1 SHALL complete BEFORE T1.3.",
    good=ORDER,
    lowest="blocker",
)


def ground(plan: Plan, statement: Statement) -> Grounding:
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
            UNKNOWN_TASK.finding(error.message, statement.location, error.fix, unread=_LOST)
            for error in errors
            if not error.doubled
        )
        return Grounding(names, errors[0].message, findings)
    return Grounding(names)


UNREADABLE_SENTENCE = Rule(
    code="unreadable-sentence",
    severity="blocker",
    cause="A sentence is about the plan but fits no form, or has two meanings that differ here.",
    reason="To drop or guess a word could turn a violation into a pass.",
    fix="Use one of the forms that are shown, or mark it `<!-- veriplan: behaviour -->`.",
    tasks=TWO_TASKS,
    bad="T1.1 SHALL complete BEFOR T1.2.",
    good=ORDER,
    lowest="blocker",
)


def refusals(
    model: Model, settings: Settings, claims: Callable[[Statement], Sequence[Claim]]
) -> Iterator[Finding]:
    """Report what was refused here, unless another plugin has translated it since."""
    plan = model.plan
    for requirement in () if plan.change.standing else plan.requirements:
        for statement in requirement.statements:
            if not any(claim.problem for claim in claims(statement)):
                continue
            yield from bad_comparisons(model, statement, requirement.id)
            refusal = statement.refusal
            if not refusal and settings.stage != "convertibility":
                refusal = self_reference(plan, statement, ground(plan, statement))
            if refusal:
                yield UNREADABLE_SENTENCE.finding(
                    f"cannot read this: {refusal.reason}",
                    refusal.location or statement.location,
                    refusal.fix,
                    requirement=requirement.id,
                    unread=_LOST,
                )


def self_reference(plan: Plan, statement: Statement, grounding: Grounding) -> Refusal | None:
    """Refuse a form that has one task on both of its sides."""
    for form in () if grounding.problem else statement.forms:
        if reason := _against_itself(plan, grounded(form, grounding.names)):
            return Refusal(reason, "Name different tasks on each side.")
    return None


def grounded(form: Form[Ref], names: Mapping[Ref, tuple[str, ...]]) -> Form[str]:
    """A reference that the sentence does not spell out, as for `any other task`, is one name."""
    left, right = (
        tuple(name for ref in side for name in names.get(ref) or (ref.first,))
        for side in (form.left, form.right)
    )
    return Form(form.kind, left, right, form.state, form.seconds, form.marks, form.most, form.doubt)


def _against_itself(plan: Plan, form: Form[str]) -> str | None:
    directory = plan.directory
    shared: list[str] = []
    if "from-start" in form.marks and form.left == form.right:  # It says how long they take.
        return None
    if form.kind in ("if-run", "not-after") and form.state != "active":
        # `IF phase 2 fails THEN T2.5 SHALL run` makes sense.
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


BAD_COMPARISON = Rule(
    code="bad-comparison",
    severity="blocker",
    cause="A formula names an unknown variable or word, or compares values that do not fit.",
    reason="The comparison could never be true, so its opposite would hold for no good reason.",
    fix="Correct the name, or compare values of one kind. Only integers have an order.",
    tasks="- [ ] 1.1 Migrate (sets: version=2)\n- [ ] 1.2 Ship (needs: 1.1)",
    bad="It SHALL be so:\n\n```invariant\nactive(T1.2) -> verison >= 2\n```",
    good="It SHALL be so:\n\n```invariant\nactive(T1.2) -> version >= 2\n```",
)


def bad_comparisons(model: Model, statement: Statement, owner: str | None) -> Iterator[Finding]:
    """A misspelt name would make a comparison always false, and its opposite always true."""
    if not statement.formula or model.variables.findings:
        return
    for node in dict.fromkeys(it for it in walk(statement.formula) if isinstance(it, Compare)):
        if all(map(model.plan.directory.task, names_in(node))):  # Grounding reports the others.
            try:
                sides(model, node)
            except ComparisonError as error:
                message, place = f"cannot decide `{show(node)}`: {error.reason}", statement.location
                yield BAD_COMPARISON.finding(
                    message,
                    place,
                    error.fix,
                    requirement=owner,
                    unread=_LOST,
                )


def comparison_problem(model: Model, statement: Statement) -> str | None:
    """Say why a statement's comparisons cannot be decided, if they cannot."""
    if not statement.formula or not contains(statement.formula, Compare):
        return None
    if unread := model.variables.findings:
        return f"the plan's variables are in doubt: {unread[0].message}"
    return next((each.message for each in bad_comparisons(model, statement, None)), None)
