"""Negation normal form, which is what a search or a monitor steps through."""

from __future__ import annotations

from veriplan.logic import (
    STATUSES,
    Always,
    And,
    Atom,
    Compare,
    Eventually,
    Every,
    Formula,
    Holds,
    Iff,
    Implies,
    Is,
    Next,
    Not,
    Or,
    Release,
    Some,
    Until,
    all_of,
    any_of,
)
from veriplan.model import Meter

_ANY_STATUS = frozenset(STATUSES)


_DUAL: dict[type, type[Always | Eventually | Next | Every | Some]] = {
    Always: Eventually,
    Eventually: Always,
    Next: Next,
    Every: Some,
    Some: Every,
}


def normal(formula: Formula, meter: Meter, *, negate: bool = False) -> Formula:
    """Push every negation of an expanded formula into its leaves."""
    match formula:
        case Is(task, statuses):
            return Is(task, _ANY_STATUS - statuses) if negate else formula
        case Holds(register, values):
            return Holds(register, frozenset(register.values) - values) if negate else formula
        case Not(inner):
            return normal(inner, meter, negate=not negate)
        case And(parts) | Or(parts):
            join = all_of if isinstance(formula, And) != negate else any_of
            return join([normal(part, meter, negate=negate) for part in parts])
        case Implies(left, right):
            return normal(Or((Not(left), right)), meter, negate=negate)
        case Iff(left, right):
            meter.check()  # Each level doubles the size.
            return normal(And((Implies(left, right), Implies(right, left))), meter, negate=negate)
        case Until(left, right) | Release(left, right):
            binary = Until if isinstance(formula, Until) != negate else Release
            return binary(normal(left, meter, negate=negate), normal(right, meter, negate=negate))
        case Atom() | Compare():
            raise ValueError("expand the formula first")
        case _:
            unary = _DUAL[type(formula)] if negate else type(formula)
            return unary(normal(formula.inner, meter, negate=negate))
