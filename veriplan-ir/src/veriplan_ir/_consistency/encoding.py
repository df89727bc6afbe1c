"""What a set of claims needs of any plan, as SMT-LIB 2.

Claims are cut into demands on a few tasks each, and those that share tasks are encoded together.

A run is a choice of failures and an interleaving, each free of the other. So a plan is an order,
and a set of *worlds*: who ran and who failed. Only worlds that every plan must have are declared,
and only what follows from a claim is asserted. A plan that meets the claims therefore gives a
solution, and `unsat` is a proof.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, product
from math import ceil

from veriplan import Claim, Form, Plan
from veriplan_ir._consistency.problem import Assertion, LeftOut, Section, Sentence
from veriplan_plans.durations import read_span

_ENCODED = "order together apart one-of if-run if-not always reachable deadline".split()
_MOST_PAIRS = 5000
_ROOM = 20_000
"""For demands in the witness worlds of one component. Past it, each has only the nearest."""
_ROOM_FOR_FAMILIES = 2000
_FEWEST_NEAR = 16
_MOST_CHOICES = 4


def claim_sections(
    plan: Plan, claims: Iterable[tuple[str, Claim]]
) -> tuple[list[Section], list[LeftOut]]:
    """Encode claims, each given with the id of its requirement."""
    demands: list[_Demand] = []
    left_out = []
    for number, (requirement, claim) in enumerate(claims, 1):
        sentence = Sentence(requirement, claim.text, claim.location)
        if reason := _obstacle(plan, claim):
            left_out.append(LeftOut(sentence, reason))
        elif claim.form:
            demands += (
                _Demand(number, sentence, form) for form in _smallest_forms(plan, claim.form)
            )
    durations = {at: found for at in range(len(plan.tasks)) if (found := _duration(plan, at))}
    return [_encode(each, durations) for each in _DemandGraph(demands).components()], left_out


@dataclass(frozen=True, slots=True)
class _Demand:
    """A part of a claim. Tasks are known by their positions, so no user's word is a symbol."""

    claim: int
    """Its number, from 1."""
    sentence: Sentence
    form: Form[int]

    @property
    def tasks(self) -> tuple[int, ...]:
        return self.form.left + self.form.right

    @property
    def links(self) -> tuple[int, ...]:
        """What it may share with another: its tasks, and its claim as a negative number."""
        return (*self.tasks, -self.claim)


def _obstacle(plan: Plan, claim: Claim) -> str | None:
    """Say why a claim cannot be encoded, if so."""
    form, directory = claim.form, plan.directory
    if claim.problem:
        return claim.problem
    if not claim.binding:
        return "a SHOULD promises nothing"
    if claim.proviso:
        return "it may be meant only under its WHEN"
    if claim.category == "behavioural":
        return "it is about the software, and only a constraint block can be compared"
    if form is None or form.state not in ("done", "succeeded", "failed"):
        return "only the sentence forms are encoded, not formulas"
    if form.doubt:
        return "only the stricter of its two meanings asks for this"
    timed_otherwise = form.seconds is not None and form.state != "done"
    if form.kind not in _ENCODED or form.marks - {"if-it-runs"} or form.most > 1 or timed_otherwise:
        return "its form is not one of those that are encoded"
    for name in claim.tasks:
        members = directory.members(name)
        if len(members) != 1 or plan.tasks[members[0]].id != name:
            return "it names a group or a phase, whose members are up to the plan"
    if form.seconds is not None and any(
        (takes := _duration(plan, at)) and takes[0] > form.seconds * 1000
        for at in (() if form.right else directory.all_members(form.left))
    ):
        return "its task alone takes longer, which is a matter for the plan and `veriplan check`"
    partners = len(form.left) // 2 if form.kind in ("one-of", "together") else len(form.right)
    if len(form.left) * partners > _MOST_PAIRS:
        return f"it relates more than {_MOST_PAIRS:,} pairs of tasks"
    return None


def _smallest_forms(plan: Plan, form: Form[str]) -> Iterator[Form[int]]:
    """Cut a form into the smallest ones whose conjunction it is."""
    left, right = map(plan.directory.all_members, (form.left, form.right))
    whole = Form(form.kind, left, right, form.state, form.seconds)
    match form.kind:
        case "order" | "apart":
            yield from (replace(whole, left=(a,), right=(b,)) for a, b in product(left, right))
        case "one-of":
            yield from (Form("apart", (a,), (b,)) for a, b in combinations(left, 2))
        case "if-run" | "if-not":
            yield from (replace(whole, right=(task,)) for task in right)
        case "always" | "reachable" | "deadline":
            yield from (replace(whole, left=(task,)) for task in left)
        case "together":
            yield whole


