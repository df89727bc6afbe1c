"""The notes on time, odds, data and tools, read once for the whole plugin."""

from __future__ import annotations

from dataclasses import dataclass, field
from difflib import get_close_matches
from math import prod
from weakref import WeakKeyDictionary

from veriplan import Finding, InputError, Location, Note, Plan, Task, Unread
from veriplan.model import Model, Variables
from veriplan.state import Condition
from veriplan_plans.durations import read_span
from veriplan_sim._requires import Vocabulary, read_conditions
from veriplan_sim._tools import read_odds, read_tools

_MOST_HINTS = 50
"""Each compares a name with every tool."""
_UNREAD = Unread("order", tasks=())
"""No order changes, and what this plugin decides from such a note is unchecked."""
_HOW = {
    "takes": "Write a duration or a range, as in (takes: 90m) or (takes: 1d-3d).",
    "success": "Write odds from 0% to 100%, as in (success: 90%).",
    "requires": "Write conditions that must all hold, as in (requires: version>=2, mode=live).",
}


@dataclass(slots=True)
class Declared:
    """What one task's notes say. A group's data and tools are those of each task in it."""

    takes: tuple[float, float] | None = None
    """The least and the most seconds."""
    success: float | None = None
    """Its own odds, or else the product of its tools'."""
    reads: dict[str, Location] = field(default_factory=dict)
    writes: dict[str, Location] = field(default_factory=dict)
    uses: dict[str, Location] = field(default_factory=dict)
    requires: dict[Condition, Location] = field(default_factory=dict)
    mentions: set[str] = field(default_factory=set)
    """The names in a `requires` that is only a remark, such as `(requires: Docker)`."""

    def inherited(self) -> Declared:
        return Declared(
            reads=dict(self.reads),
            writes=dict(self.writes),
            uses=dict(self.uses),
            requires=dict(self.requires),
            mentions=set(self.mentions),
        )


class Notes:
    def __init__(self, plan: Plan, variables: Variables) -> None:
        self.findings: list[Finding] = []
        self.tasks: list[Declared] = []
        """By position."""
        self._vocabulary = Vocabulary(variables.kinds)
        self._hints: dict[str, list[str]] = {}
        self._tools: dict[str, float | None] | None = None
        """None if the list could not be read."""
        try:
            self._tools = read_tools(plan.change)
        except InputError as error:
            self.findings.append(
                Finding(
                    "unreadable-input",
                    "blocker",
                    error.message,
                    error.location,
                    error.fix,
                    unread=_UNREAD,
                )
            )
        for position, task in enumerate(plan.tasks):
            groups = plan.directory.lineage(position)[1:]
            declared = self.tasks[groups[0]].inherited() if groups else Declared()
            self._read(task, declared)
            self.tasks.append(declared)

    def _read(self, task: Task, declared: Declared) -> None:
        if note := self._only(task, "takes"):
            declared.takes = read_span(note.value)
            if declared.takes is None:
                self._refuse(note, f"`{note.value}` is not a duration")
        if note := self._only(task, "success"):
            declared.success = read_odds(note.value)
            if declared.success is None:
                self._refuse(note, f"`{note.value}` is not a probability")
        for note in task.notes:
            match note.key:
                case "reads":
                    declared.reads |= _names(note)
                case "writes":
                    declared.writes |= _names(note)
                case "uses":
                    declared.uses |= _names(note)
                    self._check_tools(note)
                case "requires":
                    self._read_requires(note, declared)
        if declared.success is None and self._tools:
            odds = [each for each in map(self._tools.get, declared.uses) if each is not None]
            declared.success = prod(odds) if odds else None

    def _only(self, task: Task, key: str) -> Note | None:
        """Find a note that a task may have once and a group not at all. Of two, neither counts."""
        notes = [note for note in task.notes if note.key == key]
        if notes and task.subtasks:
            self._refuse(notes[0], "it is on a group", "Give it to each subtask instead.")
        elif len(notes) > 1:
            self._refuse(notes[1], "the task has one already", "Keep one of the two.")
        elif notes:
            return notes[0]
        return None

    def _read_requires(self, note: Note, declared: Declared) -> None:
        kind, conditions = self._vocabulary.kind_of(note.value), read_conditions(note.value)
        if kind != "claim":
            declared.mentions |= {each.variable for each in conditions}
        elif conditions:
            declared.requires |= dict.fromkeys(conditions, note.location)
        else:
            self._refuse(note, "it is not a list of conditions")
        if kind == "lookalike":
            message = f"{note} is read as text, and is not checked"
            fix = (
                "To have it checked, compare a variable that a task sets, as in "
                "(requires: version>=2). If it is only a remark, drop its colon."
            )
            self.findings.append(
                Finding("requires-as-text", "warning", message, note.location, fix)
            )

    def _check_tools(self, note: Note) -> None:
        if self._tools is None:
            return
        for name in _names(note):
            if name in self._tools:
                continue
            if name not in self._hints and len(self._hints) < _MOST_HINTS:
                self._hints[name] = get_close_matches(name[:200], self._tools, n=1)
            fix = "List it under `tools:` in the change's veriplan.yaml."
            if near := self._hints.get(name):
                fix = f"Did you mean `{near[0]}`? {fix}"
            message = f"`{name}` is not among this change's tools"
            self.findings.append(Finding("unknown-tool", "warning", message, note.location, fix))

    def _refuse(self, note: Note, why: str, fix: str | None = None) -> None:
        message = f"cannot read {note}: {why}"
        self.findings.append(
            Finding(
                "bad-note", "blocker", message, note.location, fix or _HOW[note.key], unread=_UNREAD
            )
        )


def _names(note: Note) -> dict[str, Location]:
    return dict.fromkeys(note.items, note.location)


_known: WeakKeyDictionary[Model, Notes] = WeakKeyDictionary()


def notes_of(model: Model) -> Notes:
    if model not in _known:
        _known[model] = Notes(model.plan, model.variables)
    return _known[model]
