"""A plan's state variables, from its `veriplan.yaml` and its `sets` notes."""

from __future__ import annotations

import re
from typing import Any

from veriplan._data.finding import Finding, Unread, input_finding
from veriplan._data.plan import Plan
from veriplan._data.source import Change, Document, InputError, Location
from veriplan._data.tasks import Note
from veriplan._files.settings import NAMES, as_typed, written_as
from veriplan.state import KINDS, NAME, Value, read_condition
from veriplan.yaml_reader import YamlFile, load_yaml

_WITH_A_WORD = re.compile(rf"""\b({NAME})\s*[!=]?=\s*(?:["']|(?!(?i:true|false)\b)[^\W\d])""")


def change_settings(change: Change) -> YamlFile:
    """Parse the `veriplan.yaml` in a change's folder, if any. It may raise `InputError`."""
    for document in change.others:
        if document.path.rpartition("/")[2] in NAMES:
            return load_yaml(document)
    return YamlFile(Document(f"{change.folder}/veriplan.yaml", ""), {})


def _used_as_words(plan: Plan) -> set[str]:
    """Find the variables that a note or a formula sets to a word, or compares with one."""
    notes = (note.value for task in plan.tasks for note in task.notes)
    statements = (each.text for item in plan.requirements for each in item.statements)
    return {name for text in (*notes, *statements) for name in _WITH_A_WORD.findall(text)}


class Variables:
    """Each variable's first value, and what each task sets it to when it succeeds."""

    def __init__(self, plan: Plan) -> None:
        self.first: dict[str, Value] = {}
        self.setters: dict[str, dict[int, Value]] = {}
        """By variable, then by the task's position."""
        self.kinds: dict[str, type] = {}
        """The type of every variable."""
        self.findings: list[Finding] = []
        """What could not be read. With any, no claim on a variable can be decided."""
        try:
            self._declare(change_settings(plan.change), plan)
        except InputError as error:
            self.findings.append(input_finding(error))
        for position, task in enumerate(plan.tasks):
            for note in task.notes:
                if note.key == "sets" and task.subtasks:
                    self._refuse(
                        f"{note} is on a group", "Move it to one of its subtasks.", note.location
                    )
                elif note.key == "sets":
                    self._assign(position, note)

    def _refuse(self, message: str, fix: str, location: Location) -> None:
        unread = Unread("order", tasks=())  # No claim on a variable is decided after this.
        self.findings.append(Finding("bad-note", "blocker", message, location, fix, unread=unread))

    def _declare(self, file: YamlFile, plan: Plan) -> None:
        key = written_as(file, "state")
        state = file.values.get(key) or {}
        if not isinstance(state, dict):
            raise InputError(
                "`state` is not a set of variables",
                "Write `name: value` under it.",
                file.locate(key),
            )
        words = _used_as_words(plan) if state else set()
        for name, typed in state.items():
            # `yes` and `"2"` are a boolean and a number, unless the plan treats them as words.
            value: Any = typed if name in words else as_typed(as_typed(typed, bool), int)
            if not re.fullmatch(NAME, str(name)) or type(value) not in KINDS:
                message = (
                    f"the variable `{name}` needs a plain name, and a boolean, integer or word"
                )
                raise InputError(
                    message, "Write it as in `version: 1`.", file.locate(key, str(name))
                )
            self.first[str(name)], self.kinds[str(name)] = value, type(value)

    def _assign(self, position: int, note: Note) -> None:
        for part in re.split(r",|&&| and |(?<=`) (?=`)", note.value):
            read = read_condition(part.replace("`", ""))
            if not read or read.operator != "==":
                fix = "Write (sets: version=2), with a boolean, an integer or a word."
                self._refuse(f"cannot read {note}", fix, note.location)
                continue
            kind = self.kinds.setdefault(read.variable, type(read.value))
            if type(read.value) is kind:
                self.setters.setdefault(read.variable, {})[position] = read.value
            else:
                message = f"{note} does not fit `{read.variable}`, which holds {KINDS[kind]}"
                self._refuse(message, "Keep each variable to one kind of value.", note.location)
