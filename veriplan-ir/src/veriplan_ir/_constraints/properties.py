"""Hypothesis strategies for the variables of a block.

Filtering would almost never meet an equation or a narrow range. So equations are solved, bounds
are carried from one variable to another, and only the rest is left to `assume`. The Python source
is built from the tree, and never from the user's text.
"""

from __future__ import annotations

import builtins
import keyword
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice

from veriplan import CodeBlock, InputError, Plan
from veriplan_ir._constraints.linear import (
    ONE,
    Bound,
    Sum,
    add,
    is_whole,
    linear,
    narrow,
    solve,
    substitute,
)
from veriplan_ir._constraints.parser import (
    ARITHMETIC,
    ORDERS,
    Constant,
    Declaration,
    Line,
    Operation,
    Term,
    Variable,
    compared,
    divisors,
    is_comparison,
    names_in,
    read_lines,
    walk,
)
from veriplan_ir._constraints.reading import Reading, Types, read

_MOST_TERMS = 200
"""Python nests a sum one level for each term, and cannot print a much deeper tree."""
_MOST_BORROWED_WORDS = 50
_SPLIT = "Split the block, or write this property by hand."
_NEAR = 20
_MOST_DRAWS = 50
"""A computed variable repeats the source of those that it needs, so this bounds its length."""
_TAKEN = frozenset(
    (*keyword.kwlist, *dir(builtins), "st", "given", "assume", "pytest", "hypothesis", "self", "l")
)
_OPERATORS = {"&&": "and", "||": "or", "<->": "=="}


@dataclass(frozen=True, slots=True)
class Inputs:
    arguments: dict[str, str]
    """Source that needs only `st` (`hypothesis.strategies`), by argument name."""
    assumptions: list[str]
    """Conditions on the arguments, each for one `assume`."""


_Words = defaultdict[str, dict[str, None]]
"""The words that each variable is compared with, in the order written."""


