"""The findings that both formats give, and the checks that need nothing of either."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from veriplan import Finding, Plan, Rule, Task
from veriplan.wording import listing
from veriplan_plans.features.clashes import PARALLEL_CLASH, PARALLEL_DEPENDENCY

OPEN_SUBTASK = Rule(
    code="open-subtask",
    severity="warning",
    cause="In a Spec Kit or Kiro plan, a task is ticked and a required task under it is not.",
    reason="The work looks finished, so nobody comes back to the open task.",
    fix="Finish and tick the child, or untick the parent.",
    place="other",
    bad="- [x] 1. Build\n  - [ ] 1.1 Compile",
    good="- [x] 1. Build\n  - [x] 1.1 Compile",
    baseline=True,
)

UNKNOWN_REQUIREMENT = Rule(
    code="unknown-requirement",
    severity="warning",
    cause="A Spec Kit or Kiro task cites a requirement or a story that its feature does not have.",
    reason="Either the number is wrong, or the requirement has been renumbered or removed.",
    fix="Correct the number, or add the requirement.",
    place="other",
    bad="Requirement 1 has two criteria, and a task says `_Requirements: 1.3_`.",
    good="The task says `_Requirements: 1.2_`.",
    baseline=True,
)

UNCITED_REQUIREMENT = Rule(
    code="uncited-requirement",
    severity="info",
    cause="Some requirements of a Spec Kit or Kiro plan are cited by tasks, and others by none.",
    reason="It is a measure of coverage, and no fault: the work may be planned but not cited.",
    fix="Cite each in the task that meets it, or add such a task.",
    place="other",
    bad="Requirement 1 has two criteria, and the only task says `_Requirements: 1.1_`.",
    good="The task says `_Requirements: 1.1, 1.2_`.",
    baseline=True,
)

RULES = (
    PARALLEL_CLASH,
    PARALLEL_DEPENDENCY,
    OPEN_SUBTASK,
    UNKNOWN_REQUIREMENT,
    UNCITED_REQUIREMENT,
)


def open_subtasks(plan: Plan, is_optional: Callable[[Task], bool]) -> Iterator[Finding]:
    for task in (each for each in plan.tasks if each.checked):
        if left := [it for it in task.subtasks if not (it.checked or is_optional(it))]:
            names = listing([f"{it.label} (line {it.location.line})" for it in left], most=4)
            yield OPEN_SUBTASK.finding(
                f"{task.label} is ticked, but {names} under it {'are' if left[1:] else 'is'} not",
                task.location,
                f"Tick what is done. If work is left, untick {task.label}.",
            )


def uncited(plan: Plan, cited: Collection[str]) -> Iterator[Finding]:
    """Count, in one finding, the numbered requirements whose titles are not among `cited`."""
    numbered = [each for each in plan.requirements if " " not in each.title]
    left = [each for each in numbered if each.title not in cited]
    if 0 < len(left) < len(numbered):
        names = listing([each.title for each in left], most=6)
        yield UNCITED_REQUIREMENT.finding(
            f"no task cites {len(left):,} of the {len(numbered):,} requirements: {names}",
            left[0].location,
            "Cite each in the task that meets it, or add such a task.",
            evidence="heuristic",
        )
