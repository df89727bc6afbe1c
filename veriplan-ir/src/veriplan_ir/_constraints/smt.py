"""The constraints that bind a change, as standard SMT-LIB 2.

No text of the user's reaches the script unescaped.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction

from veriplan import Finding, Plan, Plugins, Project, Requirement, input_finding
from veriplan.layout import standing_specs
from veriplan.wording import folded
from veriplan_ir._consistency.problem import Assertion, Section, Sentence
from veriplan_ir._constraints import constraint_blocks
from veriplan_ir._constraints.parser import (
    Constant,
    Declaration,
    Operation,
    Term,
    Type,
    Variable,
    divisors,
    is_comparison,
    is_nonlinear,
    names_in,
    walk,
)
from veriplan_ir._constraints.reading import Reading, read
from veriplan_ir._rules import CONSTRAINT_LEFT_OUT

_LONGEST_VALUE = 4000
"""Python refuses to convert a number of many more digits."""
_SORTS = {"int": "Int", "real": "Real", "bool": "Bool", "word": "Int"}
_OPERATORS = {
    "neg": "-",
    "%": "mod",
    "==": "=",
    "!=": "distinct",
    "!": "not",
    "&&": "and",
    "||": "or",
    "->": "=>",
    "<->": "=",
}


@dataclass(slots=True)
class Part:
    """What constraint blocks add to a script. Its names are simple symbols under `constraint.`."""

    declarations: list[str] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """The name as written, by the name in the script."""
    findings: list[Finding] = field(default_factory=list)
    preferences: list[str] = field(default_factory=list)
    """Terms that make an example easier to read. They must never bear on the verdict."""
    types: dict[str, Type] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)
    """Words are only ever equal or not, so each stands as an integer."""
    nonlinear: bool = False

    @property
    def section(self) -> Section:
        return Section(
            self.declarations,
            self.assertions,
            tuple(self.variables),
            preferences=self.preferences,
            nonlinear=self.nonlinear,
        )

    def shown(self, name: str, value: str) -> str:
        """Write a solver's value, such as `-1/2` or `(- (/ 1.0 2.0))`, as a block would."""
        if self.types[name] == "bool":
            return value.lower()
        if value.endswith("?"):
            return f"about {value[:-1]}"
        if (number := _rational(value)) is None:
            return value
        if self.types[name] == "word":
            word = next((word for word, code in self.words.items() if code == number), None)
            if word is None:
                return f"<other word {number}>"
            return json.dumps(word, ensure_ascii=False)
        decimal = Decimal(number.numerator) / number.denominator
        return f"{decimal:f}" if Fraction(decimal) == number else str(number)


def constraint_part(plan: Plan, plugins: Plugins | None = None) -> Part:
    """Encode the blocks of a change and of the standing specs that it does not replace.

    Whatever is left out has a finding; after a blocker, the rest cannot show consistency.
    """
    standing = _standing_plan(plan, plugins)
    requirements = _in_force(plan, standing)
    part = _encode(read(each for each in requirements if not _only_should(each)))
    part.findings += (
        _left_out(each) for each in requirements if _only_should(each) and constraint_blocks(each)
    )
    if standing:
        part.findings += _unread(standing)
    return part


def _unread(plan: Plan) -> Iterator[Finding]:
    """Yield the faults that may hide some of a plan's text."""
    yield from map(input_finding, plan.change.errors)
    yield from (finding for finding in plan.findings if finding.fails)


def _only_should(requirement: Requirement) -> bool:
    return bool(requirement.statements) and not requirement.binding


def _left_out(requirement: Requirement) -> Finding:
    message = "this says only SHOULD, so its constraints are left out"
    fix = "Write SHALL to have them checked."
    return CONSTRAINT_LEFT_OUT.finding(
        message, requirement.location, fix, requirement=requirement.id
    )


def _standing_plan(plan: Plan, plugins: Plugins | None) -> Plan | None:
    """Read the standing specs beside a change, if it has any."""
    root = plan.change.root
    if root is None or plan.change.standing or not standing_specs(root).folder.is_dir():
        return None
    return Project(root, plugins=plugins).standing.plan


