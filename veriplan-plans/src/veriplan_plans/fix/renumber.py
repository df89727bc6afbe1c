"""`veriplan renumber`: number the tasks in order, and carry every mention along."""

from __future__ import annotations

import re
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from veriplan import (
    Change,
    InputError,
    Location,
    Phase,
    Plan,
    Task,
    Verifier,
    as_written,
    edit_files,
)
from veriplan.cli import chosen_targets, chosen_verifiers, complain, name_one, write_output
from veriplan.wording import PHASE, counted, label, narrow
from veriplan_plans.fix.mentions import Mention, named, relabel
from veriplan_plans.text_edits import TextEdit, edited_files, patch

_MOST_LISTED = 20
_SUBSECTION = re.compile(r"\d+(?:\.\d+)+")
_LIKE_AN_ID = re.compile(r"(?<![\w.])(?:t(\d+(?:[._]\d+)*[a-z]?)|(\d+(?:\.\d+)+[a-z]?))(?!\w|\.\d)")


def run(args: Namespace) -> int:
    if len(targets := chosen_targets(args)) != 1:
        fix = name_one(targets) if targets else "Give a change's name or folder."
        raise InputError("renumber works on one change", fix)
    verifier = next(chosen_verifiers(args))
    plan, change = verifier.plan, verifier.plan.change
    if error := next(iter(change.errors), None):
        raise error
    if not (change.root and change.task_files):
        raise InputError(f"{change.name} has no task list to edit", "Give a change that has one.")

    def read(edited: Change) -> Plan:
        return Verifier(edited, verifier.settings, args.plugins).plan

    result = renumbered(plan, read, phases=args.phases)
    files = list(edited_files(change, result.rounds))
    if args.diff:
        patches = (patch(path, as_written(old), as_written(new)) for path, old, new in files)
        write_output("".join(patches), None)
    else:
        edit_files(change.root, {path: (old, new) for path, old, new in files})
    if not files:
        complain("the tasks are already numbered in order")
    elif not args.diff:
        summary = f"changed {counted(len(result.moves), 'id')} in {counted(len(files), 'file')}"
        complain(summary, *_few(result.moves))
    if result.left:
        complain("this text may name a task that moves, and is left as it is", *_few(result.left))
    if result.retitled:
        warning = "a title that has an id changes, so update the tests and deltas that name it"
        complain(warning, *_few(result.retitled))
    return 0


def _few(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], *([f"and {more:,} more"] if more > 0 else [])]


@dataclass(slots=True)
class Renumbering:
    rounds: list[list[TextEdit]] = field(default_factory=list)
    """Each list of edits is made on the text that the one before it left."""
    moves: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """The places that look like a moved id, but are not read as one."""
    retitled: list[str] = field(default_factory=list)


def renumbered(plan: Plan, read: Callable[[Change], Plan], *, phases: bool) -> Renumbering:
    """Work out the edits. Raise `InputError` if they could change any meaning."""
    result, requirements = Renumbering(), plan.requirements
    if phases and (headings := dict(_phase_numbers(plan))):
        edits, plan = relabel(plan, {it.start: new for it, new in headings.items()}, read)
        result.rounds.append(edits)
        result.moves += (f"{it.id} → {new}" for it, new in headings.items())
    moved = [(task, new) for task, new in _Numbering(plan).ids() if new != task.id]
    if moved:
        result.moves += (f"{task.label} → {label(new)} {task.text}" for task, new in moved)
        result.left += _lookalikes(plan, {task.id: new for task, new in moved if task.id})
        edits, plan = relabel(plan, {task.location: new for task, new in moved}, read)
        result.rounds.append(edits)
    pairs = zip(requirements, plan.requirements, strict=True)
    result.retitled += (f"{old.id} → {new.id}" for old, new in pairs if old.id != new.id)
    return result


def _phase_numbers(plan: Plan) -> Iterator[tuple[Mention, str]]:
    headings = [each for each in named(plan) if each.defines and each.id.startswith(PHASE)]
    first = 0 if headings and headings[0].id == f"{PHASE}0" else 1
    for number, heading in enumerate(headings, first):
        if heading.id != f"{PHASE}{number}":
            yield heading, f"{PHASE}{number}"


class _Numbering:
    """Counts the tasks in the style that the plan has: `2.1`, `2.1.1`, `T003` or `3`."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._counts: defaultdict[str, int] = defaultdict(int)
        ids = [task.id for phase in plan.phases for task in phase.tasks if task.id]
        self._flat = 2 * sum("." not in each for each in ids) > len(ids)
        self._width = max((len(it) for it in ids if re.fullmatch(r"0\d+", it)), default=1)
        stems, plain = {each.rpartition(".")[0] for each in ids}, set(ids)
        self._outline = self._width == 1 and any("." not in it for it in stems & plain)
        """`2.1` follows `2` with no indent."""

    def ids(self) -> Iterator[tuple[Task, str]]:
        lead = ""
        for phase in self._plan.phases:
            stem = "" if self._flat or self._outline else self._stem(phase)
            for task in phase.tasks:
                follows = self._outline and "." in (task.id or "")
                yield task, (name := self._next(lead if follows else stem))
                yield from self._below(task, name)
                lead = lead if follows else name

    def _below(self, group: Task, stem: str) -> Iterator[tuple[Task, str]]:
        for task in group.subtasks:
            if task.id:  # A box with no id, under a heading that is a task, is a step of that.
                yield task, (name := self._next(stem if "." in task.id else ""))
                yield from self._below(task, name)

    def _next(self, stem: str) -> str:
        self._counts[stem] += 1
        count = self._counts[stem]
        return f"{stem}.{count}" if stem else f"{count:0{self._width}}"

    def _stem(self, phase: Phase) -> str:
        """Take the heading's number, or else what most of its tasks start with."""
        subsection = _SUBSECTION.match(narrow(phase.heading))
        stems = Counter(task.id.rpartition(".")[0] for task in phase.tasks if task.id)
        usual = next((stem for stem, _ in stems.most_common() if stem), "")
        numbers = [*phase.within, *([phase.id] if phase.heading != phase.title else [])]
        if not numbers:
            return usual or (phase.id if phase.id.isdigit() else str(len(self._plan.phases) + 1))
        # Under `### 2.3 Title` the tasks may be 2.3.1 and so on, or go on counting in phase 2.
        first, _, rest = (subsection[0] if subsection and "." in usual else usual).partition(".")
        number = first if first in numbers else numbers[0]
        return f"{number}.{rest}" if rest and phase.within else number


def _lookalikes(plan: Plan, moved: Mapping[str, str]) -> Iterator[str]:
    """Find old ids in code, quotations, comments and plain numbers, for the author to judge."""
    read = {each.start for each in named(plan)}
    for document in plan.change.documents:
        for line, text in enumerate(narrow(document.text).split("\n"), 1):
            for found in _LIKE_AN_ID.finditer(text.replace("T", "t")):
                group = found.lastindex or 0
                old = found[group].replace("_", ".")
                place = Location(document.path, line, found.start(group) + 1)
                if old in moved and place not in read:
                    written = text[found.start() : found.end()]
                    yield f"{place}: {written}, if it means what becomes {label(moved[old])}"
