"""The constraints of some requirements, parsed and typed together.

A number is real unless a line demands an integer. Every solution in integers is then a solution
too, so a guess about types can never make a contradiction.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from veriplan import CodeBlock, Finding, InputError, Location, Requirement, Rule, Unread
from veriplan_ir._constraints import LANGUAGE, constraint_blocks, meant_as_constraints
from veriplan_ir._constraints.parser import (
    ARITHMETIC,
    EQUALITIES,
    ORDERS,
    Constant,
    Declaration,
    Line,
    Operation,
    Term,
    Type,
    Variable,
    read_lines,
)
from veriplan_ir._rules import BAD_CONSTRAINT, CONSTRAINT_TYPE, MISSPELT_CONSTRAINT

_SAID = {
    "number": "a number",
    "bool": "true or false",
    "word": "a word",
    "int": "an integer",
    "real": "a real",
}
_FIX = "Give each variable one type in all blocks, or rename one. Words go in quotes."


Kind = Literal["number", "bool", "word"]


@dataclass(slots=True)
class _Group:
    """Variables that are compared with each other, and so are of one kind."""

    names: list[str]
    kind: tuple[Kind, Location] | None = None


class Types:
    def __init__(self) -> None:
        self._groups: dict[str, _Group] = {}
        self._numbers: dict[str, tuple[Type, Location]] = {}

    def __getitem__(self, name: str) -> Type:
        kind = self._groups[name].kind
        if kind and kind[0] != "number":
            return kind[0]
        return self._numbers[name][0] if name in self._numbers else "real"

    def stated(self, name: str) -> bool:
        """Whether some line says which kind of number it is."""
        return name in self._numbers

    def learn(self, line: Line) -> None:
        """Take in a line. Raise `InputError` if it clashes with itself or an earlier one."""
        match line.content:
            case Declaration(variable, "int" | "real" as number):
                self._number(variable, number)
            case Declaration(variable, kind):
                self._expect(variable, "bool" if kind == "bool" else "word")
            case term:
                self._expect(term, "bool")

    def _group(self, variable: Variable) -> _Group:
        return self._groups.setdefault(variable.name, _Group([variable.name]))

    def _expect(self, term: Term, kind: Kind) -> None:
        if isinstance(term, Variable):
            group = self._group(term)
            group.kind = group.kind or (kind, term.location)
            if group.kind[0] != kind:
                raise _clash(term, kind, *group.kind)
        elif (found := _kind(term)) != kind:
            message = f"this is {_SAID[found]}, but here it must be {_SAID[kind]}"
            raise InputError(message, "Compare like with like, as in `retries < 3`.", term.location)
        elif isinstance(term, Operation):
            self._operands(term)

    def _operands(self, term: Operation) -> None:
        if term.operator in EQUALITIES:
            self._alike(*term.operands)
        elif term.operator == "%":
            self._whole(term)
        else:
            for operand in term.operands:
                self._expect(operand, "number" if term.operator in ARITHMETIC | ORDERS else "bool")

    def _alike(self, left: Term, right: Term) -> None:
        if not isinstance(left, Variable):
            self._expect(left, _kind(left))
            self._expect(right, _kind(left))
        elif not isinstance(right, Variable):
            self._alike(right, left)
        elif (first := self._group(left)) is not (second := self._group(right)):
            if first.kind:
                self._expect(right, first.kind[0])
            small, large = sorted((first, second), key=lambda group: len(group.names))
            large.kind = first.kind or second.kind
            large.names += small.names
            self._groups.update(dict.fromkeys(small.names, large))

    def _whole(self, term: Term) -> None:
        match term:
            case Variable():
                self._number(term, "int")
            case Operation("+" | "neg" | "*" | "%", operands):
                for operand in operands:
                    self._whole(operand)
            case Constant(value) if type(value) is int:
                pass
            case _:
                message = "`%` takes integers, and this need not be one"
                raise InputError(message, "Write it like `size % 8 == 0`.", term.location)

    def _number(self, variable: Variable, number: Type) -> None:
        self._expect(variable, "number")
        known = self._numbers.setdefault(variable.name, (number, variable.location))
        if known[0] != number:
            raise _clash(variable, number, *known)


def _kind(term: Constant | Operation) -> Kind:
    if isinstance(term, Operation):
        return "number" if term.operator in ARITHMETIC else "bool"
    if isinstance(term.value, bool):
        return "bool"
    return "word" if isinstance(term.value, str) else "number"


def _clash(variable: Variable, here: str, there: str, place: Location) -> InputError:
    message = f"`{variable.name}` is {_SAID[here]} here, but {place} makes it {_SAID[there]}"
    return InputError(message, _FIX, variable.location)


@dataclass(slots=True)
class Reading:
    lines: list[tuple[Requirement, Line]] = field(default_factory=list)
    """The sound ones. Each of the others has a finding."""
    types: Types = field(default_factory=Types)
    findings: list[Finding] = field(default_factory=list)

    def refuse(self, rule: Rule, error: InputError, requirement: Requirement) -> None:
        column = f" (column {error.location.column})" if error.location else ""
        message = f"cannot use this constraint: {error.message}{column}"
        self.findings.append(_unread(rule, message, error.location, error.fix, requirement))


def read(requirements: Iterable[Requirement]) -> Reading:
    reading = Reading()
    for requirement in requirements:
        reading.findings += (
            _misspelt(block, requirement)
            for block in requirement.blocks
            if block.language != LANGUAGE and meant_as_constraints(block)
        )
        blocks = constraint_blocks(requirement)
        for line in (line for block in blocks for line in read_lines(block.source)):
            if isinstance(line, InputError):
                reading.refuse(BAD_CONSTRAINT, line, requirement)
                continue
            try:
                reading.types.learn(line)
            except InputError as error:
                reading.refuse(CONSTRAINT_TYPE, error, requirement)
            else:
                reading.lines.append((requirement, line))
    return reading


def _misspelt(block: CodeBlock, requirement: Requirement) -> Finding:
    message = f"this block is tagged `{block.language}`, so its lines are not checked"
    fix = f"Tag it `{LANGUAGE}`, or `text` if it is only text."
    return _unread(MISSPELT_CONSTRAINT, message, block.source.location, fix, requirement)


def _unread(
    rule: Rule, message: str, place: Location | None, fix: str, requirement: Requirement
) -> Finding:
    return rule.finding(message, place, fix, requirement=requirement.id, unread=Unread("claim"))
