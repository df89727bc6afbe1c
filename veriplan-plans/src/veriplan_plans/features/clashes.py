"""Tasks that a plan runs together, though they write one file or one depends on another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, groupby

from veriplan import Finding, Plan, Rule, Task, Trial, UnresolvedError
from veriplan.model import Model
from veriplan.wording import listing
from veriplan_plans.paths import written_files

PARALLEL_CLASH = Rule(
    code="parallel-clash",
    severity="warning",
    cause="Spec Kit or Kiro tasks that can run together seem to write the same file.",
    reason="Agents that work on them at once overwrite each other. Once they are done, it is info.",
    fix="Take [P] off all but the first, or give each a wave: `--fix-code parallel-clash` does so.",
    place="other",
    bad="- [ ] T001 [P] Add User in src/models.py\n- [ ] T002 [P] Add Order in src/models.py",
    good="- [ ] T001 [P] Add User in src/models.py\n- [ ] T002 Add Order in src/models.py",
    baseline=True,
    advice=True,
)

PARALLEL_DEPENDENCY = Rule(
    code="parallel-dependency",
    severity="warning",
    cause="In a Spec Kit or Kiro plan, a `[P]` task depends on a task of its own group.",
    reason="`[P]` says that it need not wait, so an agent may start it too soon.",
    fix="Take [P] off it: `--fix` does so.",
    place="other",
    bad="- [ ] T001 [P] Build\n- [ ] T002 [P] Ship (depends on T001)",
    good="- [ ] T001 [P] Build\n- [ ] T002 Ship (depends on T001)",
    baseline=True,
)

_RECENT = 20
"""A writer is compared with so many before it, which keeps the time in step with the plan."""


def clashing(model: Model) -> dict[tuple[int, ...], list[str]]:
    """Map each group of tasks that can run together to the files that they all write."""
    writers: defaultdict[str, list[int]] = defaultdict(list)
    unknown = model.doubtful if model.cyclic_waits else frozenset()
    for at in model.in_order(model.leaves):
        for name in written_files(model.plan.tasks[at]) if at not in unknown else ():
            writers[name].append(at)
    found: defaultdict[tuple[int, ...], list[str]] = defaultdict(list)
    for name, tasks in writers.items():
        groups: list[list[int]] = []
        for at in tasks:
            if groups and any(_together(model, it, at) for it in groups[-1][-_RECENT:]):
                groups[-1].append(at)
            else:
                groups.append([at])
        for group in (each for each in groups if each[1:]):
            found[tuple(sorted(group))].append(name)
    return found


def _together(model: Model, one: int, other: int) -> bool:
    """Tasks with different guards may be alternatives, as a step and its rollback are."""
    guards = {model.guards[one], model.guards[other]} - {()}
    return len(guards) < 2 and not (model.precedes(one, other) or model.precedes(other, one))


def clashes(
    model: Model, groups: dict[tuple[int, ...], list[str]], fix: Callable[[Sequence[int]], str]
) -> Iterator[Finding]:
    for group, files in groups.items():
        tasks = [model.plan.tasks[at] for at in group]
        is_open = sum(not task.checked for task in tasks) > 1
        names = listing([_placed(task) for task in tasks], most=4)
        written = listing([f"`{name}`" for name in files], most=3)
        yield PARALLEL_CLASH.finding(
            f"{names} {'can' if is_open else 'were planned to'} run together, "
            f"and {'all' if tasks[2:] else 'both'} write {written}",
            tasks[1].location,
            partial(fix, group),
            severity="warning" if is_open else "info",
            evidence="heuristic",
        )


def _placed(task: Task) -> str:
    return f"{task.label} (line {task.location.line})" if task.id else task.label


def unmarking(model: Model, trial: Trial, group: Sequence[int]) -> str:
    """Say how to part some `[P]` tasks, having tried it on a copy of the plan."""
    from veriplan_plans.fix.edits import MarkParallel  # noqa: PLC0415

    later = [model.plan.tasks[at] for at in group[1:]]
    after = trial([MarkParallel(task, parallel=False) for task in later])
    pairs = combinations(group[:_RECENT], 2)
    if after and not any(_together(after, *pair) for pair in pairs):
        return f"Take [P] off {listing([task.label for task in later])}."
    return "Have them run one after another, or merge them into one task."


def dependent(plan: Plan) -> Iterator[tuple[Task, Task]]:
    """Yield each `[P]` task that depends on one in its own group, with that one."""
    families = [*(it.tasks for it in plan.phases), *(it.subtasks for it in plan.tasks)]
    for siblings in families:
        for parallel, run in groupby(siblings, lambda task: task.parallel):
            group = list(run)
            by_id = {task.id: task for task in group}
            for task in group if parallel else ():
                awaited = (by_id.get(name) for name in _awaited(plan, task))
                if other := next((it for it in awaited if it and it is not task), None):
                    yield task, other


def _awaited(plan: Plan, task: Task) -> Iterator[str]:
    """List what a task says it depends on. `(after: ...)` is our own way to order a group."""
    lines = {each.path: each.text for each in plan.change.task_files}
    for note in (each for each in task.notes if each.key == "after"):
        place = note.location
        line = lines[place.file].split("\n", place.line)[place.line - 1]
        if not line[place.column - 1 :].lstrip("*_").lower().startswith("after:"):
            for ref in note.targets:
                with suppress(UnresolvedError):
                    yield from plan.directory.resolve(ref)


def dependencies(plan: Plan) -> Iterator[Finding]:
    for task, other in dependent(plan):
        yield PARALLEL_DEPENDENCY.finding(
            f"{task.label} is marked [P], but depends on {_placed(other)} in its own group",
            task.location,
            f"Take [P] off {task.label}.",
            severity="info" if other.checked else "warning",
        )
