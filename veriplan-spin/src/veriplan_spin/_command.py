"""`veriplan promela`: a whole plan and its claims, with nothing reduced."""

from __future__ import annotations

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from veriplan import Claim, InputError, Requirement
from veriplan.cli import chosen_targets, chosen_verifiers, complain, name_one, write_output
from veriplan.logic import Formula, Next, Register, contains, evaluate, registers_in
from veriplan.model import Model, expand
from veriplan_spin._pan import linear_parts
from veriplan_spin._promela import (
    Move,
    condition,
    guarded,
    joined,
    register_effects,
    render,
    task_moves,
    temporal,
    with_effects,
)

_LONGEST_CONDITION = 120
"""SPIN has some 2,000 characters for an ltl block, once macros are expanded."""


def run(args: Namespace) -> int:
    verifiers = list(chosen_verifiers(args))
    if len(verifiers) != 1:
        raise InputError(
            f"a Promela model is of one change, and there are {len(verifiers)}",
            name_one(chosen_targets(args)) if verifiers else "Give a change's name or folder.",
        )
    (verifier,) = verifiers
    plan, model = verifier.plan, verifier.model
    if plan.change.errors:
        raise plan.change.errors[0]
    claims = [(each, claim) for each in plan.requirements for claim in verifier.claims(each)]
    write_output(_promela(plan.name, model, claims), args.output)
    for _, claim in claims:
        if claim.category != "behavioural" and (reason := _omission(claim)):
            complain(f"{claim.location}: this claim is left out of the model: {reason}")
    return 0


@dataclass(frozen=True, slots=True)
class _Task:
    variable: str
    title: str
    summary: str
    moves: tuple[Move, ...]


@dataclass(frozen=True, slots=True)
class _Watch:
    variable: str
    condition: str
    first: bool


@dataclass(frozen=True, slots=True)
class _Part:
    name: str
    formula: str
    wanted: bool


@dataclass(frozen=True, slots=True)
class _Claim:
    source: str
    text: str
    parts: tuple[_Part, ...] = ()
    omitted: str | None = None


def _promela(name: str, model: Model, claims: Iterable[tuple[Requirement, Claim]]) -> str:
    writer = _Writer(model)
    written = [writer.claim(number, *each) for number, each in enumerate(claims, 1)]
    tasks = list(writer.tasks())  # The claims have named the registers.
    return render(
        "plan.pml.j2",
        name=name,
        tasks=tasks,
        claims=written,
        registers={name: writer.legend(each) for each, name in writer.registers.items()},
        gates=writer.gates,
        watches=list(writer.watches.values()),
        vector=1024 + len(tasks) + len(writer.watches) + 4 * len(writer.registers),
        depth=10_000 + 4 * len(tasks) * (3 + len(writer.watches)),
    )


def _omission(claim: Claim) -> str | None:
    """Say why a claim gets no `ltl` block, if it gets none."""
    if claim.problem or not claim.formula:
        return claim.problem or "it has no formula"
    if contains(claim.formula, Next):
        return "most builds of SPIN lack X"
    if linear_parts(claim.formula) is None:
        return "SPIN has no CTL but EF p and AG p"
    return None


class _Writer:
    def __init__(self, model: Model) -> None:
        self.gates: dict[str, str] = {}
        self.watches: dict[Formula, _Watch] = {}
        self.registers: dict[Register, str] = {}
        self._model = model
        self._ids = Counter(task.id for task in model.plan.tasks)
        self._joins: dict[int, str] = {}

    def legend(self, register: Register) -> str:
        moment = "" if register.at is None else f" at {self._model.plan.tasks[register.at].label}"
        values = ("unset" if each is None else repr(each) for each in register.values)
        codes = ", ".join(f"{code} is {value}" for code, value in enumerate(values))
        return f"{register.name}{moment}: {codes}"

    def _variable(self, at: int | Register) -> str:
        if isinstance(at, Register):
            return self.registers[at]
        name = self._model.plan.tasks[at].id
        if name and self._ids[name] == 1 and re.fullmatch(r"[0-9][0-9A-Za-z.]{0,99}", name):
            return f"t{name.replace('.', '_')}"
        return f"task_{at + 1}"

    def _settled(self, node: int) -> str:
        if self._model.is_leaf(node):
            return f"settled({self._variable(node)})"
        if node not in self._joins:
            waits = self._model.waits[node]
            self._joins[node] = text = joined("&&", map(self._settled, waits))
            if len(waits) > 1:
                self._joins[node] = name = f"gate_{len(self.gates) + 1}"
                self.gates[name] = text
        return self._joins[node]

    def tasks(self) -> Iterator[_Task]:
        model, effects = self._model, register_effects(self.registers, self._variable)
        for at in model.leaves:
            task, waits = model.plan.tasks[at], ", ".join(model.waits_for[at])
            ready = [self._settled(node) for node in model.waits[at]]
            moves = task_moves(at, ready, guarded(model.guards[at]), self._variable)
            summary = f"{task.label} waits for {waits or 'nothing'}"
            yield _Task(self._variable(at), task.text, summary, tuple(with_effects(moves, effects)))

    def claim(self, number: int, requirement: Requirement, claim: Claim) -> _Claim:
        source, omitted = f"{requirement.id}, {claim.location}", _omission(claim)
        split = linear_parts(claim.formula) if claim.formula and not omitted else None
        if split is None:
            return _Claim(source, claim.text, omitted=omitted)
        parts = (
            _Part(
                f"claim_{number}_{at}" if len(split) > 1 else f"claim_{number}",
                temporal(expand(self._model, path), self._state),
                wanted,
            )
            for at, (path, wanted) in enumerate(split, 1)
        )
        return _Claim(source, claim.text, tuple(parts))

    def _state(self, formula: Formula) -> str:
        for register in registers_in(formula):
            self.registers.setdefault(register, f"value_{len(self.registers) + 1}")
        text = condition(formula, self._variable)
        if len(text) <= _LONGEST_CONDITION:
            return text
        first = bool(evaluate(formula, (), ended=True))
        watch = _Watch(f"condition_{len(self.watches) + 1}", text, first)
        return self.watches.setdefault(formula, watch).variable
