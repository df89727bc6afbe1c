"""A constraint, as a tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from veriplan import Location

Type = Literal["int", "real", "bool", "word"]

ARITHMETIC = frozenset({"+", "neg", "*", "/", "%"})
ORDERS = frozenset({"<", "<=", ">", ">="})
EQUALITIES = frozenset({"==", "!="})


@dataclass(frozen=True, slots=True)
class Constant:
    """A `Fraction` was written with a point or an exponent."""

    value: bool | int | Fraction | str
    location: Location


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    location: Location


@dataclass(frozen=True, slots=True)
class Operation:
    """`a - b` is `a + neg(b)`, and a run of `+`, `*`, `&&` or `||` is one operation."""

    operator: str
    operands: tuple[Term, ...]
    location: Location
    height: int = 1


Term = Constant | Variable | Operation


@dataclass(frozen=True, slots=True)
class Declaration:
    """`retries: int`."""

    variable: Variable
    type: Type


@dataclass(frozen=True, slots=True)
class Line:
    content: Term | Declaration
    text: str
    location: Location

    @property
    def term(self) -> Term:
        """Its condition, or the variable that it declares."""
        return self.content.variable if isinstance(self.content, Declaration) else self.content


def walk(term: Term) -> Iterator[Term]:
    """Give a term and all that is in it, in the order written."""
    stack = [term]
    while stack:
        yield (term := stack.pop())
        if isinstance(term, Operation):
            stack += reversed(term.operands)


def names_in(term: Term) -> list[str]:
    return list(dict.fromkeys(each.name for each in walk(term) if isinstance(each, Variable)))


def compared(term: Term) -> Iterator[tuple[str, Term]]:
    """Find each variable that is on one side of `==` or `!=`, with the other side."""
    for each in walk(term):
        if isinstance(each, Operation) and each.operator in EQUALITIES:
            for left, right in (each.operands, each.operands[::-1]):
                if isinstance(left, Variable):
                    yield left.name, right


def divisors(term: Term) -> list[Term]:
    """Find the divisors that could be zero, inner ones first."""
    found = (each for each in walk(term) if isinstance(each, Operation) and each.operator == "/")
    below = [each.operands[1] for each in found]
    return [each for each in reversed(below) if not isinstance(each, Constant)]


def is_nonlinear(term: Term) -> bool:
    """Whether it multiplies two variables, or divides by one."""
    products = (each for each in walk(term) if isinstance(each, Operation) and each.operator == "*")
    factors = (list(filter(names_in, product.operands)) for product in products)
    return any(len(each) > 1 for each in factors) or any(map(names_in, divisors(term)))


def is_comparison(term: Operation) -> bool:
    """Whether it compares two values, neither of which is itself a condition with operators."""
    return term.operator in ORDERS | EQUALITIES and all(
        each.operator in ARITHMETIC for each in term.operands if isinstance(each, Operation)
    )
