"""This plugin's findings: guesses from the wording of tasks, and data flow if a plan declares any.

Every check runs this module, so it imports the rest only for a plan that needs it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from veriplan import Budget, Finding, Trial
from veriplan.model import GaveUpError, Meter, Model
from veriplan_plans.features.layout import is_feature

_LOOP = 3


def findings(model: Model, budget: Budget, trial: Trial) -> Iterator[Finding]:
    yield from _repeated_steps(model)
    yield from _shared_files(model, budget)
    plan = model.plan
    has_notes = any(it.value and not it.targets for task in plan.tasks for it in task.notes)
    has_settings = any(
        each.path.endswith(("veriplan.yaml", "veriplan.yml")) for each in plan.change.others
    )
    if has_notes or has_settings or plan.unread:
        from veriplan_sim._flow.findings import data_flow  # noqa: PLC0415

        yield from data_flow(model, budget, trial)


def _repeated_steps(model: Model) -> Iterator[Finding]:
    """The same words three times under one parent are a loop, written out.

    Under different headings, the same words are most often about different things.
    """
    plan = model.plan
    alike: defaultdict[str, list[int]] = defaultdict(list)
    for task in model.leaves:
        alike[plan.tasks[task].text.casefold().rstrip(".")].append(task)
    for text, tasks in alike.items():
        # One word is a placeholder, and tasks whose notes on data differ do different work.
        if len(tasks) < _LOOP or " " not in text:
            continue
        steps: defaultdict[object, list[int]] = defaultdict(list)
        for task in tasks:
            parents = tuple(plan.directory.lineage(task)[1:])
            data = tuple(str(note) for note in plan.tasks[task].notes if not note.targets)
            steps[plan.directory.phase(task).id, parents, data].append(task)
        for same in steps.values():
            if len(same) >= _LOOP:
                first, third = plan.tasks[same[0]], plan.tasks[same[_LOOP - 1]]
                yield Finding(
                    "repeated-step",
                    "info",
                    f'"{first.text}" is a step {len(same):,} times from {first.label} on, '
                    "which looks like a loop",
                    third.location,
                    "Make it one task that says when to stop, or say how the steps differ.",
                    "heuristic",
                )


def _shared_files(model: Model, budget: Budget) -> Iterator[Finding]:
    """A task may edit a file while another uses it. Each file is reported once."""
    plan = model.plan
    marked = any(phase.concurrent or phase.after is not None for phase in plan.phases)
    if not (marked or any(task.parallel for task in plan.tasks)):
        return
    if is_feature(plan.change):  # `parallel-clash` says it there.
        return
    from veriplan_plans.paths import named_files  # noqa: PLC0415

    naming: defaultdict[str, dict[int, bool]] = defaultdict(dict)
    for task in filterfalse(model.doubtful.__contains__, model.leaves):
        for name, written in named_files(plan.tasks[task]).items():
            naming[name][task] = written
    for name, tasks in naming.items():
        if len(tasks) > 1 and (pair := _together(model, name, tasks, Meter(budget))):
            first, second = (plan.tasks[each] for each in pair)
            yield Finding(
                "shared-file",
                "warning",
                f"{first.label} and {second.label} can run together, and both name `{name}`",
                second.location,
                f"If either edits it, order them. Or give each (reads: {name}) or "
                f"(writes: {name}), to have it decided.",
                "heuristic",
            )


def _together(model: Model, name: str, tasks: dict[int, bool], meter: Meter) -> list[int] | None:
    """Find a writer and another that can be active together, unless both declare the file."""
    from veriplan_plans.paths import plain_path  # noqa: PLC0415
    from veriplan_sim._flow.queries import TaskIndex, possible  # noqa: PLC0415

    def declares(task: int) -> bool:
        return any(
            note.key in ("reads", "writes") and name in map(plain_path, note.value.split(","))
            for each in model.plan.directory.lineage(task)
            for note in model.plan.tasks[each].notes
        )

    index = TaskIndex(model, tasks)
    try:
        for task in filter(tasks.__getitem__, index.tasks):
            beside = index.beside(task)
            for other in filterfalse(declares, beside) if declares(task) else beside:
                if possible(model, meter, (task, other)) is not None:
                    return sorted((task, other))
    except GaveUpError:
        pass  # A guess promises nothing, so one not made needs no report.
    return None