class Properties:
    """Says how Hypothesis can draw values for each block. All of a plan's give the types."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def inputs(self, block: CodeBlock) -> Inputs:
        """Raise `InputError` if the block has a bad line, or is too large for a test."""
        lines: list[Line] = []
        for line in read_lines(block.source):
            if isinstance(line, InputError):
                raise line
            self._reading.types.learn(line)
            lines.append(line)
        _refuse_too_large(lines)
        words = _words_in(lines)
        for name in _variables(lines):
            words[name] |= dict.fromkeys(islice(self._words[name], _MOST_BORROWED_WORDS))
        known = {name: list(each) for name, each in words.items()}
        try:
            return _Strategies(lines, self._reading.types, known).inputs()
        except OverflowError as error:
            message = "a value in this block is too large for a property test to draw"
            raise InputError(message, "Use a larger unit.", block.source.location) from error

    @cached_property
    def _reading(self) -> Reading:
        return read(self._plan.requirements)

    @cached_property
    def _words(self) -> _Words:
        return _words_in(line for _, line in self._reading.lines)


def _variables(lines: Iterable[Line]) -> set[str]:
    return {name for line in lines for name in names_in(line.term)}


def _words_in(lines: Iterable[Line]) -> _Words:
    words: _Words = defaultdict(dict)
    for line in lines:
        for name, other in compared(line.term):
            if isinstance(other, Constant) and isinstance(other.value, str):
                words[name][other.value] = None
    return words


def _refuse_too_large(lines: Sequence[Line]) -> None:
    if len(_variables(lines)) > _MOST_TERMS:
        message = f"this block passes the limit of {_MOST_TERMS} variables for a property test"
        raise InputError(message, _SPLIT, lines[0].location)
    for line in lines:
        operations = (each for each in walk(line.term) if isinstance(each, Operation))
        terms = sum(len(each.operands) for each in operations if each.operator in ARITHMETIC)
        if terms > _MOST_TERMS:
            message = f"this line passes the limit of {_MOST_TERMS} terms for a property test"
            raise InputError(message, _SPLIT, line.location)


_Formulas = dict[str, tuple[str, list[str]]]
"""The source of each computed variable, and the variables that it needs."""


class _Strategies:
    """Works out how to draw values that meet `lines`. `words` are those known for each variable."""

    def __init__(self, lines: Sequence[Line], types: Types, words: dict[str, list[str]]) -> None:
        self._types, self._words = types, words
        names = (name for line in lines for name in names_in(line.term))
        self._names = _identifiers(dict.fromkeys(names))
        conditions = (line.term for line in lines if not isinstance(line.content, Declaration))
        self._facts = [fact for condition in conditions for fact in _facts(condition)]
        self._integers = {name for name in self._names if types[name] == "int"}
        fractional = {name for fact in self._facts if _fractional(fact) for name in names_in(fact)}
        plain = {name for name in self._names if types[name] == "real" and not types.stated(name)}
        # The widest choice of whole numbers that leaves something to draw.
        for guessed in (plain - fractional, set()):
            if self._settle(self._integers | guessed):
                break

    def inputs(self) -> Inputs:
        formulas: _Formulas = {}
        inexact = False
        for name, total in self._solved.items():
            text = _sum_source(total, self._names)
            if name in self._whole and not is_whole(total):
                text, inexact = f"round({text})", True
            formulas[name] = text, [each for each in total if each != ONE]
        rest = [fact for fact in self._facts if not self._define(fact, formulas)]
        rest = [fact for fact in rest if not self._met(fact, formulas, inexact=inexact)]
        shared = {each for _, needs in formulas.values() for each in needs}
        filtered = {name for fact in rest for name in names_in(fact)}

        def strategy(name: str) -> str:
            if name not in formulas:
                free = self._free(name)
                free = self._near(name) + free if name in filtered else free
                return f"st.shared({free}, key={self._names[name]!r})" if name in shared else free
            text, needs = formulas[name]
            if not needs:
                return f"st.just({text})"
            parameters = ", ".join(self._names[each] for each in needs)
            return f"st.builds(lambda {parameters}: {text}, {', '.join(map(strategy, needs))})"

        arguments = {python: strategy(name) for name, python in self._names.items()}
        return Inputs(arguments, [_source(fact, self._names) for fact in rest])

    def _difference(self, fact: Term) -> tuple[str, Sum] | None:
        """Put a linear comparison as a sum that is equal to, below or at most zero."""
        if not isinstance(fact, Operation) or fact.operator not in ORDERS | {"=="}:
            return None
        if any(self._types[name] in ("bool", "word") for name in names_in(fact)):
            return None
        left, right = map(linear, fact.operands)
        if left is None or right is None:
            return None
        if ">" in fact.operator:
            left, right = right, left
        return fact.operator.replace(">", "<"), add(left, right, -1)

    def _settle(self, whole: set[str]) -> bool:
        """Solve and narrow with these variables whole, and say whether any values seem left."""
        found = [each for fact in self._facts if (each := self._difference(fact))]
        self._whole = whole
        self._solved = solve([total for operator, total in found if operator == "=="], whole)
        limits = [
            (substitute(total, self._solved), op == "<=") for op, total in found if op != "=="
        ]
        self._bounds = narrow(limits, whole)
        self._empty = set(filter(self._has_no_value, self._names))
        exact = all(is_whole(total) for name, total in self._solved.items() if name in whole)
        return exact and not self._empty

    def _range(self, name: str) -> tuple[Bound | None, Bound | None]:
        """Give a variable's lower and upper bounds. The lower one's value is negated."""
        return self._bounds.get((name, -1)), self._bounds.get((name, 1))

    def _has_no_value(self, name: str) -> bool:
        low, high = self._range(name)
        if not (low and high):
            return False
        width = high.value + low.value
        return width < 0 or (width == 0 and not (low.closed and high.closed))

    def _met(self, fact: Term, computed: Collection[str], *, inexact: bool) -> bool:
        """Whether every draw meets a fact already."""
        if not (found := self._difference(fact)):
            return False
        if found[0] == "==":
            return not inexact and not substitute(found[1], self._solved)
        names = found[1].keys() - {ONE}
        return len(names) == 1 and names.isdisjoint(computed) and not names & self._empty

    def _define(self, fact: Term, formulas: _Formulas) -> bool:
        """Compute a variable that a fact gives outright, if nothing else has a say in it."""
        match fact:
            case Variable():
                sides: list[Sequence[Term]] = [(fact, Constant(value=True, location=fact.location))]
            case Operation("!", (Variable() as flag,)):
                sides = [(flag, Constant(value=False, location=fact.location))]
            case Operation("==" | "<->", operands) if not self._difference(fact):
                sides = [operands, operands[::-1]]
            case _:
                return False
        for left, right in sides:
            if not isinstance(left, Variable) or left.name in formulas:
                continue
            needs = names_in(right)
            used = any(left.name in each for _, each in formulas.values())
            if used or left.name in needs or _draws(needs, formulas) > _MOST_DRAWS:
                continue
            text = _source(right, self._names)
            guards = [f"{_source(each, self._names, nested=True)} != 0" for each in divisors(right)]
            text = f"{text} if {' and '.join(guards)} else 0" if guards else text
            rounded = left.name in self._integers and not (
                self._whole.issuperset(needs) and not _fractional(right)
            )
            formulas[left.name] = f"round({text})" if rounded else text, needs
            return not guards and not rounded
        return False

    def _free(self, name: str) -> str:
        if self._types[name] == "bool":
            return "st.booleans()"
        if self._types[name] == "word":
            words = self._words.get(name)
            return f"st.sampled_from({words!r}) | st.text()" if words else "st.text()"
        low, high = (None, None) if name in self._empty else self._range(name)
        options = [f"min_value={_number(-low.value)}"] if low else []
        options += [f"max_value={_number(high.value)}"] if high else []
        if name in self._whole:
            return self._with_named(name, f"st.integers({', '.join(options)})")
        options += ["exclude_min=True"] if low and not low.closed else []
        options += ["exclude_max=True"] if high and not high.closed else []
        options += [] if low and high else ["allow_nan=False", "allow_infinity=False"]
        return self._with_named(name, f"st.floats({', '.join(options)})")

    def _near(self, name: str) -> str:
        """Start a strategy with modest values. An open range mostly gives huge ones."""
        low, high = self._range(name)
        if self._types[name] in ("bool", "word") or (low and high):
            return ""
        first = 0
        if low:
            first = math.floor(-low.value) + 1
        elif high:
            first = math.ceil(high.value) - 1 - _NEAR
        kind = "integers" if name in self._whole else "floats"
        return f"st.{kind}({first!r}, {first + _NEAR!r}) | "

    def _with_named(self, name: str, strategy: str) -> str:
        """Often draw the values that the block names, as in `port == 80 || port == 443`."""
        others = (other for fact in self._facts for each, other in compared(fact) if each == name)
        sums = (total for total in map(linear, others) if total is not None)
        values = sorted({total.get(ONE, Fraction()) for total in sums if total.keys() <= {ONE}})
        allowed = [_number(value) for value in values if self._allows(name, value)]
        return f"st.sampled_from([{', '.join(allowed)}]) | {strategy}" if allowed else strategy

    def _allows(self, name: str, value: Fraction) -> bool:
        bounds = ((side, self._bounds.get((name, side))) for side in (-1, 1))
        inside = all((side * value, True) <= bound for side, bound in bounds if bound)
        return inside and (name not in self._whole or value.denominator == 1)


def _draws(names: list[str], formulas: _Formulas) -> int:
    return sum(1 + _draws(formulas[name][1], formulas) if name in formulas else 1 for name in names)


def _facts(term: Term) -> Iterator[Term]:
    if isinstance(term, Operation) and term.operator == "&&":
        for operand in term.operands:
            yield from _facts(operand)
    else:
        yield term


def _fractional(term: Term) -> bool:
    """Whether it divides or has a decimal."""
    return any(
        each.operator == "/" if isinstance(each, Operation) else type(each.value) is Fraction
        for each in walk(term)
        if not isinstance(each, Variable)
    )


def _identifiers(names: Iterable[str]) -> dict[str, str]:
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


def _number(value: Fraction) -> str:
    """Raise `OverflowError` for a value beyond the range of a float."""
    nearest = float(value)
    return repr(int(value) if value.denominator == 1 else nearest)


def _sum_source(total: Sum, names: Mapping[str, str]) -> str:
    terms = [
        _number(value) if name == ONE else f"{_number(value)} * {names[name]}".removeprefix("1 * ")
        for name, value in total.items()
    ]
    return " + ".join(terms).replace("+ -1 * ", "- ").replace("+ -", "- ") or "0"


def _source(term: Term, names: Mapping[str, str], *, nested: bool = False) -> str:
    if isinstance(term, Variable):
        return names[term.name]
    if isinstance(term, Constant):
        return repr(float(term.value) if isinstance(term.value, Fraction) else term.value)
    parts = [_source(each, names, nested=True) for each in term.operands]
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
        guards = [f"{_source(each, names, nested=True)} != 0" for each in divisors(term)]
        text = " and ".join([*guards, text])
    return f"({text})" if nested else text
