"""What a simulation is given. Only this module knows where odds and durations come from."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from veriplan import Attempt, Finding, InputError, Plugins, Verifier
from veriplan.model import Model
from veriplan.wording import label
from veriplan_sim._notes import notes_of
from veriplan_sim._wording import distinct_names


@dataclass(frozen=True)
class Inputs:
    model: Model
    odds: Mapping[int, float]
    """By position, the odds of one try, for the tasks whose odds are known."""
    takes: Mapping[int, tuple[float, float]]
    """By position, the least and the most seconds of one try. Any other task takes no time."""
    default_odds: float = 1.0
    failing: Collection[int] = frozenset()
    """The tasks that fail whenever they run."""
    recorded: Collection[int] = ()
    """The tasks whose odds and durations are from recorded tries."""

    def odds_of(self, task: int) -> float:
        return 0.0 if task in self.failing else self.odds.get(task, self.default_odds)

    @cached_property
    def tries(self) -> dict[int, int]:
        """By position, for the tasks that have more than one."""
        counts = {at: self.model.plan.directory.tries(at) or 1 for at in self.model.leaves}
        return {at: count for at, count in counts.items() if count > 1}

    @cached_property
    def nodes(self) -> list[int]:
        """Tasks and joins, each after all that it waits for."""
        return self.model.in_order(range(len(self.model.waits)))

    @cached_property
    def tasks(self) -> list[int]:
        return self.model.in_order(self.model.leaves)

    @cached_property
    def ids(self) -> dict[int, str]:
        """A distinct key for each task that takes steps, in file order."""
        names = distinct_names(self.model.plan)
        return {task: names[task] for task in self.model.leaves}

    def label(self, task: int) -> str:
        key = self.ids[task]
        return label(key) if key == self.model.plan.tasks[task].id else key


def read_inputs(verifier: Verifier) -> Inputs:
    """Read a plan's notes, or raise `InputError` for the first thing that stops a simulation."""
    if not verifier.plan.tasks:
        fix = "Write one `- [ ] 1.1 Task` on each line."
        raise InputError(f"{verifier.plan.name} has no tasks", fix)
    model, notes = verifier.model, notes_of(verifier.model)
    return Inputs(
        model,
        odds={at: each.success for at, each in enumerate(notes.tasks) if each.success is not None},
        takes={at: each.one_try for at, each in enumerate(notes.tasks) if each.one_try},
    )


def with_history(inputs: Inputs, plugins: Plugins) -> Inputs:
    """Give each tried task the share of its tries that passed, and their range of times."""
    change = inputs.model.plan.change
    problems: list[Finding] = []
    positions = {name: at for at, name in inputs.ids.items()}
    tries: dict[int, list[Attempt]] = {}
    for _, attempt in plugins.gather("veriplan_history", Attempt, problems, change=change):
        if attempt.task in positions:
            tries.setdefault(positions[attempt.task], []).append(attempt)
    if problems:
        raise InputError(problems[0].message, problems[0].fix or "", problems[0].location)
    if not tries:
        raise InputError(f"{change.name} has no tries on record", "`veriplan run ID` records one.")
    odds, takes = dict(inputs.odds), dict(inputs.takes)
    for at, found in tries.items():
        odds[at] = sum(each.succeeded for each in found) / len(found)
        takes[at] = min(each.seconds for each in found), max(each.seconds for each in found)
    return replace(inputs, odds=odds, takes=takes, recorded=sorted(tries))