class _DemandGraph:
    """Demands, linked by the tasks that they share and by the claims that they come from."""

    def __init__(self, demands: Sequence[_Demand]) -> None:
        self.demands = demands
        self._naming: defaultdict[int, list[int]] = defaultdict(list)
        for at, demand in enumerate(demands):
            for key in demand.links:
                self._naming[key].append(at)

    def around(self, tasks: Iterable[int]) -> Iterator[_Demand]:
        """Yield the demands that are linked to these tasks, nearest first."""
        queue = list(tasks)
        queued, given = set(queue), set()
        for key in queue:
            for at in self._naming[key]:
                if at not in given:
                    given.add(at)
                    yield (demand := self.demands[at])
                    fresh = [each for each in demand.links if each not in queued]
                    queued.update(fresh)
                    queue += fresh

    def components(self) -> Iterator[list[_Demand]]:
        seen: set[int] = set()
        for demand in self.demands:
            if demand.claim not in seen:
                found = sorted(self.around(demand.tasks), key=lambda each: each.claim)
                seen.update(each.claim for each in found)
                yield found


def _duration(plan: Plan, position: int) -> tuple[int, str] | None:
    """Give the most that all a task's tries take in milliseconds, and its notes in words."""
    task = plan.tasks[position]
    notes = [note.value for note in task.notes if note.key == "takes"]
    if len(notes) != 1 or not (span := read_span(notes[0])):
        return None
    tries = plan.directory.tries(position) or 1
    words = f"{task.label} takes {notes[0]}" + (f", up to {tries} times" if tries > 1 else "")
    return int(round(span[1] * tries * 1000, 3)), words


def _join(operator: str, terms: Iterable[str], empty: str) -> str:
    first, *rest = list(dict.fromkeys(terms)) or [empty]
    return f"({operator} {first} {' '.join(rest)})" if rest else first


def _all(terms: Iterable[str]) -> str:
    return _join("and", terms, "true")


def _any(terms: Iterable[str]) -> str:
    return _join("or", terms, "false")


def _choices(tasks: Sequence[int]) -> list[dict[int, bool]]:
    """List the ways in which these tasks can fail; of many tasks, only all and none."""
    if len(tasks) > _MOST_CHOICES:
        return [dict.fromkeys(tasks, fails) for fails in (False, True)]
    ways = product((False, True), repeat=len(tasks))
    return [dict(zip(tasks, way, strict=True)) for way in ways]


class _World:
    """The outcomes of one run. `failing` fixes, for some tasks, whether they fail if they run."""

    def __init__(self, name: str, failing: Mapping[int, bool]) -> None:
        self._name, self._failing = name, failing
        self.sorts: dict[str, str] = {}
        self.tasks: dict[int, None] = {}

    def _variable(self, kind: str, task: int, sort: str = "Bool") -> str:
        self.tasks[task] = None
        self.sorts[name := f"{kind}.{task}.{self._name}"] = sort
        return name

    def ran(self, task: int) -> str:
        return self._variable("ran", task)

    def end(self, task: int) -> str:
        return self._variable("end", task, "Real")

    def reached(self, task: int, state: str) -> str:
        if state == "done":
            return self.ran(task)
        if task in self._failing:
            return self.ran(task) if self._failing[task] == (state == "failed") else "false"
        fails = self._variable("fails", task)
        return _all((self.ran(task), fails if state == "failed" else f"(not {fails})"))


def _encode(demands: Sequence[_Demand], durations: Mapping[int, tuple[int, str]]) -> Section:
    """Encode one connected set of demands. `durations` are in milliseconds, with their words."""
    return _Encoder(demands, durations).section()


