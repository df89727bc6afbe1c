"""What a simulation is given. Only this module knows where odds and durations come from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from veriplan import Attempt, Finding, InputError, Plugins, Ref, UnresolvedError, Verifier
from veriplan.model import Model
from veriplan.state import Variables
from veriplan_sim._notes import Notes


@dataclass(frozen=True)
class Inputs:
    model: Model
    variables: Variables
    odds: Mapping[int, float]
    """By position, for the tasks whose odds are known."""
    takes: Mapping[int, tuple[float, float]]
    """By position, the least and the most seconds. Any other task takes no time."""
    default_odds: float = 1.0
    failing: Collection[int] = frozenset()
    """The tasks that fail whenever they run."""
    recorded: Collection[int] = ()
    """The tasks whose odds and durations are from recorded tries."""

    def odds_of(self, task: int) -> float:
        return 0.0 if task in self.failing else self.odds.get(task, self.default_odds)

    @cached_property
    def nodes(self) -> list[int]:
        """Tasks and joins, each after all that it waits for."""
        return self.model.in_order(range(len(self.model.waits)))

    @cached_property
    def tasks(self) -> list[int]:
        return self.model.in_order(self.model.leaves)

    @cached_property
    def ids(self) -> dict[int, str]:
        """A distinct key for each task: its id, or its line where the id is missing or doubled."""
        tasks = self.model.plan.tasks
        uses = Counter(task.id for task in tasks)
        return {
            at: task.id if task.id and uses[task.id] == 1 else f"line {task.location.line}"
            for at, task in enumerate(tasks)
            if not task.subtasks
        }

    def label(self, task: int) -> str:
        key = self.ids[task]
        return f"T{key}" if key == self.model.plan.tasks[task].id else key


def read_inputs(verifier: Verifier) -> Inputs:
    """Read a plan's notes, or raise `InputError` for the first thing that stops a simulation."""
    plan, model = verifier.plan, verifier.model
    if plan.change.errors:
        raise plan.change.errors[0]
    for link in model.broken:
        raise InputError(link.error.message, link.error.fix, link.location)
    notes, variables = Notes(plan), Variables(plan)
    cycles = [f for f in verifier.findings if f.code == "cycle"] if model.cyclic_waits else []
    faults = (*plan.findings, *notes.findings, *variables.findings)
    for fault in (*cycles, *(each for each in faults if each.severity == "blocker")):
        raise InputError(fault.message, fault.fix or "", fault.location)
    if model.cyclic_waits:
        raise InputError(f"{plan.name} has a cycle of waits", "`veriplan check` shows it.")
    if not model.leaves:
        raise InputError(f"{plan.name} has no tasks", "List them in tasks.md: `- [ ] 1.1 Title`.")
    return Inputs(
        model,
        variables,
        odds={at: each.success for at, each in enumerate(notes.tasks) if each.success is not None},
        takes={at: each.takes for at, each in enumerate(notes.tasks) if each.takes},
    )


def with_history(inputs: Inputs, plugins: Plugins) -> Inputs:
    """Give each tried task the share of its tries that passed, and their range of times."""
    change = inputs.model.plan.change
    faults: list[Finding] = []
    positions = {name: at for at, name in inputs.ids.items()}
    tries: dict[int, list[Attempt]] = {}
    for _, attempt in plugins.gather("veriplan_history", Attempt, faults, change=change):
        if attempt.task in positions:
            tries.setdefault(positions[attempt.task], []).append(attempt)
    for fault in faults:
        raise InputError(fault.message, fault.fix or "", fault.location)
    if not tries:
        raise InputError(f"{change.name} has no tries on record", "`veriplan run ID` records one.")
    odds, takes = dict(inputs.odds), dict(inputs.takes)
    for at, found in tries.items():
        odds[at] = sum(each.succeeded for each in found) / len(found)
        takes[at] = min(each.seconds for each in found), max(each.seconds for each in found)
    return replace(inputs, odds=odds, takes=takes, recorded=sorted(tries))


def tasks_named(model: Model, name: str, flag: str) -> tuple[int, ...]:
    """Find the tasks that run for a task, group or phase that an option names."""
    try:
        return model.plan.directory.all_members(model.plan.directory.resolve(Ref(name)))
    except UnresolvedError as error:
        raise InputError(f"{flag}: {error.message}", error.fix) from error
