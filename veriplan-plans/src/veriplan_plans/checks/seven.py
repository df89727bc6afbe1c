"""The seven checks of whether a plan can be turned into claims."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from veriplan import (
    Claim,
    Finding,
    Location,
    Plan,
    Ref,
    Requirement,
    Rule,
    Scenario,
    Settings,
    Statement,
    Task,
    UnresolvedError,
)
from veriplan.layout import default_layout
from veriplan.wording import narrow
from veriplan_plans.checks.drafts import is_draft
from veriplan_plans.checks.suggest import Suggester
from veriplan_plans.features.layout import is_feature, makes_claims
from veriplan_plans.sentences.examples import ORDER, TWO_TASKS
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy

_WAYS_FORWARD = (
    "Run `veriplan init`, and add claims such as `T1.1 SHALL succeed BEFORE T1.2 starts.`",
    "Check with --lax, which accepts requirements that only a test can decide.",
    "Run `veriplan link` to find the tests that already check these requirements.",
)


def seven_checks(
    plan: Plan, settings: Settings, claims: Callable[[Statement], Sequence[Claim]]
) -> Iterator[Finding]:
    if plan.change.errors:  # Whatever seems to be missing may be in the file that was not read.
        return
    # Nothing asks a Spec Kit or Kiro plan to name its tasks, until it makes a claim.
    by_id = not is_feature(plan.change) or settings.profile != "lax" or makes_claims(plan)
    yield from (each for each in unique_ids(plan) if by_id or each.rule is not MISSING_TASK_ID)
    if plan.change.standing:
        yield from complete_scenarios(plan)
    elif is_draft(plan.change, settings) and "no-shall" not in settings.severity:
        return
    elif not (plan.change.skip_specs or only_retires(plan)):
        requirements = []
        for item in plan.requirements:
            final = tuple(_as_translated(it, claims(it)) for it in item.statements)
            requirements.append(
                item if final == item.statements else replace(item, statements=final)
            )
        yield from some_shall(plan)
        yield from decidable_requirements(plan, requirements)
        yield from complete_scenarios(plan)
        yield from varied_claims(requirements)
        yield from named_tasks(plan, requirements)


def checklist(plan: Plan, settings: Settings) -> tuple[Rule, ...]:
    """List the rules of the checks that apply to a plan."""
    ids = NO_TASKS, MISSING_TASK_ID, DUPLICATE_TASK_ID
    if plan.change.errors:
        return ()
    if plan.change.standing:
        return (INCOMPLETE_SCENARIO,)
    if plan.change.skip_specs or is_draft(plan.change, settings):
        return ids
    claims = NO_SHALL, UNGROUNDED_REQUIREMENT, PLAIN_PLAN, NO_TEMPORAL_KEYWORD, ONE_CATEGORY
    return (*ids, *claims, INCOMPLETE_SCENARIO, UNNAMED_TASK)


def _as_translated(statement: Statement, claims: Sequence[Claim]) -> Statement:
    """Follow the final claims where a plugin read a statement otherwise than the parser did."""
    modelled = [claim for claim in claims if claim.formula or claim.form]
    parsed = statement.forms or statement.formula
    if modelled and not parsed:
        named = (Ref(name) for claim in modelled for name in claim.tasks)
        return replace(
            statement,
            formula=modelled[0].formula,
            mentions=(*statement.mentions, *named),
            temporal=True,
            behavioural=False,
            refusal=None,
        )
    if (parsed or statement.refusal) and all(it.category == "behavioural" for it in claims):
        text, location, binding = statement.text, statement.location, statement.binding
        return Statement(text, location, binding, behavioural=True, mentions=statement.mentions)
    return statement


def only_retires(plan: Plan) -> bool:
    """A change that only removes or renames requirements promises nothing new."""
    return bool(plan.retired) and not (plan.requirements or plan.change.unseen)


NO_TASKS = Rule(
    code="no-tasks",
    severity="blocker",
    cause="There are no tasks.",
    reason="With no tasks there is no plan to check a requirement against.",
    fix="Write each task as a checkbox.",
    place="tasks",
    bad="- Build",
    good="- [ ] 1.1 Build",
    check=1,
    moderate="blocker",
    lax="warning",
    baseline=True,
)


MISSING_TASK_ID = Rule(
    code="missing-task-id",
    severity="blocker",
    cause="A task has no id.",
    reason="No requirement or note can name a task that has no id.",
    fix="Number the task.",
    place="tasks",
    bad="- [ ] Build",
    good="- [ ] 1.1 Build",
    check=1,
    moderate="blocker",
    lax="warning",
    baseline=True,
    merged="{count:,} tasks have no id; this is the first",
)


DUPLICATE_TASK_ID = Rule(
    code="duplicate-task-id",
    severity="blocker",
    cause="Two tasks have one id. A claim on it is `unchecked`.",
    reason="A sentence that names a doubled id could mean either task.",
    fix="Give one of them a new number.",
    place="tasks",
    bad="- [ ] 1.1 Build\n- [ ] 1.1 Ship",
    good=TWO_TASKS,
    check=1,
    moderate="blocker",
    lax="warning",
    baseline=True,
)


def unique_ids(plan: Plan) -> Iterator[Finding]:
    """A sentence can name a task only by its id, and a doubled id could mean either task."""
    if not plan.tasks and plan.change.tasks:
        message = "there are no tasks here: no checkboxes, and no numbered headings"
        fix = "Write each task as `- [ ] 1.1 Do something`."
        yield NO_TASKS.finding(message, Location(plan.change.tasks.path), fix)
    first: dict[str, Task] = {}
    parts = {it.location for task in plan.tasks if task.id for it in task.subtasks if not it.id}
    for task in plan.tasks:
        if task.location in parts:  # The boxes under `### Task 1.1` go by that id.
            continue
        if not task.id:
            message = "this task has no id, so no requirement can name it"
            fix = "Number it, as in `- [ ] 1.1 Do something`."
            yield MISSING_TASK_ID.finding(message, task.location, fix)
        elif (earlier := first.setdefault(task.id, task)) is not task:
            place = earlier.location
            where = f"on line {place.line}" if place.file == task.location.file else f"at {place}"
            message = f"{task.label} is also the id of the task {where}"
            fix = "Give one of them a new number."
            yield DUPLICATE_TASK_ID.finding(message, task.location, fix)


NO_SHALL = Rule(
    code="no-shall",
    severity="blocker",
    cause="No requirement says SHALL or MUST.",
    reason="A change that promises nothing has nothing to verify.",
    fix="State each promise with SHALL or MUST.",
    tasks=TWO_TASKS,
    bad="The build comes first.",
    good=ORDER,
    check=2,
    moderate="blocker",
    lax="warning",
    baseline=True,
)


def some_shall(plan: Plan) -> Iterator[Finding]:
    """A change that promises nothing leaves nothing to verify."""
    if not any(requirement.binding for requirement in plan.requirements):
        documents = [*(spec for _, spec in plan.change.specs), *plan.change.documents]
        layout = default_layout(plan.change.layout)
        how = "" if plan.change.specs else layout.skip_specs
        where = "under specs/" if layout.default else "to its spec"
        yield NO_SHALL.finding(
            message="no requirement of this change says SHALL or MUST",
            location=Location(documents[0].path) if documents else None,
            fix=f"Add one {where}, or {how}." if how else f"Add one {where}.",
        )


UNGROUNDED_REQUIREMENT = Rule(
    code="ungrounded-requirement",
    severity="blocker",
    cause="A requirement names no task.",
    reason="Only a sentence that names tasks can be checked against the plan.",
    fix="Name the tasks, or link a test to the requirement.",
    place="spec",
    tasks=TWO_TASKS,
    bad=(
        "### Requirement: Build\n"
        "T1.1 SHALL ALWAYS run.\n"
        "### Requirement: Order\n"
        "The build SHALL complete BEFORE the release."
    ),
    good=(
        "### Requirement: Build\n"
        "T1.1 SHALL ALWAYS run.\n"
        "### Requirement: Order\n"
        "T1.1 SHALL complete BEFORE T1.2."
    ),
    check=3,
    moderate="warning",
    lax="info",
    baseline=True,
    lifted_by_link=True,
    usual=True,
)


PLAIN_PLAN = Rule(
    code="plain-plan",
    severity="blocker",
    cause="No requirement names a task.",
    reason="Nothing ties the promises to the plan, so there is nothing to model-check.",
    fix="Name tasks (`veriplan init` teaches how), link tests, or use `--lax`.",
    tasks=TWO_TASKS,
    bad="The build SHALL complete BEFORE the release.",
    good=ORDER,
    check=3,
    moderate="warning",
    lax="info",
    baseline=True,
    lifted_by_link=True,
    sums_up="That is usual for OpenSpec, but strict mode asks for more. You can:",
)


NO_TEMPORAL_KEYWORD = Rule(
    code="no-temporal-keyword",
    severity="blocker",
    cause="A requirement has no keyword of time or order, and no formula.",
    reason=(
        "A plan says when tasks run, not what they do, so it can keep only a promise of "
        "time or order."
    ),
    fix="Say when the task runs, or link a test to the requirement.",
    tasks=TWO_TASKS,
    bad="T1.1 SHALL build the app.",
    good="T1.1 SHALL build the app BEFORE T1.2 SHALL run.",
    check=4,
    moderate="warning",
    lax="info",
    baseline=True,
    lifted_by_link=True,
    usual=True,
)


NON_FORMALIZABLE = Rule(
    code="NonFormalizable",
    severity="warning",
    cause="In a requirement that passes checks 3 and 4, one SHALL names no task.",
    reason="The requirement looks checked, but nothing decides this sentence of it.",
    fix="Link a test to the requirement, or move the sentence to one of its own.",
    tasks=TWO_TASKS,
    bad="T1.1 SHALL complete BEFORE T1.2. The app SHALL print its version.",
    good=ORDER,
    moderate="info",
    lax="info",
    baseline=True,
    lifted_by_link=True,
)


def decidable_requirements(plan: Plan, requirements: Sequence[Requirement]) -> Iterator[Finding]:
    """A model checker can decide only what names tasks and says how they stand in time."""
    suggester = Suggester(plan.tasks)
    for requirement in requirements:
        yield from _decidable(requirement, suggester)
    statements = [each for item in requirements for each in item.statements]
    if any(each.binding for each in statements) and not any(
        each.mentions or each.formula for each in statements
    ):
        yield PLAIN_PLAN.finding(
            message="no requirement names a task, so there is nothing to model-check",
            location=Location(plan.requirements[0].location.file),
            fix="\n".join(_WAYS_FORWARD),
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
        yield UNGROUNDED_REQUIREMENT.finding(message, location, fix, requirement=name)
    if not temporal:
        message = f'"{title}" has no keyword of time or order'
        fix = "If it is about the plan, say when: BEFORE, AFTER, AT MOST ONE, IF, ALWAYS."
        yield NO_TEMPORAL_KEYWORD.finding(message, location, fix, requirement=name)
    for each in binding if grounded and temporal else ():
        if each.behavioural and not each.mentions:
            message = "this SHALL names no task, so only a test can decide it"
            fix = suggester.advice(each.text)
            yield NON_FORMALIZABLE.finding(message, each.location, fix, requirement=name)


INCOMPLETE_SCENARIO = Rule(
    code="incomplete-scenario",
    severity="blocker",
    cause="A scenario lacks WHEN, THEN, or one of SHALL, MUST, SHOULD and MAY.",
    reason="Without a trigger and a promised result, a scenario cannot become a test.",
    fix="Add the missing part.",
    place="spec",
    bad=(
        "### Requirement: Order\nThe app SHALL start.\n#### Scenario: Usual\n- **WHEN** it is run"
    ),
    good=(
        "### Requirement: Order\n"
        "The app SHALL start.\n"
        "#### Scenario: Usual\n"
        "- **WHEN** it is run\n"
        "- **THEN** it SHALL print its version"
    ),
    check=5,
    moderate="warning",
    lax="info",
    baseline=True,
    lifted_by_link=True,
    usual=True,
)


def complete_scenarios(plan: Plan) -> Iterator[Finding]:
    """A scenario without a trigger, an outcome and a promise cannot become a test."""
    for requirement in plan.requirements:
        for scenario in requirement.scenarios:
            if missing := missing_keywords(scenario):
                yield INCOMPLETE_SCENARIO.finding(
                    message=f'the scenario "{scenario.title}" has no {" and no ".join(missing)}',
                    location=scenario.location,
                    fix="Write `- **WHEN** ...` and `- **THEN** ... SHALL ...`.",
                    requirement=requirement.id,
                )


_KEYWORDS = {
    name: lazy(rf"(?:(?<![A-Za-z])(?:{shouted})|(?i:{anyhow}))(?![A-Za-z])", re.MULTILINE)
    for name, shouted, anyhow in (
        ("WHEN", "WHEN", r"^[*_]{0,3}when"),
        ("THEN", "THEN", r"^[*_]{0,3}then"),
        ("SHALL, MUST, SHOULD or MAY", "SHALL|MUST|SHOULD|MAY", r"\bshall"),
    )
}


def missing_keywords(scenario: Scenario) -> list[str]:
    text = narrow("\n".join(hide_code(step.text) for step in scenario.steps))
    return [name for name, pattern in _KEYWORDS.items() if not pattern.search(text)]


ONE_CATEGORY = Rule(
    code="one-category",
    severity="warning",
    cause="Of three or more claims, over 80% are of one category.",
    reason="Claims of one kind leave other risks unchecked, such as what follows a failure.",
    fix="Add a claim of another kind, if one matters.",
    tasks="- [ ] 1.1 Build\n- [ ] 1.2 Ship\n- [ ] 1.3 Roll back (on-failure: 1.2)",
    bad=(
        "T1.1 SHALL complete BEFORE T1.2.\n"
        "T1.2 SHALL complete BEFORE T1.3.\n"
        "T1.1 SHALL complete BEFORE T1.3."
    ),
    good=(
        "T1.1 SHALL complete BEFORE T1.2.\n"
        "T1.2 SHALL complete BEFORE T1.3.\n"
        "IF T1.2 fails THEN T1.3 SHALL run."
    ),
    check=6,
    moderate="warning",
    lax="info",
    baseline=True,
)


def varied_claims(requirements: Sequence[Requirement]) -> Iterator[Finding]:
    """Claims that are nearly all alike tend to restate the task list and miss the risks."""
    found = [
        (form.category, statement.location)
        for requirement in requirements
        for statement in requirement.statements
        for form in statement.forms
    ]
    for category, count in Counter(category for category, _ in found).most_common(1):
        if len(found) > 2 and count > 0.8 * len(found):
            yield ONE_CATEGORY.finding(
                message=f"{count:,} of {len(found):,} claims are {category}",
                location=found[0][1],
                fix="Consider what must happen IF a task fails, and what must never overlap.",
            )


UNNAMED_TASK = Rule(
    code="unnamed-task",
    severity="warning",
    cause="A task is named by no requirement.",
    reason="The task could be moved or dropped, and no verdict would change.",
    fix="Name it in a claim, if its place in the plan matters.",
    tasks=TWO_TASKS,
    bad="T1.1 SHALL ALWAYS run.",
    good=ORDER,
    check=7,
    moderate="warning",
    lax="info",
    baseline=True,
    usual=True,
)


def named_tasks(plan: Plan, requirements: Sequence[Requirement]) -> Iterator[Finding]:
    """Nothing is verified about a task that no requirement names."""
    directory, names = plan.directory, set[str]()
    for ref in {r for item in requirements for each in item.statements for r in each.mentions}:
        with suppress(UnresolvedError):
            names.update(directory.resolve(ref))
    named = set(directory.all_members(names))
    for position, task in enumerate(plan.tasks):
        if task.id and not task.subtasks and position not in named:
            message = f"no requirement names {task.label}"
            fix = "If its order or its failure matters, say so in a requirement."
            yield UNNAMED_TASK.finding(message, task.location, fix)
