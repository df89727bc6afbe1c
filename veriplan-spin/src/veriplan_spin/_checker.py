"""Deciding claims with SPIN: many at once where it can, and each within its own time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from math import ceil
from weakref import WeakKeyDictionary

from veriplan import Budget, Outcome, Step
from veriplan.logic import Formula, Next, contains
from veriplan.model import GaveUpError, Meter, Model
from veriplan_reductions.questions import Shape, decide, obligations
from veriplan_spin._pan import Problem, Search, build, has_next, linear_parts, never
from veriplan_spin._promela import machine
from veriplan_spin._workspace import Clock, Workspace, cores, workspace

_MOST_REMEMBERED = 10_000
_MOST_AHEAD = 1000
"""How many searches of one conjunct to list before any has been run."""
_UP_FRONT = 0.1
"""The share of a claim's time that listing its shapes, or translating them, may take up front."""
_SMALLEST_BATCH, _LARGEST_BATCH = 24, 120
"""Fewer claims are not worth a compiler of their own. SPIN takes 255 processes and claims."""
_LONGEST_SHARED = 20_000

_answers: dict[Shape, tuple[Step, ...] | None] = {}
"""Only what SPIN decided. A search that it gave up may succeed with more time."""


@dataclass(slots=True)
class _Job:
    """The work on one claim so far."""

    seconds: float
    spent: float = 0.0
    parts: list[tuple[bool, list[Shape]]] = field(default_factory=list)
    """For each conjunct, whether it wants a run, and the shapes in which to look for one."""
    failures: dict[Shape, GaveUpError] = field(default_factory=dict)
    """Why a search was given up. It holds for this claim alone, and is no answer for the shape."""

    @contextmanager
    def working(self, share: float = 1.0) -> Iterator[Meter]:
        """Charge some work to the claim, and allow it at most a share of the whole time."""
        clock = Clock(self.seconds, max(self.spent, self.seconds * (1 - share)))
        try:
            yield clock
        finally:
            self.spent += clock.used

    def open_shapes(self) -> list[Shape]:
        shapes = dict.fromkeys(shape for _, shapes in self.parts for shape in shapes)
        return [shape for shape in shapes if shape not in _answers]


_jobs: WeakKeyDictionary[Model, dict[tuple[Formula, float], _Job]] = WeakKeyDictionary()


def prepare(model: Model, formulas: Sequence[Formula], budget: Budget) -> None:
    """Search the shapes of many claims, with few compilations and on all cores."""
    if model not in _jobs and len(_answers) >= _MOST_REMEMBERED:
        _answers.clear()
    known = _jobs.setdefault(model, {})
    jobs = []
    for formula in formulas:
        if (key := (formula, budget.seconds)) not in known and _accepts(formula):
            known[key] = job = _listed(model, formula, budget.seconds)
            if job.open_shapes():
                jobs.append(job)
    if not jobs:
        return
    # `check` meets any fault again, and gives it as the reason.
    with suppress(OSError), workspace() as space:
        problems: dict[Shape, Problem] = {}
        space.each(partial(_translate, problems, space), jobs)
        searches: dict[Shape, Search] = {}
        for built in space.each(partial(_build, space, budget), _batches(problems)):
            searches |= built
        space.each(partial(_work, searches, space), jobs)


def check(model: Model, formula: Formula, budget: Budget) -> Outcome | None:
    """Decide one claim in the time that `prepare` left it, or decline it."""
    prepare(model, [formula], budget)
    if not (job := _jobs[model].get((formula, budget.seconds))):
        return None
    clock = Clock(job.seconds, job.spent)

    def search(shape: Shape) -> tuple[Step, ...] | None:
        with suppress(KeyError):
            return _answers[shape]
        if shape in job.failures:
            raise job.failures[shape]
        try:
            with workspace() as space:
                return _search(shape, None, space, clock)
        except OSError as error:
            raise GaveUpError(f"SPIN could not be run: {error}", "undecidable") from error

    return decide(model, formula, search, clock)


def _accepts(formula: Formula) -> bool:
    return linear_parts(formula) is not None and (not contains(formula, Next) or has_next())


def _listed(model: Model, formula: Formula, seconds: float) -> _Job:
    job = _Job(seconds)
    with suppress(GaveUpError), job.working(_UP_FRONT) as clock:
        for part in obligations(model, formula, clock) or ():
            shapes: list[Shape] = []
            job.parts.append((part.wanted, shapes))
            shapes.extend(each.shape for each in islice(part.questions, _MOST_AHEAD))
    return job


def _problem(shape: Shape, space: Workspace, meter: Meter) -> Problem:
    return Problem(machine(shape, meter), never(shape.goal, space, meter))


def _translate(problems: dict[Shape, Problem], space: Workspace, job: _Job) -> None:
    """Translate what is quick and small. The rest is built alone, where it can harm no other."""
    with suppress(GaveUpError), job.working(_UP_FRONT) as clock:
        for shape in job.open_shapes():
            if shape not in problems:
                problem = _problem(shape, space, clock)
                if problem.length <= _LONGEST_SHARED:
                    problems[shape] = problem


def _batches(problems: dict[Shape, Problem]) -> list[dict[Shape, Problem]]:
    items = list(problems.items())
    size = min(max(ceil(len(items) / cores()), _SMALLEST_BATCH), _LARGEST_BATCH)
    return [dict(items[at : at + size]) for at in range(0, len(items), size)]


def _build(space: Workspace, budget: Budget, batch: dict[Shape, Problem]) -> dict[Shape, Search]:
    """Compile a batch on no claim's time. If that fails, each shape is built when it is needed."""
    try:
        searches = build(list(batch.values()), space, Clock(budget.seconds))
    except GaveUpError:
        return {}
    return dict(zip(batch, searches, strict=True))


def _work(searches: dict[Shape, Search], space: Workspace, job: _Job) -> None:
    """Run a claim's searches in the order in which `decide` will ask, until one settles it."""

    def has_run(shape: Shape) -> bool:
        try:
            return _search(shape, searches.get(shape), space, clock) is not None
        except GaveUpError as error:
            job.failures[shape] = GaveUpError(str(error), error.doubt)  # Without its frames.
            raise

    with job.working() as clock:
        for wanted, shapes in job.parts:
            with suppress(GaveUpError):
                if any(map(has_run, shapes)) != wanted:
                    return


def _search(
    shape: Shape, built: Search | None, space: Workspace, meter: Meter
) -> tuple[Step, ...] | None:
    with suppress(KeyError):
        return _answers[shape]
    search = built or build([_problem(shape, space, meter)], space, meter)[0]
    _answers[shape] = steps = search.run(space, meter)
    return steps
