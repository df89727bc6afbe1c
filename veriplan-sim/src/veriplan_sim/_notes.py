"""The notes on time, odds, data and tools, read once for the whole plugin."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from math import prod
from typing import Literal
from unicodedata import normalize
from weakref import WeakKeyDictionary

from veriplan import Finding, InputError, Location, Note, Plan, Task, Unread
from veriplan.model import Model, Variables, change_settings
from veriplan.state import Condition, read_condition
from veriplan_plans.durations import read_span
from veriplan_sim._tools import read_odds, tools_in

_MOST_HINTS = 50
"""Each compares a name with every tool."""
_UNREAD = Unread("order", tasks=())
"""No order changes, and what this plugin decides from such a note is unchecked."""
_HOW = {
    "takes": "Write a duration or a range, as in (takes: 90m) or (takes: 1d-3d).",
    "success": "Write odds from 0% to 100%, as in (success: 90%).",
    "requires": "Write conditions that must all hold, as in (requires: version>=2, mode=live).",
}
_Kind = Literal["claim", "lookalike", "remark"]
"""A lookalike is a remark that its author may take for a claim."""
_SIGN = re.compile(r"[=<>≥≤≠⩾⩽≧≦]|\|\||&&|^!")
_ASCII_SIGNS = str.maketrans(dict.fromkeys("≥⩾≧", ">=") | dict.fromkeys("≤⩽≦", "<=") | {"≠": "!="})
_WORD = re.compile(r"\w+")
_TERM_END = re.compile(r"[,|&、]| (?:and|or|is) ", re.IGNORECASE)
_USUAL_NAME = "ready"
"""With no variable to go by, a lone name in this style is taken for one that nothing sets."""
_SHORTEST_STEM, _LONGEST_NAME = 3, 64


@dataclass(slots=True)
class Declared:
    """What one task's notes say. A group's data and tools are those of each task in it."""

    takes: tuple[float, float] | None = None
    """The least and the most seconds, from one quick try to all its tries at their slowest."""
    one_try: tuple[float, float] | None = None
    """The least and the most seconds of each try."""
    success: float | None = None
    """The odds of each try: its own, or else the product of its tools'."""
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
            self._tools = tools_in(change_settings(plan.change))
        except InputError as error:
            self._block("unreadable-input", error.message, error.location, error.fix)
        for position, task in enumerate(plan.tasks):
            groups = plan.directory.lineage(position)[1:]
            declared = self.tasks[groups[0]].inherited() if groups else Declared()
            self._read(task, declared)
            if span := declared.one_try:
                declared.takes = span[0], span[1] * (plan.directory.tries(position) or 1)
            self.tasks.append(declared)

    def _read(self, task: Task, declared: Declared) -> None:
        if note := self._only(task, "takes"):
            declared.one_try = read_span(note.value)
            if declared.one_try is None:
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
        kind, conditions = self._vocabulary.kind_of(note.value), _read_conditions(note.value)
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
        self._block("bad-note", f"cannot read {note}: {why}", note.location, fix or _HOW[note.key])

    def _block(self, code: str, message: str, location: Location | None, fix: str) -> None:
        self.findings.append(Finding(code, "blocker", message, location, fix, unread=_UNREAD))


def _names(note: Note) -> dict[str, Location]:
    return dict.fromkeys(note.items, note.location)


_known: WeakKeyDictionary[Model, Notes] = WeakKeyDictionary()


def notes_of(model: Model) -> Notes:
    if model not in _known:
        _known[model] = Notes(model.plan, model.variables)
    return _known[model]


def _read_conditions(text: str) -> list[Condition]:
    """Read a list of conditions; none unless every part is one."""
    parts = re.split(r",|&&| and |(?<=`) (?=`)", text)
    parts = [each.replace("`", "") if _SIGN.search(each) else each for each in parts]
    conditions = [each for each in map(read_condition, parts) if each]
    return conditions if len(conditions) == len(parts) else []


class Vocabulary:
    """Tells by a plan's variables whether a `requires` is a claim, or a remark in plain words."""

    def __init__(self, variables: Iterable[str]) -> None:
        self._names = frozenset(variables)
        self._styles = set(map(_style, self._names or [_USUAL_NAME]))

    def kind_of(self, text: str) -> _Kind:
        names = [each.variable for each in _read_conditions(text)]
        if any(_style(name) in self._styles for name in names):
            return "claim"
        # In a plan with no state, `Node ≥ 18` is prose.
        plain = normalize("NFKC", text).translate(_ASCII_SIGNS) if self._names else text
        terms = [term.strip(" `()*.") for term in _TERM_END.split(plain)]
        if any(map(_compares, terms)):
            return "claim"
        signed = bool(_SIGN.search(normalize("NFKC", text)))
        mentioned = any(map(self._resembles, _WORD.findall(plain)))
        subjects = [each.variable for each in map(read_condition, terms) if each]
        if (signed and mentioned) or any(map(self._resembles, subjects)):
            return "claim"
        could_be_variables = bool(self._names and names)
        return "lookalike" if signed or mentioned or could_be_variables else "remark"

    @cached_property
    def _stems(self) -> set[str]:
        return {stem for name in self._names for stem in _stems(name)}

    def _resembles(self, word: str) -> bool:
        return not self._stems.isdisjoint(_stems(word))


def _style(name: str) -> tuple[bool, bool]:
    """Beside `ready`, `approved` is written like a variable, and `Docker` or `审批` is not."""
    return name[0].isupper(), name.isascii()


def _compares(term: str) -> bool:
    """Say whether a term compares a name with an integer or a boolean, as `version>=2` does."""
    condition = read_condition(term)
    return bool(condition and re.search("[=<>]", term) and isinstance(condition.value, int))


def _stems(name: str) -> set[str]:
    """Two names share a stem if one letter added, lost, changed or moved sets them apart."""
    whole = normalize("NFKC", name).casefold()[:_LONGEST_NAME]
    if len(whole) <= _SHORTEST_STEM:
        return {whole}
    return {whole, *(whole[:at] + whole[at + 1 :] for at in range(len(whole)))}
