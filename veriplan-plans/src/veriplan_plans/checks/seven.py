"""The seven checks of whether a plan can be turned into claims.

Each yields its findings as the strict profile rates them. `profiles` rates them for the others.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from veriplan._data.directory import UnresolvedError
from veriplan._data.finding import Finding
from veriplan._data.plan import Plan
from veriplan._data.requirements import Requirement
from veriplan._data.settings import Settings
from veriplan._data.source import Location
from veriplan._data.tasks import Task
from veriplan.hookspecs import hookimpl
from veriplan_plans.checks.scenarios import missing_keywords
from veriplan_plans.checks.suggest import Suggester
from veriplan_plans.openspec.deltas import entries
from veriplan_plans.openspec.drafts import is_draft

WAYS_FORWARD = (
    "Run `veriplan init`, and add claims such as `T1.1 SHALL succeed BEFORE T1.2 starts.`",
    "Check with --lax, which accepts requirements that only a test can decide.",
    'Link tests to requirements: @pytest.mark.requirement("Title"), then pytest --veriplan.',
)


@hookimpl(trylast=True)
def veriplan_check(plan: Plan, settings: Settings) -> Iterator[Finding]:
    if plan.change.errors:  # Whatever seems to be missing may be in the file that was not read.
        return
    yield from unique_ids(plan)
    if plan.change.standing:
        yield from complete_scenarios(plan)
    elif is_draft(plan.change, settings) and "no-shall" not in settings.severity:
        return
    elif not (plan.change.skip_specs or _only_retires(plan)):
        yield from some_shall(plan)
        yield from decidable_requirements(plan)
        yield from complete_scenarios(plan)
        yield from varied_claims(plan)
        yield from named_tasks(plan)


def _only_retires(plan: Plan) -> bool:
    """A change that only removes or renames requirements promises nothing new."""
    if plan.requirements or plan.change.unseen:
        return False
    sections = {entry.section for entry in entries(plan.change)}
    return bool(sections) and sections <= {"REMOVED", "RENAMED"}


def unique_ids(plan: Plan) -> Iterator[Finding]:
    """A sentence can name a task only by its id, and a doubled id could mean either task."""
    if not plan.tasks and plan.change.tasks:
        message = "there are no tasks here: no checkboxes, and no numbered headings"
        fix = "Write each task as `- [ ] 1.1 Do something`."
        yield Finding("no-tasks", "blocker", message, Location(plan.change.tasks.path), fix)
    first: dict[str, Task] = {}
    parts = {it.location for task in plan.tasks if task.id for it in task.subtasks if not it.id}
    for task in plan.tasks:
        if task.location in parts:  # The boxes under `### Task 1.1` go by that id.
            continue
        if not task.id:
            message = "this task has no id, so no requirement can name it"
            fix = "Number it, as in `- [ ] 1.1 Do something`."
            yield Finding("missing-task-id", "blocker", message, task.location, fix)
        elif (earlier := first.setdefault(task.id, task)) is not task:
            place = earlier.location
            where = f"on line {place.line}" if place.file == task.location.file else f"at {place}"
            message = f"{task.label} is also the id of the task {where}"
            fix = "Give one of them a new number."
            yield Finding("duplicate-task-id", "blocker", message, task.location, fix)


def some_shall(plan: Plan) -> Iterator[Finding]:
    """A change that promises nothing leaves nothing to verify."""
    if not any(requirement.binding for requirement in plan.requirements):
        documents = [*(spec for _, spec in plan.change.specs), *plan.change.documents]
        # OpenSpec refuses `skip_specs` in a change that has specs.
        skip = "" if plan.change.specs else ", or put `skip_specs: true` in .openspec.yaml"
        yield Finding(
            code="no-shall",
            severity="blocker",
            message="no requirement of this change says SHALL or MUST",
            location=Location(documents[0].path) if documents else None,
            fix=f"Add one under specs/{skip}.",
        )


def decidable_requirements(plan: Plan) -> Iterator[Finding]:
    """A model checker can decide only what names tasks and says how they stand in time."""
    suggester = Suggester(plan.tasks)
    for requirement in plan.requirements:
        yield from _decidable(requirement, suggester)
    if plan.plain:
        yield Finding(
            code="plain-plan",
            severity="blocker",
            message="no requirement names a task, so there is nothing to model-check",
            location=Location(plan.requirements[0].location.file),
            fix="\n".join(WAYS_FORWARD),
        )


def _decidable(requirement: Requirement, suggester: Suggester) -> Iterator[Finding]:
    binding = [statement for statement in requirement.statements if statement.binding]
    if not binding:
        return
    title, location, name = requirement.title, requirement.location, requirement.id
    grounded = any(each.mentions or each.formula or each.refusal for each in binding)
    temporal = any(each.temporal for each in binding)
    if not grounded:
        fix = suggester.advice(" ".join(each.text for each in binding))
        message = f'"{title}" names no task'
        yield Finding("ungrounded-requirement", "blocker", message, location, fix, requirement=name)
    if not temporal:
        message = f'"{title}" has no keyword of time or order'
        fix = "If it is about the plan, say when: BEFORE, AFTER, AT MOST ONE, IF, ALWAYS."
        yield Finding("no-temporal-keyword", "blocker", message, location, fix, requirement=name)
    for each in binding if grounded and temporal else ():
        if each.behavioural and not each.mentions:
            message = "this SHALL names no task, so only a test can decide it"
            fix = suggester.advice(each.text)
            yield Finding(
                "NonFormalizable", "warning", message, each.location, fix, requirement=name
            )


def complete_scenarios(plan: Plan) -> Iterator[Finding]:
    """A scenario without a trigger, an outcome and a promise cannot become a test."""
    for requirement in plan.requirements:
        for scenario in requirement.scenarios:
            if missing := missing_keywords(scenario):
                yield Finding(
                    code="incomplete-scenario",
                    severity="blocker",
                    message=f'the scenario "{scenario.title}" has no {" and no ".join(missing)}',
                    location=scenario.location,
                    fix="Write `- **WHEN** ...` and `- **THEN** ... SHALL ...`.",
                    requirement=requirement.id,
                )


def varied_claims(plan: Plan) -> Iterator[Finding]:
    """Claims that are nearly all alike tend to restate the task list and miss the risks."""
    found = [
        (form.category, statement.location)
        for requirement in plan.requirements
        for statement in requirement.statements
        for form in statement.forms
    ]
    for category, count in Counter(category for category, _ in found).most_common(1):
        if len(found) > 2 and count > 0.8 * len(found):
            yield Finding(
                code="one-category",
                severity="warning",
                message=f"{count:,} of {len(found):,} claims are {category}",
                location=found[0][1],
                fix="Consider what must happen IF a task fails, and what must never overlap.",
            )


def named_tasks(plan: Plan) -> Iterator[Finding]:
    """Nothing is verified about a task that no requirement names."""
    directory, names = plan.directory, set[str]()
    for ref in {r for item in plan.requirements for each in item.statements for r in each.mentions}:
        with suppress(UnresolvedError):
            names.update(directory.resolve(ref))
    named = set(directory.all_members(names))
    for position, task in enumerate(plan.tasks):
        if task.id and not task.subtasks and position not in named:
            message = f"no requirement names {task.label}"
            fix = "If its order or its failure matters, say so in a requirement."
            yield Finding("unnamed-task", "warning", message, task.location, fix)
