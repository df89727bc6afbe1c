"""From a plan's blocks to the inputs of their property tests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

from veriplan import CodeBlock, InputError, Plan
from veriplan_ir._constraints.inputs import Drawing, Inputs
from veriplan_ir._constraints.parser import read_lines
from veriplan_ir._constraints.reading import Reading, read
from veriplan_ir._constraints.tree import (
    ARITHMETIC,
    Constant,
    Line,
    Operation,
    compared,
    names_in,
    walk,
)

_MOST_TERMS = 200
"""Python nests a sum one level for each term, and cannot print a much deeper tree."""
_MOST_BORROWED_WORDS = 50
_SPLIT = "Split the block, or write this property by hand."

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
            return Drawing(lines, self._reading.types, known).inputs()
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
