"""Which orders must stay, and whether an edited plan has kept its promises.

A set of tasks is an integer, in which bit n is the task at position n.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import and_, or_
from posixpath import normpath

from veriplan import Claim, Ref, Verifier
from veriplan.model import Model
from veriplan_sim._notes import notes_of

_CODE_WORD = re.compile(r"`([^`\s]{1,200})`")


class Version:
    """One text of the plan, with a verifier of its own."""

    def __init__(self, verifier: Verifier) -> None:
        self.plan, self.model = verifier.plan, verifier.model
        self.report = verifier.report()
        self.results = [each for item in self.report.requirements for each in item.claims]
        self.notes = notes_of(self.model)
        self.before = _closure(self.model)

    @cached_property
    def doubts(self) -> list[str]:
        """Why an order may matter in a way that cannot be seen."""
        findings = [
            f"{each.location or self.plan.name}: {each.message}"
            for each in self.report.findings
            if each.severity == "blocker"
            or each.verdict == "unchecked"
            or each.code == "duplicate-task-id"
        ]
        return findings + [
            f"{each.claim.location}: this claim is unchecked: {each.reason}"
            for each in self.results
            if each.verdict == "unchecked"
        ]

    @cached_property
    def data(self) -> dict[int, set[str]]:
        """What each task that declares its data flow reads or writes."""
        found: defaultdict[int, set[str]] = defaultdict(set)
        for task in self.model.leaves:
            notes = self.notes.tasks[task]
            for name in (*notes.reads, *notes.writes, *(each.variable for each in notes.requires)):
                found[task].add(name)
        for name, setters in self.model.variables.setters.items():
            for task in setters:
                found[task].add(name)
        return dict(found)

    def _sharing(self) -> dict[int, int]:
        """Find who shares data with each task. A file in a code span of its text counts too."""
        names = {}
        users: defaultdict[str, int] = defaultdict(int)
        for task, declared in self.data.items():
            spans = _CODE_WORD.findall(self.plan.tasks[task].text)
            files = [each for each in spans if "." in each or "/" in each or "\\" in each]
            written = (*declared, *files, *self.notes.tasks[task].mentions)
            names[task] = {normpath(each.casefold().replace("\\", "/")) for each in written}
            for name in names[task]:
                users[name] |= 1 << task
        near = dict(users)
        for outer, inner in _overlaps(list(users)):
            near[outer] |= users[inner]
            near[inner] |= users[outer]
        return {task: union(near[name] for name in own) for task, own in names.items()}

    def _sides(self, claim: Claim) -> tuple[Sequence[int], Sequence[int]]:
        """Find the two sets of tasks whose order a claim speaks of."""
        members, form = self.plan.directory.all_members, claim.form
        if form is None or form.kind == "one-of":
            return members(claim.tasks), members(claim.tasks)
        return members(form.left), members(form.right)

    @cached_property
    def _stops(self) -> dict[int, int]:
        """The stops that can skip each task. A wait for one says whether to run, not only when."""
        model, stops = self.model, mask(self.model.stops)
        spared = model.handlers.union(model.always)
        return {at: 0 if at in spared else before & stops for at, before in self.before.items()}

    @cached_property
    def required(self) -> dict[int, int]:
        """What each task must go on waiting for, directly or not."""
        tied = defaultdict(int, self._sharing())
        for result in self.results:
            left, right = self._sides(result.claim)
            for tasks, others in ((left, mask(right)), (right, mask(left))):
                for task in tasks:
                    tied[task] |= others
        undeclared = ~mask(self.data)
        required: dict[int, int] = {}
        for task, before in self.before.items():
            kept = before
            if task in self.data:
                kept &= undeclared | tied[task] | mask(self.model.inputs(task)) | self._stops[task]
            required[task] = kept | union(required[each] for each in latest(kept, required))
        return required

    @cached_property
    def loose(self) -> dict[int, int]:
        """The tasks just before each task that it need not wait for."""
        return {
            task: mask(latest(before, self.before)) & ~self.required[task]
            for task, before in self.before.items()
        }

    @cached_property
    def _unchangeable(self) -> list[object]:
        """All that no edit may change."""
        tasks = [
            (
                (task.id, task.text, task.checked, len(task.subtasks)),
                self.plan.directory.phase(at).id,
                [str(note) for note in task.markers + task.notes if note.key != "after"],
            )
            for at, task in enumerate(self.plan.tasks)
        ]
        return [
            tasks,
            self.model.own_guards,
            self._stops,
            [each.claim.text for each in self.results],
        ]

    def objection(self, new: Version, *, same_runs: bool) -> str | None:
        """Say why `new` may not take this version's place, if it may not."""
        if new._unchangeable != self._unchangeable or new.model.doubtful:
            return "the edited text would not read as the same tasks"
        least = self.before if same_runs else self.required
        if any(least[at] & ~now or now & ~self.before[at] for at, now in new.before.items()):
            return "it would change an order that must stay"
        for old, now in zip(self.results, new.results, strict=True):
            if now.verdict not in (old.verdict, "holds"):
                return f"the claim at {old.claim.location} would be {now.verdict}"
        had, has = (
            Counter((each.code, each.requirement, each.verdict) for each in version.report.findings)
            for version in (self, new)
        )
        return next((f"it would bring the finding {code}" for code, *_ in has - had), None)


def _overlaps(names: list[str]) -> Iterator[tuple[str, str]]:
    """Pair a folder, a table or a pattern with each name that may lie within it."""
    known = set(names)
    for name in names:
        for found in re.finditer(r"[/.]", name[:500]):
            if (outer := name[: found.start()]) in known:
                yield outer, name
        stem, *wild = re.split(r"[*?]", "*" if name == "." else name, maxsplit=1)
        if wild:
            yield from ((name, each) for each in names if each.startswith(stem))


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def common(sets: Iterable[int]) -> int:
    return reduce(and_, sets)


def mask(tasks: Iterable[int]) -> int:
    return union(1 << task for task in tasks)


def latest(tasks: int, before: Mapping[int, int]) -> list[int]:
    """List those of `tasks` that no other of them waits for."""
    found, covered = [], 0
    while tasks:
        found.append(task := tasks.bit_length() - 1)
        covered |= before[task]
        tasks &= ~(covered | 1 << task)
    return [task for task in reversed(found) if not covered >> task & 1]


class Reach:
    """Follows a model's waits one step, given what comes `before` each task that it meets."""

    def __init__(self, model: Model, before: Mapping[int, int]) -> None:
        self._model, self._before = model, before
        self._joins: dict[int, int] = {}

    def __call__(self, node: int) -> int:
        return union(map(self._through, self._model.waits[node]))

    def _through(self, node: int) -> int:
        if self._model.is_leaf(node):
            return self._before[node] | 1 << node
        if node not in self._joins:
            self._joins[node] = self(node)
        return self._joins[node]


def _closure(model: Model) -> dict[int, int]:
    """Find all that each task waits for. The keys are in an order that can run."""
    before: dict[int, int] = {}
    reach = Reach(model, before)
    for task in model.in_order(model.leaves):
        before[task] = reach(task)
    return before


def named(model: Model, ref: Ref) -> tuple[int, ...]:
    return model.plan.directory.all_members(model.plan.directory.resolve(ref))


def leaves_of(model: Model, position: int) -> list[int]:
    walk = enumerate(model.plan.tasks[position].walk(), position)
    return [at for at, task in walk if not task.subtasks]
