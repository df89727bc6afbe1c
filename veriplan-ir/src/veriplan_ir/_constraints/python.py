"""Constraints as Python source, built from the tree and never from the user's text."""

from __future__ import annotations

import builtins
import keyword
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction

from veriplan_ir._constraints.linear import ONE, Sum
from veriplan_ir._constraints.tree import Constant, Term, Variable, divisors, is_comparison

_TAKEN = frozenset(
    (*keyword.kwlist, *dir(builtins), "st", "given", "assume", "pytest", "hypothesis", "self", "l")
)
_OPERATORS = {"&&": "and", "||": "or", "<->": "=="}


def identifiers(names: Iterable[str]) -> dict[str, str]:
    """Give each variable a name of its own that hides nothing which a test needs."""
    chosen: dict[str, str] = {}
    used: set[str] = set()
    for name in names:
        safe = re.sub(r"[^a-z0-9_]", "_", name.lower()).strip("_")
        safe = safe if safe[:1].isalpha() else f"value{safe}"
        while safe in _TAKEN or safe in used:
            safe += "_"
        chosen[name] = safe
        used.add(safe)
    return chosen


def number(value: Fraction) -> str:
    """Raise `OverflowError` for a value beyond the range of a float."""
    nearest = float(value)
    return repr(int(value) if value.denominator == 1 else nearest)


def sum_source(total: Sum, names: Mapping[str, str]) -> str:
    terms = [
        number(value) if name == ONE else f"{number(value)} * {names[name]}".removeprefix("1 * ")
        for name, value in total.items()
    ]
    return " + ".join(terms).replace("+ -1 * ", "- ").replace("+ -", "- ") or "0"


def source(term: Term, names: Mapping[str, str], *, nested: bool = False) -> str:
    if isinstance(term, Variable):
        return names[term.name]
    if isinstance(term, Constant):
        return repr(float(term.value) if isinstance(term.value, Fraction) else term.value)
    parts = [source(each, names, nested=True) for each in term.operands]
    match term.operator:
        case "!":
            text = f"not {parts[0]}"
        case "neg":
            return f"-{parts[0]}" if parts[0][0] != "-" else f"-({parts[0]})"
        case "->":
            text = f"not {parts[0]} or {parts[1]}"
        case "+":
            text = " + ".join(parts).replace(" + -", " - ")
        case operator:
            text = f" {_OPERATORS.get(operator, operator)} ".join(parts)
    if is_comparison(term):
        guards = [f"{source(each, names, nested=True)} != 0" for each in divisors(term)]
        text = " and ".join([*guards, text])
    return f"({text})" if nested else text
