"""What there is to draw of one change, or around one of its tasks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from veriplan import (
    Claim,
    InputError,
    Note,
    Phase,
    Requirement,
    UnresolvedError,
    Verifier,
    stored_results,
)
from veriplan.model import postorder
from veriplan.wording import read_id
from veriplan_viz._diagram.picture import Mark, short

_RESULT_NOTES = {
    "stale": "The saved results are stale: run veriplan check again.",
    "missing": "No saved results: run veriplan check to colour the claims.",
}


@dataclass(frozen=True, slots=True)
class Marked:
    requirement: Requirement
    claim: Claim
    mark: Mark


class Subject:
    """A change's tasks, by position, and its claims. Nothing is model-checked."""

    def __init__(self, verifier: Verifier, prefix: str = "", project: str | None = None) -> None:
        self.plan = verifier.plan
        self.title = f"{project}: {self.plan.name}" if project else self.plan.name
        self.model = verifier.model
        self.prefix = prefix
        """Keeps its node ids apart from those of other changes."""
        self._verifier = verifier
        self._results = stored_results(self.plan.change)

    @cached_property
    def claims(self) -> list[Marked]:
        """The claims about the plan. Those about the software have no place in a diagram."""
        found = []
        for requirement in self.plan.requirements:
            claims = self._verifier.claims(requirement)
            marks: Sequence[Mark] = self._results.verdicts.get(requirement.id, ())
            if len(marks) != len(claims):
                unknown: Mark = "missing" if self._results.state == "missing" else "stale"
                marks = [unknown] * len(claims)
            found += [
                Marked(requirement, claim, mark)
                for claim, mark in zip(claims, marks, strict=True)
                if claim.category not in ("behavioural", "history")
            ]
        return found

    def notes(self) -> Iterator[str]:
        if not self.plan.tasks:
            yield "This plan has no tasks."
        if self.model.cyclic_waits:
            yield "The plan has a cycle: veriplan check shows it."
        if self.model.broken:
            yield f"A wait is not drawn: {short(self.model.broken[0].error.message)}."
        for finding in self.plan.unread[:1]:
            yield f"Some text was not read, and is not drawn: {short(finding.message)}."
        marks = {each.mark for each in self.claims}
        yield from (note for mark, note in _RESULT_NOTES.items() if mark in marks)

    def positions(self, names: Iterable[str]) -> list[int]:
        """Find the named tasks, and the outermost tasks of the named phases."""
        directory = self.plan.directory
        found = (at for name in names if name in directory for at in directory.positions(name))
        return list(dict.fromkeys(found))

    def noted(self, task: int, key: str) -> list[int]:
        """Find the tasks that a task's notes of one kind name, its headings' among them."""
        return self._named(self.plan.tasks[task].markers + self.plan.tasks[task].notes, key)

    def triggers(self, task: int) -> list[int]:
        """Find the failures that call for a task. Its own note narrows its heading's."""
        own = self._named(self.plan.tasks[task].notes, "on-failure")
        return own or self.noted(task, "on-failure")

    def _named(self, notes: Iterable[Note], key: str) -> list[int]:
        names: list[str] = []
        for note in notes:
            for ref in note.targets if note.key == key else ():
                try:
                    names += self.plan.directory.resolve(ref)
                except UnresolvedError:
                    continue  # `notes` tells of it.
        return self.positions(names)

    def is_handler(self, task: int) -> bool:
        """Whether a task, or all of a group, runs only after a failure."""
        below = enumerate(self.plan.tasks[task].walk(), task)
        return all(at in self.model.handlers for at, each in below if not each.subtasks)

    def before(self, node: int) -> list[int]:
        """List the tasks that a node of the model waits for with no task between."""
        return self._nearest(node, self.model.waits.__getitem__)

    def after(self, node: int) -> list[int]:
        """List the tasks that wait for a node of the model with no task between."""
        return self._nearest(node, self._waiters.__getitem__)

    @cached_property
    def _waiters(self) -> defaultdict[int, list[int]]:
        found = defaultdict(list)
        for node, waits in enumerate(self.model.waits):
            for each in waits:
                found[each].append(node)
        return found

    def _nearest(self, node: int, neighbours: Callable[[int], Iterable[int]]) -> list[int]:
        size = len(self.plan.tasks)
        found = postorder(neighbours(node), lambda at: () if at < size else neighbours(at), set())
        return sorted(each for each in found if each < size)


def phase_title(phase: Phase) -> str:
    title = f"Phase {phase.id}" + (f": {phase.title}" if phase.title else "")
    return short(title) + (" (concurrent)" if phase.concurrent else "")


def find_task(subject: Subject, written: str) -> int:
    name = read_id(written)
    directory = subject.plan.directory
    if not name[:1].isdigit():
        raise InputError(f"`{short(written)}` is not a task's id", "Write it as --focus T2.1.")
    directory.require(name)
    return directory.positions(name)[0]


def claims_on(subject: Subject, task: int) -> list[Marked]:
    """List the claims that name a task, or a group or phase around it."""
    lineage = set(subject.plan.directory.lineage(task))
    return [each for each in subject.claims if lineage & set(subject.positions(each.claim.tasks))]


def neighbourhood(subject: Subject, task: int) -> list[int]:
    """List a task, then those that a note or a claim ties to it, then those just around it."""
    found = [task]
    for key in ("on-failure", "needs", "unless"):
        found += subject.noted(task, key)
        found += (at for at in range(len(subject.plan.tasks)) if task in subject.noted(at, key))
    for each in claims_on(subject, task):
        found += subject.positions(each.claim.tasks)
    before, after = subject.before(task), subject.after(task)
    further_back = subject.model.order.before_any(before)
    further_on = subject.model.order.after_any(after)
    before = [at for at in before if not further_back(at)]
    after = [at for at in after if not further_on(at)]
    # If the list is cut short, a wide phase on one side must not crowd out the other.
    found += (*before[:1], *after[:1], *sorted((*before, *after), key=lambda at: abs(at - task)))
    return list(dict.fromkeys(found))
