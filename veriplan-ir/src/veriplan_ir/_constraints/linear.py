"""Exact linear algebra: enough to solve a block's equations and narrow its bounds."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from veriplan_ir._constraints.parser import Constant, Operation, Term, Variable

Sum = dict[str, Fraction]
"""Coefficients, none of them zero, by variable. The constant is under `ONE`."""
ONE = ""
_ROUNDS = 20


class Bound(NamedTuple):
    """`side * variable <= value`, for the side (1 or -1) that it is stored under."""

    value: Fraction
    closed: bool


def add(left: Sum, right: Sum, factor: Fraction | int = 1) -> Sum:
    total = {
        name: left.get(name, 0) + factor * right.get(name, Fraction()) for name in left | right
    }
    return {name: value for name, value in total.items() if value}


def linear(term: Term) -> Sum | None:
    match term:
        case Variable(name):
            return {name: Fraction(1)}
        case Constant(int() | Fraction() as value):
            return add({}, {ONE: Fraction(value)})
        case Operation("neg", (operand,)):
            inner = linear(operand)
            return None if inner is None else add({}, inner, -1)
        case Operation("+" | "*" | "/" as operator, operands):
            total, *parts = map(linear, operands)
            for part in parts:
                if total is None or part is None:
                    return None
                total = _combine(operator, total, part)
            return total
        case _:
            return None


def _combine(operator: str, left: Sum, right: Sum) -> Sum | None:
    if operator == "/":
        return add({}, left, 1 / right[ONE]) if right.keys() == {ONE} else None
    if operator == "*":
        factor, rest = (left, right) if left.keys() <= {ONE} else (right, left)
        return add({}, rest, factor.get(ONE, 0)) if factor.keys() <= {ONE} else None
    return add(left, right)


def substitute(total: Sum, solved: dict[str, Sum]) -> Sum:
    for name in [name for name in total if name in solved]:
        total = add(total, add(solved[name], {name: Fraction(1)}, -1), total[name])
    return total


def is_whole(total: Sum) -> bool:
    return all(value.denominator == 1 for value in total.values())


def solve(equations: Sequence[Sum], integers: Collection[str]) -> dict[str, Sum]:
    """Give some variables in terms of the others, so that each sum is zero if it can be."""
    solved: dict[str, Sum] = {}
    for equation in equations:
        total = substitute(equation, solved)
        if names := [name for name in total if name != ONE]:
            name = min((name in integers, abs(total[name]), name) for name in names)[-1]
            value = add({name: Fraction(1)}, total, -1 / total[name])
            solved = {other: substitute(each, {name: value}) for other, each in solved.items()}
            solved[name] = value
    return solved


def narrow(
    limits: Sequence[tuple[Sum, bool]], integers: Collection[str]
) -> dict[tuple[str, int], Bound]:
    """Find bounds that follow from sums that are below zero, or (if closed) at most zero."""
    bounds: dict[tuple[str, int], Bound] = {}
    for _ in range(_ROUNDS):
        before = dict(bounds)
        for total, closed in limits:
            terms = {name: value for name, value in total.items() if name != ONE}
            slack = {
                name: abs(value) * bounds[name, -_side(value)].value
                for name, value in terms.items()
                if (name, -_side(value)) in bounds
            }
            room = sum(slack.values(), -total.get(ONE, Fraction()))
            for name, value in terms.items():
                if len(slack) - (name in slack) == len(terms) - 1:
                    bound = Bound((room - slack.get(name, 0)) / abs(value), closed)
                    if name in integers:
                        whole = math.floor(bound.value) if closed else math.ceil(bound.value) - 1
                        bound = Bound(Fraction(whole), closed=True)
                    key = name, _side(value)
                    bounds[key] = min(bound, bounds.get(key, bound))
        if bounds == before:
            break
    return bounds


def _side(value: Fraction) -> int:
    return 1 if value > 0 else -1
