"""The JSON graph at the end of a task list: its waves run in order, and a wave's tasks together."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from veriplan import (
    Directory,
    Finding,
    Location,
    Note,
    Passage,
    Phase,
    Plan,
    Ref,
    Rule,
    Unread,
)
from veriplan.wording import label, read_id
from veriplan_plans.features.tasks import each_task
from veriplan_plans.kiro.marks import is_checkpoint, is_optional
from veriplan_plans.markdown.blocks import Block, outline
from veriplan_plans.sentences.ground import UNKNOWN_TASK

SKIPPED_CHECKPOINT = Rule(
    code="skipped-checkpoint",
    severity="warning",
    cause="Kiro's waves start a task that is below a checkpoint before one above it is done.",
    reason="The checkpoint cannot hold back the work that it is there to hold back.",
    fix="Move the task to a later wave, or the checkpoint further down.",
    place="other",
    bad='Task 2 is a checkpoint, and a wave has `"tasks": ["1.1", "3.1"]`.',
    good="1.1 and 3.1 each have a wave of their own.",
    baseline=True,
)

UNSCHEDULED_TASK = Rule(
    code="unscheduled-task",
    severity="warning",
    cause="A required task that is still open is in none of Kiro's waves.",
    reason="Whoever follows the waves never does it.",
    fix="Add it to a wave.",
    place="other",
    bad='The tasks are 1.1 and 1.2, and the one wave has `"tasks": ["1.1"]`.',
    good='The wave has `"tasks": ["1.1", "1.2"]`.',
    baseline=True,
)

UNREADABLE_WAVES = Rule(
    code="unreadable-waves",
    severity="warning",
    cause="Kiro's waves are not JSON of the usual shape, or list a task twice.",
    reason="The order of the tasks is unknown, so the claims that can see them are unchecked.",
    fix="Correct the block.",
    place="other",
    bad='{"waves": [{"id": 0, "tasks": ["1.1",]}]}',
    good='{"waves": [{"id": 0, "tasks": ["1.1"]}]}',
    baseline=True,
)

_SHAPE = 'Write {"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}]}.'
_GRAPH = re.compile(r"""[{,]\s*["']?waves["']?\s*:""")
_NEAR_GRAPH = re.compile(
    r"""\btasks["']?\s*:\s*\[\s*["']?\d+\.\d|\A\s*\[\s*\[\s*"\d+\.\d+"|^\W*waves":""",
    re.IGNORECASE | re.MULTILINE,
)


def graph_blocks(blocks: Sequence[Block]) -> list[Passage]:
    """Find the graph, fenced or not. Failing that, find the code that was meant as one."""
    near = (it.source for it in blocks if it.kind == "fenced")
    found = [it.source for it in blocks if _GRAPH.search(it.source.text)]
    return found or [each for each in near if _NEAR_GRAPH.search(each.text)]


class Waves:
    """Orders tasks by their waves. With no graph they keep the order of the file.

    A task in no wave, as checkpoints usually are, waits for all above it. Those below it wait for
    it in turn, but for any that the waves start sooner.
    """

    def __init__(self, phases: tuple[Phase, ...], blocks: Sequence[Block]) -> None:
        self.phases = phases
        self.findings: list[Finding] = []
        self._directory = Directory(phases)
        self._tasks = self._directory.tasks
        self.wave: dict[int, int] = {}
        """The index of each listed task's wave, by the task's position."""
        self._places: dict[int, Location] = {}
        graphs = graph_blocks(blocks)
        for extra in graphs[1:]:
            self._unread("this is a second graph of waves", extra.location, "Keep one of them.")
        if graphs and (waves := self._load(graphs[0])):
            self._place(waves, graphs[0])
            self.findings += self._faults()
            notes = dict(self._notes(graphs[0].location))
            free = (replace(each, concurrent=True, after=each.after or ()) for each in phases)
            self.phases = each_task(
                free, lambda it: replace(it, notes=(*it.notes, *notes.get(it.location, ())))
            )

    def _unread(self, message: str, place: Location, fix: str) -> None:
        self.findings.append(UNREADABLE_WAVES.finding(message, place, fix, unread=Unread("order")))

    def _load(self, graph: Passage) -> list[list[str]]:
        try:  # As a number, 1.10 would be task 1.1.
            data = json.loads(graph.text, parse_float=str, parse_int=str)
        except (json.JSONDecodeError, RecursionError) as error:
            place = graph.locate(getattr(error, "pos", 0))
            self._unread(f"the waves are not JSON: {getattr(error, 'msg', error)}", place, _SHAPE)
            return []
        listed = data.get("waves") if isinstance(data, dict) else data
        waves = [
            each.get("tasks") if isinstance(each, dict) else each
            for each in (listed if isinstance(listed, list) else [None])
        ]
        if all(isinstance(it, list) and all(isinstance(n, str) for n in it) for it in waves):
            if not _are_in_order(listed):
                fix = "Number the waves in the order in which they stand, each once."
                self._unread("the numbers of the waves are out of order", graph.location, fix)
            return waves  # type: ignore[return-value]
        self._unread("each wave needs a list of task numbers", graph.location, _SHAPE)
        return []

    def _place(self, waves: list[list[str]], graph: Passage) -> None:
        """A parent in a wave stands for those of its children that no wave lists."""
        offset, parents = 0, []
        for index, wave in enumerate(waves):
            offset = max(offset, graph.text.find("[", offset + 1))
            for written in wave:
                found = re.compile(rf"(?<![\w.]){re.escape(written)}(?![\w.])").search(
                    graph.text, offset
                )
                offset = found.end() if found else offset
                place = graph.locate(found.start() if found else 0)
                name = read_id(written).rstrip(".*")
                if not (task := self._directory.task(name)):
                    message = f"a wave names {label(name)}, which is not a task of this plan"
                    fix = "Correct it, or take it out of the wave."
                    unread = Unread("order", ())
                    self.findings.append(UNKNOWN_TASK.finding(message, place, fix, unread=unread))
                elif task.subtasks:
                    parents.append((name, index, place))
                elif (at := self._directory.positions(name)[0]) in self.wave:
                    message = f"{task.label} is also in the wave on line {self._places[at].line}"
                    self._unread(message, place, "List it once.")
                else:
                    self.wave[at], self._places[at] = index, place
        for name, index, place in parents:
            for at in self._directory.members(name):
                self.wave.setdefault(at, index)
                self._places.setdefault(at, place)

    def _leaves(self) -> list[int]:
        return [at for at, task in enumerate(self._tasks) if not task.subtasks]

    def _notes(self, graph: Location) -> Iterator[tuple[Location, tuple[Note, ...]]]:
        members: dict[int, list[int]] = {}
        for at, index in sorted(self.wave.items(), key=lambda pair: (pair[1], pair[0])):
            members.setdefault(index, []).append(at)
        earlier = dict(zip(list(members)[1:], members.values(), strict=False))
        unlisted: list[tuple[int, int]] = []  # Each with the last wave above it.
        since: list[int] = []
        latest = -1
        for at in self._leaves():
            if at not in self.wave:
                waits, since = since, []
                unlisted.append((at, latest))
            else:
                index = self.wave[at]
                passed = [each for each, last in unlisted if last < index]
                waits, latest = [*earlier.get(index, ()), *passed[-1:]], max(latest, index)
            names = [name for each in waits if (name := self._tasks[each].id)]
            since = [*since, at] if self._tasks[at].id else [*waits, *since]
            if names:
                place = self._places.get(at, graph)
                note = Note("after", ", ".join(names), place, tuple(map(Ref, names)))
                yield self._tasks[at].location, (note,)

    def _faults(self) -> Iterator[Finding]:
        tasks, directory = self._tasks, self._directory
        required = [
            at
            for at in self._leaves()
            if not any(is_optional(tasks[each]) for each in directory.lineage(at))
        ]
        listed = [at for at in required if at in self.wave]
        for at in required:
            if is_checkpoint(tasks[at]):
                yield from self._skipped(at, listed)
            elif at not in self.wave and not any(tasks[i].checked for i in directory.lineage(at)):
                message = f"{tasks[at].label} is open, and is in no wave"
                fix = "Add it to a wave, or mark it optional with *."
                yield UNSCHEDULED_TASK.finding(message, tasks[at].location, fix)

    def _skipped(self, checkpoint: int, listed: list[int]) -> Iterator[Finding]:
        """Compare the last wave above a checkpoint, or its own, with the first wave below it."""
        wave, tasks = self.wave, self._tasks
        late = max((at for at in listed if at <= checkpoint), key=wave.__getitem__, default=None)
        early = min((at for at in listed if at > checkpoint), key=wave.__getitem__, default=None)
        if late is None or early is None or wave[late] < wave[early]:
            return
        first, gate = tasks[early], tasks[checkpoint]
        when = "with" if wave[early] == wave[late] else "before"
        other = "it" if late == checkpoint else f"{tasks[late].label}, which is above it"
        yield SKIPPED_CHECKPOINT.finding(
            f"{first.label} is below checkpoint {gate.label} (line {gate.location.line}), but the "
            f"waves run it {when} {other} (line {self._places[late].line})",
            self._places[early],
            f"Move {first.label} to a wave after that of {tasks[late].label}.",
            severity="info" if first.checked else "warning",
        )


def _are_in_order(waves: Any) -> bool:
    written = (str(it.get("id", it.get("wave"))) for it in waves if isinstance(it, dict))
    numbers = [int(each) for each in written if each.isdecimal() and len(each) < 9]
    return numbers == sorted(set(numbers))


def _may_have_graph(text: str) -> bool:
    return any(each in text for each in ("waves", "```", "~~~"))


def wave_of(plan: Plan) -> dict[int, int]:
    """Give the index of each listed task's wave, by the task's position. Empty with no graph."""
    files = [each for each in plan.change.task_files if plan.tasks and _may_have_graph(each.text)]
    return Waves(plan.phases, [it for each in files for it in outline(each).blocks]).wave
