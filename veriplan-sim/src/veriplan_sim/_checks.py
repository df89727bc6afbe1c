"""This plugin's findings: guesses from the wording of tasks, and data flow if a plan declares any.

Every check runs this module, so it imports the rest only for a plan that needs it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from veriplan import Budget, Finding, Trial
from veriplan.model import GaveUpError, Meter, Model

_LOOP = 3
_SUFFIXES = (
    "c cc cfg conf cpp cs css csv go h hpp html ini java js json jsx kt lock md mjs php proto py "
    "rb rs rst scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml"
)
_FILE_ENDINGS = tuple(f".{suffix}" for suffix in _SUFFIXES.split())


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
    """Two tasks that name one file may both edit it. Each file is reported once."""
    plan = model.plan
    marked = any(phase.concurrent or phase.after is not None for phase in plan.phases)
    if not (marked or any(task.parallel for task in plan.tasks)):
        return
    naming: defaultdict[str, set[int]] = defaultdict(set)
    for task in model.leaves:
        for span in plan.tasks[task].text.split("`")[1:-1:2]:
            if _is_file(span) and task not in model.doubtful:
                naming[_plain(span)].add(task)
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


def _is_file(span: str) -> bool:
    return span.endswith(_FILE_ENDINGS) and not any(mark in span for mark in " *(")


def _plain(path: str) -> str:
    return path.strip(" `").replace("\\", "/").removeprefix("./")


def _together(model: Model, name: str, tasks: set[int], meter: Meter) -> list[int] | None:
    """Find two that can be active together, unless both say what they do with the file."""
    from veriplan_sim._flow.queries import TaskIndex, possible  # noqa: PLC0415

    def declares(task: int) -> bool:
        return any(
            note.key in ("reads", "writes") and name in map(_plain, note.value.split(","))
            for each in model.plan.directory.lineage(task)
            for note in model.plan.tasks[each].notes
        )

    index = TaskIndex(model, tasks)
    try:
        for task in filterfalse(declares, index.tasks):
            for other in index.beside(task):
                if possible(model, meter, (task, other)) is not None:
                    return sorted((task, other))
    except GaveUpError:
        pass  # A guess promises nothing, so one not made needs no report.
    return None
