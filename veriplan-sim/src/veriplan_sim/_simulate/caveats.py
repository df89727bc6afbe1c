"""What a simulation assumed, and what it did not verify. Every format ends with these."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from veriplan.wording import listing
from veriplan_sim._simulate.inputs import Inputs
from veriplan_sim._simulate.sample import Sample
from veriplan_sim._simulate.single import Single


def assumed(inputs: Inputs, result: Single | Sample) -> Iterator[str]:
    def named(tasks: Iterable[int]) -> str:
        return listing([inputs.label(task) for task in sorted(tasks)])

    tasks = set(inputs.model.leaves)
    yield "Each task starts as soon as it can. A failed task takes its full time."
    if isinstance(result, Single):
        yield "A task that runs succeeds, and takes the upper end of its `takes`."
    else:
        yield "Tasks fail independently, and each duration is uniform over its `takes`."
        if bare := tasks.difference(inputs.odds, inputs.failing):
            odds = f"{inputs.default_odds * 100:g}%"
            yield f"With no odds given, these succeed at {odds}: {named(bare)}."
    if inputs.recorded:
        yield f"These go as their recorded tries did, however few: {named(inputs.recorded)}."
    if inputs.failing:
        yield f"These fail if they run: {named(inputs.failing)}."
    if untimed := tasks.difference(inputs.takes):
        yield f"With no duration given, these take no time: {named(untimed)}."
    if any(len(setters) > 1 for setters in inputs.model.variables.setters.values()):
        yield "Of two tasks that finish together, the later in the plan sets a value last."


def unverified(result: Single | Sample) -> Iterator[str]:
    runs = "Any other run" if isinstance(result, Single) else "Runs that the sample missed"
    yield f"{runs}, the requirements and `requires` notes: `veriplan check` decides those."
    yield "Whether the odds and durations in the plan are true of the work."
