"""The variables of a template: the IR, and a view of it for one reader. All is plain data."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from veriplan import (
    ChangeReport,
    InputError,
    Plan,
    RequirementResult,
    Verifier,
)
from veriplan.model import Model
from veriplan.wording import PHASE, label, read_id
from veriplan_ir._constraints import LANGUAGE
from veriplan_ir._export.ir import Data, as_ir
from veriplan_plans.markdown.notes import FLAGS

_BACKGROUND = ("proposal.md", "design.md")


def find_task(plan: Plan, written: str) -> str:
    """Find the id that `1.2`, `T1.2` or `１．２` stands for."""
    name = read_id(written)
    if not name[:1].isdigit():
        raise InputError(f"{written} is not a task", "Give the id of a task or a group, like 1.2.")
    plan.directory.require(name)
    return name


def variables(
    verifier: Verifier, report: ChangeReport, task: str | None, problems: Sequence[str]
) -> Data:
    """Describe the whole change, or with `task` only what that task or group needs."""
    ir, model = as_ir(verifier), verifier.model
    chosen = model.in_order(model.members(task) if task else model.leaves)
    view = _View(ir, model, frozenset(chosen) if task else None)
    pairs = list(zip(ir["requirements"], report.requirements, strict=True))
    requirements = [found for pair in pairs if (found := view.requirement(*pair))]
    unassigned = (
        each["file"]
        for each in ir["requirements"]
        if task and not any(claim["tasks"] for claim in each["claims"])
    )
    others = (document.path for document in verifier.plan.change.others)
    return {
        "change": ir["name"],
        "task": label(task) if task else None,
        "background": [path for path in others if path.endswith(_BACKGROUND)],
        "problems": list(problems),
        "awaited": view.awaited(chosen),
        "tasks": [view.task(position) for position in chosen],
        "requirements": requirements,
        "unassigned": list(dict.fromkeys(unassigned)),
        "retired": [] if task else list(map(_retired, ir["retired"])),
        "tests": [test for each in requirements for test in each["tests"]],
        "ir": ir,
    }


_ABOUT_FAILURE = (*FLAGS, "retries")


class _View:
    """The IR as seen from the tasks in `focus`, or from all. Tasks are known by position."""

    def __init__(self, ir: Data, model: Model, focus: frozenset[int] | None) -> None:
        self._model, self._directory, self._focus = model, model.plan.directory, focus
        self._tasks: list[Data] = ir["tasks"]
        self._several_files = len(model.plan.change.task_files) > 1
        self._phases = {each["id"]: each["title"] for each in ir["phases"]}
        self._headings = {each["id"]: each for each in ir.get("headings", ())}
        self._edges: defaultdict[str, list[Data]] = defaultdict(list)
        for edge in ir["edges"]:
            self._edges[edge["to"]].append(edge)
        self._claims: defaultdict[int, list[Data]] = defaultdict(list)
        for requirement in ir["requirements"]:
            for claim in requirement["claims"]:
                entry = {"requirement": requirement["id"], **claim}
                for position in self._bound(claim):
                    self._claims[position].append(entry)

    def _bound(self, claim: Data) -> tuple[int, ...]:
        """A claim on a group or a phase binds all of its tasks."""
        return self._directory.all_members(n for n in claim["tasks"] if n in self._directory)

    def _summary(self, position: int) -> Data:
        task, entry = self._directory.tasks[position], self._tasks[position]
        name = self._label(task.id or f"line {entry['line']}", entry["file"])
        text = "\n".join((entry["text"], *(f"- {each}" for each in entry["bullets"])))
        return {"name": name, "text": text, "ticked": entry["checked"]}

    def _label(self, name: str, file: str) -> str:
        """Write a name as the model gives it. A task with no id is known by its line in `file`."""
        if not name.startswith("line "):
            return label(name)
        return f"the task on {name} of {file}" if self._several_files else f"the task on {name}"

    def task(self, position: int) -> Data:
        entry, lineage = self._tasks[position], self._directory.lineage(position)
        around = [self._tasks[each] for each in reversed(lineage)]
        around[:0] = (self._headings[key] for key in around[0].get("headings", ()))
        notes = [it for each in around for it in each["notes"] if it["key"] not in _ABOUT_FAILURE]
        awaited = self._model.waits_for[position]
        claims = {(each["requirement"], each["text"]): each for each in self._claims[position]}
        return self._summary(position) | {
            "source": _source(entry),
            "phase": self._phases[entry["phase"]],
            "phase_name": self._directory.phase(position).name,
            "groups": list(map(self._summary, reversed(lineage[1:]))),
            "waits_for": [self._label(name, entry["file"]) for name in awaited],
            **self._guards(around),
            "stops": position in self._model.stops,
            "unstoppable": bool(self._model.stops) and self._is_unstoppable(position),
            "stoppable": self._model.guards[position] != self._model.own_guards[position],
            "tries": self._directory.tries(position),
            "notes": [f"{it['key']}: {it['value']}" for it in notes],
            "claims": list(claims.values()),
        }

    def _is_unstoppable(self, position: int) -> bool:
        return position in self._model.always or position in self._model.handlers

    def _guards(self, around: Sequence[Data]) -> Data:
        """Name the tasks in the edges that lead to a task, its groups and its headings."""
        lists: defaultdict[tuple[str, str, int], list[str]] = defaultdict(list)
        for edge in (edge for each in around for edge in self._edges[each["id"]]):
            kind = "choices" if "choice" in edge else edge["kind"]
            if kind == "needs" and edge["to"] in self._headings and edge["from"].startswith(PHASE):
                kind = "phases"
            lists[kind, edge["to"], edge.get("choice", 0)].append(label(edge["from"]))

        def each_list(kind: str) -> list[list[str]]:
            return [names for key, names in lists.items() if key[0] == kind]

        return {
            "needs": list(chain(*each_list("needs"))),
            "needs_phases": list(chain(*each_list("phases"))),
            "needs_one_of": each_list("choices"),
            "on_failure": each_list("on-failure"),
            "unless": list(chain(*each_list("unless"))),
        }

    def awaited(self, chosen: Sequence[int]) -> list[Data]:
        """List the tasks outside the focus that those in it wait for directly."""
        if self._focus is None:
            return []
        waits = (node for position in chosen for node in self._model.waits[position])
        found = set(self._model.upstream(waits, stop=self._model.is_leaf))
        outside = filter(self._model.is_leaf, found - self._focus)
        return [
            self._summary(position) | {"text": self._tasks[position]["text"]}
            for position in self._model.in_order(outside)
        ]

    def requirement(self, entry: Data, result: RequirementResult) -> Data | None:
        """Describe a requirement, less its claims on other tasks; None if none binds the focus."""
        claims = [
            claim | {"verdict": outcome.verdict}
            for claim, outcome in zip(entry["claims"], result.claims, strict=True)
        ]
        text = [each.text for each in result.requirement.body]
        if (focus := self._focus) is not None:
            naming = {each["id"] for each in claims if not focus.isdisjoint(self._bound(each))}
            if not naming:
                return None
            kept = [each for each in claims if each["id"] in naming or not each["tasks"]]
            if len(kept) < len(claims):
                text = [*dict.fromkeys(each["text"] for each in kept), *entry["context"]]
            claims = kept
        logics = {each["logic"] for each in entry["claims"]}
        owed = any(each["category"] == "behavioural" for each in claims) or (
            not claims and result.verdict == "needs-test"
        )
        blocks = [each for each in entry["blocks"] if each["language"] not in logics]
        return {
            "id": entry["id"],
            "source": _source(entry),
            "modified": entry["operation"] == "MODIFIED",
            "text": "\n".join(text),
            "claims": claims,
            "blocks": blocks,
            "scenarios": [each | {"text": "\n".join(each["steps"])} for each in entry["scenarios"]],
            "tests": list(_tests(entry, behavioural=owed)),
        }


def _tests(requirement: Data, *, behavioural: bool) -> Iterator[Data]:
    """One test for each scenario, and one for the whole where scenarios do not cover it."""
    titles = [each["title"] for each in requirement["scenarios"]] if behavioural else []
    constrained = any(each["language"] == LANGUAGE for each in requirement["blocks"])
    if constrained or (behavioural and not titles):
        titles.append(None)
    for title in dict.fromkeys(titles):
        arguments = _literal(requirement["id"])
        arguments += f", scenario={_literal(title)}" if title else ""
        marker = f"@pytest.mark.requirement({arguments})"
        yield {"requirement": requirement["id"], "scenario": title, "marker": marker}


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _retired(entry: Data) -> Data:
    name = f"{entry['capability']}::{entry['title']}"
    return {"id": name, "successor": entry["successor"], "source": _source(entry)}


def _source(entry: Data) -> str:
    return f"{entry['file']}:{entry['line']}"
