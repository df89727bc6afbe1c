"""Writing Promela: formulas as expressions, and tasks as guarded moves.

The templates know nothing of what a move tests or assigns.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from veriplan import Step, printable
from veriplan.logic import (
    MEANING,
    SETTLED,
    STATUSES,
    Always,
    And,
    Eventually,
    Formula,
    Holds,
    Iff,
    Implies,
    Is,
    Next,
    Not,
    Or,
    Register,
    Release,
    Status,
    Until,
    all_of,
    any_of,
    is_propositional,
    operands,
    registers_in,
)
from veriplan.model import Guard, Meter
from veriplan_reductions.questions import Shape

if TYPE_CHECKING:
    from jinja2 import Environment

Namer = Callable[[int | Register], str]
"""Gives the variable that holds a task's status, or the place of a register's value in its list."""

_MACROS = {SETTLED: "settled", MEANING["done"]: "done"}
_PREFIX: dict[type, str] = {Not: "!", Always: "[]", Eventually: "<>", Next: "X "}
_INFIX: dict[type, str] = {And: "&&", Or: "||", Implies: "->", Iff: "<->", Until: "U", Release: "V"}
_PAIRS = re.compile(r"\*(?=/)|/(?=\*)|\?(?=\?)")
_Ending = tuple[Status, ...]
_SOURCE: dict[Status, Status] = {
    "active": "pending",
    "skipped": "pending",
    "succeeded": "active",
    "failed": "active",
}
"""The status that each step leaves, in the order in which SPIN tries them."""


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # noqa: PLC0415

    environment = Environment(
        loader=PackageLoader("veriplan_spin"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = _comment
    return environment


def _comment(text: object) -> str:
    """Make a comment that the C preprocessor cannot be led out of.

    It is one line, so no backslash joins lines, and it has no comment mark or trigraph inside.
    """
    line = _PAIRS.sub(r"\g<0> ", printable(" ".join(str(text).split())))
    return f"/* {line} */"


def condition(formula: Formula, name: Namer) -> str:
    """Write a formula about one state as an expression that can be any operator's operand."""
    match formula:
        case Is(task, statuses):
            return _among(name(task), statuses)
        case Holds(register, values):
            places = (at for at, value in enumerate(register.values) if value in values)
            return joined("||", (f"({name(register)} == {at})" for at in places))
        case And(parts):
            return joined("&&", (condition(part, name) for part in parts))
        case Or(parts):
            return joined("||", (condition(part, name) for part in parts))
        case Not(Not(inner)):
            return condition(inner, name)
        case Not(inner):
            return f"(!{condition(inner, name)})"
        case Implies(left, right):
            return condition(Or((Not(left), right)), name)
        case Iff(left, right):
            return f"({condition(left, name)} == {condition(right, name)})"
        case _:
            raise ValueError(f"{type(formula).__name__} is not about one state")


def joined(operator: str, terms: Iterable[str]) -> str:
    neutral = "true" if operator == "&&" else "false"
    kept = [term for term in dict.fromkeys(terms) if term != neutral] or [neutral]
    return kept[0] if len(kept) == 1 else f"({f' {operator} '.join(kept)})"


def _among(variable: str, statuses: frozenset[Status]) -> str:
    if statuses in _MACROS:
        return f"{_MACROS[statuses]}({variable})"
    others = [status for status in STATUSES if status not in statuses]
    if len(others) < len(statuses):
        return joined("&&", (f"({variable} != {each.upper()})" for each in others))
    return joined("||", (f"({variable} == {it.upper()})" for it in STATUSES if it in statuses))


def temporal(formula: Formula, state: Callable[[Formula], str]) -> str:
    """Write an LTL formula, leaving its largest parts about one state to `state`."""
    if is_propositional(formula):
        return state(formula)
    kind = type(formula)
    parts = _gathered(formula) if isinstance(formula, (And, Or)) else operands(formula)
    terms = [temporal(part, state) for part in parts]
    if kind in _PREFIX:
        return f"({_PREFIX[kind]}{terms[0]})"
    return terms[0] if len(terms) == 1 else f"({f' {_INFIX[kind]} '.join(terms)})"


def _gathered(formula: And | Or) -> list[Formula]:
    """Join the operands that can share an operator: each one can double SPIN's work."""
    join, shared = (all_of, Always) if isinstance(formula, And) else (any_of, Eventually)
    states: list[Formula] = []
    inners: list[Formula] = []
    others: list[Formula] = []
    for part in formula.parts:
        if is_propositional(part):
            states.append(part)
        elif isinstance(part, shared):
            inners += operands(part)
        else:
            others.append(part)
    return [
        *([join(states)] if states else ()),
        *([shared(join(inners))] if inners else ()),
        *others,
    ]


@dataclass(frozen=True, slots=True)
class Move:
    step: Step
    guard: str
    effects: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Machine:
    size: int
    moves: tuple[Move, ...]
    registers: int = 0


