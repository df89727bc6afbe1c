"""Goals that ask only what happens on a run, and not in which order.

`<>failed(A) && <>active(B)` is one. Outcomes do not depend on timing, so such a goal is met if and
only if some choice of failures passes the guards of one of its cases.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from veriplan.logic import (
    MEANING,
    SETTLED,
    And,
    Atom,
    Eventually,
    Formula,
    Implies,
    Not,
    Or,
    Status,
    operands,
)
from veriplan.model import Guard, Meter, Model, success_guards

Case = tuple[Guard, ...]


def is_timeless(formula: Formula) -> bool:
    if isinstance(formula, Eventually):
        return _is_event(formula.inner)
    return isinstance(formula, (And, Or, Not, Implies)) and all(map(is_timeless, operands(formula)))


def _is_event(formula: Formula) -> bool:
    """Whether its coming true is a matter of outcomes. That tasks are active together is not."""
    if isinstance(formula, Or):
        return all(map(_is_event, formula.parts))
    if isinstance(formula, And):
        return all(isinstance(it, Atom) and it.state in _LASTING for it in formula.parts)
    return isinstance(formula, Atom) and formula.state in (*_LASTING, "active")


_LASTING = ("done", "succeeded", "failed", "skipped")


def cases(model: Model, formula: Formula, meter: Meter, *, true: bool = True) -> Iterator[Case]:
    """Yield the ways to make a timeless formula true, or false."""
    meter.check()
    match formula:
        case Not(inner):
            yield from cases(model, inner, meter, true=not true)
        case Eventually(inner):
            yield from cases(model, inner, meter, true=true)
        case Implies(left, right):
            yield from cases(model, Or((Not(left), right)), meter, true=true)
        case And(parts) | Or(parts):
            yield from _joined(model, parts, meter, true=true, every=isinstance(formula, And))
        case Atom(state, name):
            members = model.members(name)
            if state == "succeeded" and members[1:]:
                guards = success_guards(members)
            else:
                ends = MEANING[state if state in ("succeeded", "failed") else "done"]
                guards = (Guard(members, ends, state != "skipped"),)
            yield from [guards] if true else ((_opposite(guard),) for guard in guards)


def _opposite(guard: Guard) -> Guard:
    return Guard(guard.tasks, guard.statuses, not guard.wanted)


def _joined(
    model: Model, parts: Sequence[Formula], meter: Meter, *, true: bool, every: bool
) -> Iterator[Case]:
    """Parts that each take one guard are merged, so a list of any length is one sweep."""
    found = [list(cases(model, part, meter, true=true)) for part in parts]
    if every != true:
        yield from _merged([case for each in found for case in each], wanted=True)
        return
    fixed = [(guard,) for each in found if len(each) == 1 for guard in each[0]]
    common = tuple(guard for case in _merged(fixed, wanted=False) for guard in case)
    for chosen in product(*(each for each in found if len(each) != 1)):
        meter.check()
        yield (*common, *(guard for case in chosen for guard in case))


def _merged(found: Sequence[Case], *, wanted: bool) -> Iterator[Case]:
    """Join "some of X" with "some of Y" under `or`, or "none of X" with "none of Y" under `and`."""
    tasks: dict[frozenset[Status], list[int]] = {}
    for case in found:
        if len(case) == 1 and case[0].wanted == wanted:
            tasks.setdefault(case[0].statuses, []).extend(case[0].tasks)
        elif len(case) == 1 and len(case[0].tasks) == 1:
            tasks.setdefault(SETTLED - case[0].statuses, []).extend(case[0].tasks)
        else:
            yield case
    for statuses, members in tasks.items():
        yield (Guard(tuple(dict.fromkeys(members)), statuses, wanted),)