class _Encoder:
    def __init__(
        self, demands: Sequence[_Demand], durations: Mapping[int, tuple[int, str]]
    ) -> None:
        self._demands = demands
        self._kinds = {demand.form.kind for demand in demands}
        self._durations = durations if "deadline" in self._kinds else {}
        self._order = _Order()
        self._terms: defaultdict[int, list[str]] = defaultdict(list)
        self._worlds: list[_World] = []
        self._facts: list[str] = []
        self._abridged = False

    def section(self) -> Section:
        claims: defaultdict[int, list[_Demand]] = defaultdict(list)
        for demand in self._demands:
            claims[demand.claim].append(demand)
            if (form := demand.form).kind == "order":
                self._terms[demand.claim].append(self._order.before(*form.left, *form.right))
        # With none of these, a plan in which every task runs and succeeds is as good as any.
        if self._kinds & {"apart", "if-run", "if-not", "deadline"} or self._failure_matters():
            self._add_worlds()
        for demand in self._demands:
            if demand.form.kind == "together":
                self._terms[demand.claim] += self._order.unordered(demand.tasks, demand.claim)
        for world in self._worlds if "deadline" in self._kinds else ():
            self._facts += self._clock(world)
        sorts = (each for world in self._worlds for each in world.sorts.items())
        background = [
            *self._order.background(),
            *(f"(declare-const {name} {sort})" for name, sort in sorts),
            *(f"(assert {fact})" for fact in self._facts),
        ]
        assertions = [self._assertion(own) for own in claims.values()]
        return Section(background, assertions, abridged=self._abridged)

    def _assertion(self, own: Sequence[_Demand]) -> Assertion:
        first = own[0]
        tasks = sorted({task for demand in own for task in demand.tasks})
        notes = tuple(self._durations[task][1] for task in tasks if task in self._durations)
        term, timed = _all(self._terms[first.claim]), first.form.kind == "deadline"
        return Assertion(f"claim.{first.claim}", term, first.sentence, notes, timed)

    def _add_worlds(self) -> None:
        forms = [demand.form for demand in self._demands]
        tested = sorted({task for form in forms if form.state != "done" for task in form.left})
        tasks = sorted({task for demand in self._demands for task in demand.tasks})
        together = [demand for demand in self._demands if demand.form.kind == "together"]
        size = (len(tasks) + len(together)) * len(forms) * len(_choices(tested))
        if len(tested) > _MOST_CHOICES or size > _ROOM_FOR_FAMILIES:
            self._add_witnesses(tasks, tested)
            return
        for task in tasks:
            self._facts.append(_any(world.ran(task) for world in self._family(tasks, tested)))
        for demand in together:
            met = (_all(map(world.ran, demand.tasks)) for world in self._family(tasks, tested))
            self._terms[demand.claim].append(_any(met))

    def _failure_matters(self) -> bool:
        """Whether one task must always run, and one waits for a success."""
        return "always" in self._kinds and any(each.form.state != "done" for each in self._demands)

    def _family(self, tasks: Sequence[int], tested: Sequence[int]) -> list[_World]:
        """Make worlds that differ only in which tested tasks fail. Only later tasks see it."""
        worlds = {tuple(way.values()): self._world(way, self._demands) for way in _choices(tested)}
        for way, world in worlds.items():
            for at, cause in enumerate(tested):
                if not way[at]:
                    other = worlds[(*way[:at], True, *way[at + 1 :])]
                    for task in tasks:
                        affected = _all((self._order.before(cause, task), world.ran(cause)))
                        self._facts.append(
                            f"(or {affected} (= {world.ran(task)} {other.ran(task)}))"
                        )
        return list(worlds.values())

    def _add_witnesses(self, tasks: Sequence[int], tested: Sequence[int]) -> None:
        """Make single worlds, where families would be too many."""
        for choice in _choices(tested):
            self._world(choice, self._demands)
        # A task can run, and one that runs can end either way.
        endings = [(task, False) for task in tasks] + [(task, True) for task in tested]
        # Tasks that are active together can then end in any way.
        is_tested = set(tested).__contains__
        meetings = [
            (demand, choice)
            for demand in self._demands
            if demand.form.kind == "together"
            for choice in _choices(list(filter(is_tested, demand.tasks)))
        ]
        near = max(_FEWEST_NEAR, _ROOM // (len(endings) + len(meetings)))
        self._abridged = near < len(self._demands)
        web = _DemandGraph(self._demands)
        for task, fails in endings:
            world = self._world({task: fails}, islice(web.around([task]), near))
            self._facts.append(world.ran(task))
        for demand, choice in meetings:
            world = self._world(choice, islice(web.around(demand.tasks), near))
            self._terms[demand.claim] += map(world.ran, demand.tasks)

    def _world(self, failing: Mapping[int, bool], demands: Iterable[_Demand]) -> _World:
        world = _World(f"w{self._demands[0].claim}.{len(self._worlds)}", failing)
        self._worlds.append(world)
        for demand in demands:
            if term := self._meaning(demand.form, world):
                self._terms[demand.claim].append(term)
        return world

    def _meaning(self, form: Form[int], world: _World) -> str | None:
        """Say what a form needs of every interleaving of one world."""
        before, left, right = self._order.before, form.left, form.right
        reached = _all(world.reached(task, form.state) for task in left)
        ran = _all(map(world.ran, right))
        match form.kind:
            case "order":
                return f"(=> {ran} {reached})"
            case "apart":
                ordered = _any((before(*left, *right), before(*right, *left)))
                return f"(=> (and {reached} {ran}) {ordered})"
            case "if-run":
                return f"(=> {reached} {_all((ran, *(before(task, *right) for task in left)))})"
            case "if-not" if right[0] not in left:
                return f"(not (and {reached} {ran}))"
            case "always":
                return reached
            case "deadline":
                end, limit = world.end(*left), ceil(round((form.seconds or 0) * 1000, 3))
                origins = list(map(world.end, right)) or ["0.0"]
                in_time = _any(f"(<= (- {end} {origin}) {limit}.0)" for origin in origins)
                return f"(=> (and {reached} {ran}) {in_time})"
        return None

    def _clock(self, world: _World) -> Iterator[str]:
        """A task ends no sooner than its duration after all that it waits for."""
        for task in list(world.tasks):
            milliseconds = self._durations[task][0] if task in self._durations else 0
            start = f"(- {world.end(task)} (ite {world.ran(task)} {milliseconds}.0 0.0))"
            yield f"(>= {start} 0.0)"
            for first in filter(world.tasks.__contains__, self._order.earlier(task)):
                yield f"(=> {self._order.edges[first, task]} (>= {start} {world.end(first)}))"


Edge = tuple[int, int]


class _Order:
    """A strict partial order, without a cubic axiom of transitivity.

    Only the waits that some claim could use get a variable, and the order is their closure. Ranks
    forbid cycles. Where two tasks must be unordered, a mark spreads from each along the waits.
    """

    def __init__(self) -> None:
        self.edges: dict[Edge, str] = {}
        self._later: defaultdict[int, list[int]] = defaultdict(list)
        self._earlier: defaultdict[int, list[int]] = defaultdict(list)
        self._marks: list[str] = []

    def before(self, first: int, second: int) -> str:
        if first == second:
            return "false"
        if (first, second) not in self.edges:
            self.edges[first, second] = f"before.{first}.{second}"
            self._later[first].append(second)
            self._earlier[second].append(first)
        return self.edges[first, second]

    def earlier(self, task: int) -> Sequence[int]:
        return self._earlier[task]

    def unordered(self, tasks: Sequence[int], claim: int) -> Iterator[str]:
        """Yield terms that keep these tasks unordered. Ask after the last call of `before`."""
        for source in tasks:
            after = _reach([source], self._later)
            targets = [task for task in tasks if task != source and task in after]
            between = sorted(after & _reach(targets, self._earlier))
            mark = {task: f"after.{claim}.{source}.{task}" for task in between}
            self._marks += mark.values()
            for task in between:
                for later in filter(mark.__contains__, self._later[task]):
                    yield f"(=> (and {mark[task]} {self.edges[task, later]}) {mark[later]})"
            if targets:
                yield mark[source]
                yield from (f"(not {mark[task]})" for task in targets)

    def background(self) -> Iterator[str]:
        for name in dict.fromkeys((*self.edges.values(), *self._marks)):
            yield f"(declare-const {name} Bool)"
        cyclic = _behind_cycles(self._later) & _behind_cycles(self._earlier)
        yield from (f"(declare-const rank.{task} Real)" for task in sorted(cyclic))
        for (first, second), name in self.edges.items():
            if first in cyclic and second in cyclic:
                yield f"(assert (=> {name} (< rank.{first} rank.{second})))"


def _reach(starts: Sequence[int], steps: Mapping[int, list[int]]) -> set[int]:
    queue, found = list(starts), set(starts)
    for task in queue:
        for each in steps.get(task, ()):
            if each not in found:
                found.add(each)
                queue.append(each)
    return found


def _behind_cycles(steps: Mapping[int, list[int]]) -> set[int]:
    """Peel off the tasks that nothing leads to, and give those that remain."""
    inward = Counter(each for targets in steps.values() for each in targets)
    free = [task for task in steps if not inward[task]]
    for task in free:
        for each in steps.get(task, ()):
            inward[each] -= 1
            if not inward[each]:
                free.append(each)
    return set(+inward)