def namer(goal: Formula) -> Namer:
    places = {register: at for at, register in enumerate(registers_in(goal))}
    return lambda it: f"task[{it}]" if isinstance(it, int) else f"value[{places[it]}]"


def machine(shape: Shape, meter: Meter) -> Machine:
    moves: list[Move] = []
    slot, registers = namer(shape.goal), registers_in(shape.goal)
    for task in range(len(shape.waits)):
        meter.check()
        ready = [condition(Is(each, SETTLED), slot) for each in _direct_waits(shape.waits, task)]
        allowed = _listed(shape.endings, task) if shape.endings else guarded(shape.guards[task])
        moves += task_moves(task, ready, allowed, slot)
    if registers:
        fallible = shape.fallible()
        stored = (_forgetting(move, fallible, slot) for move in moves)
        moves = with_effects(stored, register_effects(registers, slot))
    return Machine(len(shape.waits), tuple(moves), len(registers))


def _forgetting(move: Move, fallible: set[int], name: Namer) -> Move:
    """Store a failure that only variables can tell as a success, to keep the states few."""
    task, status = move.step
    if status == "failed" and task not in fallible:
        return replace(move, effects=(f"{name(task)} = SUCCEEDED",))
    return move


def register_effects(registers: Iterable[Register], name: Namer) -> dict[Step, list[str]]:
    """Let successes write variables, and starts copy them. Every register begins at 0."""
    effects: defaultdict[Step, list[str]] = defaultdict(list)
    for register in registers:
        if register.at is None:
            places = {value: at for at, value in enumerate(register.values)}
            for task, value in register.writes:
                effects[Step(task, "succeeded")].append(f"{name(register)} = {places[value]}")
        else:
            copy = f"{name(register)} = {name(register.source)} + 1"
            effects[Step(register.at, "active")].append(copy)
    return dict(effects)


def with_effects(moves: Iterable[Move], more: Mapping[Step, Sequence[str]]) -> list[Move]:
    return [replace(move, effects=(*move.effects, *more.get(move.step, ()))) for move in moves]


def task_moves(
    task: int, ready: Sequence[str], allowed: dict[Status, Formula], name: Namer
) -> Iterator[Move]:
    """Yield a move to each allowed status. A pending task moves only when it is `ready`."""
    for status, source in _SOURCE.items():
        if status in allowed:
            here = condition(Is(task, frozenset({source})), name)
            terms = here, *(ready if source == "pending" else ()), condition(allowed[status], name)
            effect = f"{name(task)} = {status.upper()}"
            yield Move(Step(task, status), joined("&&", terms), (effect,))


def guarded(guards: Sequence[Guard]) -> dict[Status, Formula]:
    """Say when a task may take each status, if it runs just when it passes these guards."""
    always = all_of(())
    runs = all_of(map(_passes, guards))
    allowed: dict[Status, Formula] = {"active": runs, "succeeded": always, "failed": always}
    return {**allowed, "skipped": Not(runs)} if guards else allowed


def _passes(guard: Guard) -> Formula:
    some = any_of(Is(task, guard.statuses) for task in guard.tasks)
    return some if guard.wanted else Not(some)


def _listed(endings: Sequence[_Ending], task: int) -> dict[Status, Formula]:
    """Say when a task may take each status, if one of these endings must stay possible."""
    others = [
        (other, _on_the_way(ending[other] for ending in endings))
        for other in range(len(endings[0]))
        if other != task
    ]
    fitting = {
        status: frozenset(each for each in endings if status in _on_the_way([each[task]]))
        for status in _SOURCE
    }
    return {
        status: _still_possible(frozenset(each[:task] + each[task + 1 :] for each in fit), others)
        for status, fit in fitting.items()
        if fit
    }


def _still_possible(
    endings: frozenset[_Ending], tasks: Sequence[tuple[int, frozenset[Status]]]
) -> Formula:
    """Factor the endings task by task, so that a task which makes no difference drops out."""
    if not tasks:
        return all_of(())
    (task, ever), *rest = tasks
    branches: defaultdict[frozenset[_Ending], list[Status]] = defaultdict(list)
    for end in sorted({ending[0] for ending in endings}):
        branches[frozenset(ending[1:] for ending in endings if ending[0] == end)].append(end)
    options = []
    for tails, ends in branches.items():
        statuses, later = _on_the_way(ends), _still_possible(tails, rest)
        options.append(later if statuses == ever else all_of((Is(task, statuses), later)))
    return any_of(options)


def _on_the_way(ends: Iterable[Status]) -> frozenset[Status]:
    """Find the statuses from which a task can come to one of these ends."""
    return frozenset(status for end in ends for status in ("pending", _SOURCE[end], end))


def _direct_waits(waits: Sequence[int], task: int) -> Iterator[int]:
    """Leave out the waits that a later one implies."""
    left = waits[task]
    while left:
        yield (last := left.bit_length() - 1)
        left &= ~(waits[last] | 1 << last)