def _in_force(plan: Plan, standing: Plan | None) -> list[Requirement]:
    """List the standing requirements that a change leaves, then its own.

    One that is only renamed still binds, under its new id. The change's own text for a title
    replaces the standing one, under any heading.
    """
    own = {_title_key(each.capability, each.title) for each in plan.requirements}
    successors = {_title_key(each.capability, each.title): each.successor for each in plan.retired}
    kept = []
    for requirement in standing.requirements if standing else ():
        key = _title_key(requirement.capability, requirement.title)
        title = successors.get(key, requirement.title)
        if title is not None and _title_key(requirement.capability, title) not in own:
            name = f"{requirement.capability}::{title}" if key in successors else requirement.id
            kept.append(replace(requirement, id=name, title=title))
    return [*kept, *plan.requirements]


def _title_key(capability: str, title: str) -> tuple[str, str]:
    return capability, folded(title)


def _rational(value: str) -> Fraction | None:
    if len(value) > _LONGEST_VALUE or not re.fullmatch(r"[-/()\s.0-9]+", value):
        return None
    top, *bottom = map(Fraction, re.findall(r"[.0-9]+", value))
    return (-top if value.count("-") % 2 else top) / (bottom[0] if bottom else 1)


def _encode(reading: Reading) -> Part:
    part = Part(findings=list(reading.findings))
    for requirement, line in reading.lines:
        for variable in names_in(line.term):
            _declare(part, reading, variable)
        if isinstance(line.content, Declaration):
            continue
        part.nonlinear |= is_nonlinear(line.content)
        name, smt = f"constraint.line.{len(part.assertions) + 1}", _write(part, line.content)
        sentence = Sentence(requirement.id, line.text, line.location)
        part.assertions.append(Assertion(name, smt, sentence))
    part.declarations += (
        f"(define-fun {_symbol('word', word)} () Int {code})" for word, code in part.words.items()
    )
    return part


def _symbol(family: str, text: str) -> str:
    return f"constraint.{family}." + re.sub(r"[^\w.]", _escape, text, flags=re.ASCII)


def _escape(found: re.Match[str]) -> str:
    return f"${ord(found[0]):x}$"


def _declare(part: Part, reading: Reading, name: str) -> None:
    if (symbol := _symbol("var", name)) not in part.variables:
        part.variables[symbol] = name
        part.types[symbol] = reading.types[name]
        part.declarations.append(f"(declare-const {symbol} {_SORTS[part.types[symbol]]})")
        if part.types[symbol] == "real" and not reading.types.stated(name):
            part.preferences.append(f"(is_int {symbol})")


def _is_real(part: Part, term: Term) -> bool:
    match term:
        case Variable(name):
            return part.types[_symbol("var", name)] == "real"
        case Constant(value):
            return isinstance(value, Fraction)
        case _:
            return term.operator == "/"


def _write(part: Part, term: Term, *, real: bool = False) -> str:
    """`real` says that the numbers around are of sort Real, so an integer must be lifted."""
    match term:
        case Constant(value):
            return _constant(part, value, real=real)
        case Variable(name):
            symbol = _symbol("var", name)
            return f"(to_real {symbol})" if real and part.types[symbol] == "int" else symbol
        case Operation("%") if real:
            return f"(to_real {_write(part, term)})"
        case _:
            return _operation(part, term, real=real)


def _operation(part: Part, term: Operation, *, real: bool) -> str:
    guards = []
    if is_comparison(term):
        real = any(_is_real(part, each) for each in walk(term))
        guards = [f"(distinct {_write(part, each, real=True)} 0.0)" for each in divisors(term)]
    operands = " ".join([_write(part, each, real=real) for each in term.operands])
    text = f"({_OPERATORS.get(term.operator, term.operator)} {operands})"
    return f"(and {' '.join(guards)} {text})" if guards else text


def _constant(part: Part, value: int | Fraction | str, *, real: bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        part.words.setdefault(value, len(part.words))
        return _symbol("word", value)
    if value.denominator != 1:
        return f"(/ {value.numerator}.0 {value.denominator}.0)"
    return f"{value}.0" if real else str(value)
