"""A constraint as a tree, and the parser that makes one from a line of a block."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from veriplan import MAX_NESTING, InputError, Location, Passage
from veriplan.wording import narrow

ARITHMETIC = frozenset({"+", "neg", "*", "/", "%"})
ORDERS = frozenset({"<", "<=", ">", ">="})
EQUALITIES = frozenset({"==", "!="})
MAX_DIGITS = 100
_TOKEN = re.compile(
    r"""(?P<space>\s+) | (?P<comment>\#|//)
    | (?P<number>[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
    | (?P<name>[^\W\d]\w*(?:\.\w+)*)
    | (?P<word>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<symbol><->|->|&&|\|\||[<>=!]=|.)""",
    re.VERBOSE,
)
_SIGNS = frozenset(string.digits + "!#%&()*+-./:<=>|")
"""These may be full-width. Letters and quotes stay as written, for they make names and words."""
_BEFORE_A_NUMBER = re.compile(r"//\s*[0-9]")
_LEVELS = (("<->",), ("->",), ("||",), ("&&",), ORDERS | EQUALITIES, ("+", "-"), ("*", "/", "%"))
_BINDING = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_MEANT = {"=": "==", "&": "&&", "|": "||", "and": "&&", "or": "||", "≤": "<=", "≥": ">=", "≠": "!="}
_MEANT |= dict.fromkeys("“”‘’＂「」", '"')
_EXAMPLE = 'Write one constraint a line, such as `timeout_s <= 30` or `tier == "free" -> !paid`.'


Type = Literal["int", "real", "bool", "word"]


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


_TYPES: dict[str, Type] = {
    "int": "int",
    "integer": "int",
    "real": "real",
    "bool": "bool",
    "boolean": "bool",
    "word": "word",
}


class _Token(NamedTuple):
    kind: str
    text: str
    offset: int


def read_lines(source: Passage) -> Iterator[Line | InputError]:
    """Read each line of a block that holds more than a comment."""
    start = 0
    for text in source.text.split("\n"):
        try:
            if text.strip() and (line := _read_line(text, source.locate(start))):
                yield line
        except InputError as error:
            yield error
        start += len(text) + 1


def _read_line(text: str, start: Location) -> Line | None:
    if "//" in text and (place := _floor_division(text, start)):
        fix = "Divide with `/`, or start the comment with `#`."
        raise InputError("`//` starts a comment, not a division", fix, place)
    return _Parser(text, start).line()


def _floor_division(text: str, start: Location) -> Location | None:
    """Find a `//` before a number, if the whole line is a condition when that divides."""
    try:
        parser = _Parser(text, start, slashes_divide=True)
        line = parser.line()
    except InputError:
        return None
    if line and isinstance(line.content, Operation) and line.content.operator not in ARITHMETIC:
        return next(iter(parser.divisions), None)
    return None


class _Parser:
    def __init__(self, text: str, start: Location, *, slashes_divide: bool = False) -> None:
        self.divisions: list[Location] = []
        """Where `//` was read as `/`."""
        self._slashes_divide = slashes_divide
        self._text = text
        self._start = start
        self._tokens = list(self._scan())
        self._at = 0

    def line(self) -> Line | None:
        if not self._tokens:
            return None
        first, last = self._tokens[0], self._tokens[-1]
        end = last.offset + len(last.text)
        self._tokens.append(_Token("end", "", end))
        declares = first.kind == "name" and self._tokens[1].text == ":"
        content = self._declaration() if declares else self._term(0, 0)
        if self._next.kind != "end":
            raise self._unexpected(self._next, "an operator or the end of the line")
        return Line(content, self._text[first.offset : end], self._place(first))

    def _scan(self) -> Iterator[_Token]:
        pairs = zip(self._text, narrow(self._text), strict=True)
        narrowed = "".join(plain if plain in _SIGNS else written for written, plain in pairs)
        for found in _TOKEN.finditer(narrowed):
            kind = found.lastgroup or ""
            text = self._text[found.start() : found.end()] if kind == "word" else found[0]
            token = _Token(kind, text, found.start())
            if self._slashes_divide and _BEFORE_A_NUMBER.match(narrowed, token.offset):
                self.divisions.append(self._place(token))
                token = _Token("symbol", "/", token.offset)
            if token.kind == "comment":
                return
            if token.text in ("'", '"'):
                fix = f"End the word with {token.text} on the same line."
                raise InputError("this quote is never closed", fix, self._place(token))
            if token.kind != "space":
                yield token

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self) -> _Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _place(self, token: _Token) -> Location:
        return Location(self._start.file, self._start.line, self._start.column + token.offset)

    def _unexpected(self, token: _Token, wanted: str) -> InputError:
        found = f"`{token.text[:40]}`" if token.text else "the end of the line"
        meant = _MEANT.get(token.text.lower())
        fix = f"Write `{meant}`." if meant else _EXAMPLE
        return InputError(f"expected {wanted}, but found {found}", fix, self._place(token))

    def _declaration(self) -> Declaration:
        name, _, kind = self._take(), self._take(), self._take()
        if kind.text not in _TYPES:
            raise self._unexpected(kind, "`int`, `real`, `bool` or `word`")
        return Declaration(Variable(name.text, self._place(name)), _TYPES[kind.text])

    def _term(self, level: int, depth: int) -> Term:
        left = self._operand(depth)
        while (binding := _BINDING.get(self._next.text, -1)) >= level:
            operator = self._next.text
            if operator in ORDERS | EQUALITIES:
                left = self._comparison(left, depth)
            elif operator in ("->", "<->"):
                self._take()
                left = _apply(operator, left, self._term(binding, depth + 1))
            elif operator in ("/", "%"):
                self._take()
                left = _apply(operator, left, _divisor(operator, self._term(binding + 1, depth)))
            else:
                # A run of one operator is one operation, so that a long sum is not a deep one.
                signs = ("+", "-") if operator in ("+", "-") else (operator,)
                operands = [left]
                while self._next.text in signs:
                    minus = self._take().text == "-"
                    right = self._term(binding + 1, depth)
                    operands.append(_apply("neg", right) if minus else right)
                left = _apply(signs[0], *operands)
        return left

    def _comparison(self, left: Term, depth: int) -> Term:
        """`0 <= x < 5` is `0 <= x && x < 5`."""
        links: list[Operation] = []
        while self._next.text in ORDERS | EQUALITIES:
            token = self._take()
            if links and not {token.text, links[-1].operator} <= ORDERS:
                fix = "Join the comparisons with `&&`."
                raise InputError("`==` and `!=` do not chain", fix, self._place(token))
            right = self._term(_BINDING["+"], depth)
            links.append(_apply(token.text, left, right))
            left = right
        return links[0] if len(links) == 1 else _apply("&&", *links)

    def _operand(self, depth: int) -> Term:
        token = self._take()
        place = self._place(token)
        if depth > MAX_NESTING:
            raise _too_deep(place)
        if token.kind == "number":
            return Constant(_number(token.text, place), place)
        if token.kind == "word":
            return Constant(re.sub(r"""\\(["'\\])""", r"\1", token.text[1:-1]), place)
        if token.kind == "name":
            truth = {"true": True, "false": False}.get(token.text.lower())
            return Variable(token.text, place) if truth is None else Constant(truth, place)
        if token.text == "!":
            return _apply("!", self._term(_BINDING["=="], depth + 1))
        if token.text == "-":
            return _apply("neg", self._operand(depth + 1))
        if token.text != "(":
            raise self._unexpected(token, "a variable, a number, a quoted word or `(`")
        inner = self._term(0, depth + 1)
        if (close := self._take()).text != ")":
            raise self._unexpected(close, "`)`")
        return inner


def _apply(operator: str, *operands: Term) -> Operation:
    inner = [each for each in operands if isinstance(each, Operation)]
    height = 1 + max((each.height for each in inner), default=0)
    if height > MAX_NESTING:
        raise _too_deep(operands[0].location)
    for each in inner if operator in ARITHMETIC | ORDERS else ():
        if each.operator not in ARITHMETIC:
            fix = "Move the parentheses, or join the conditions with `&&`."
            raise InputError("this is a condition, but a number is needed", fix, each.location)
    return Operation(operator, operands, operands[0].location, height)


def _number(text: str, place: Location) -> int | Fraction:
    digits = text.replace("_", "")
    exponent = digits.lower().partition("e")[2]
    if len(digits) > MAX_DIGITS or abs(int(exponent or 0)) >= MAX_DIGITS:
        raise InputError(f"a number may have {MAX_DIGITS} digits", "Use a larger unit.", place)
    return int(digits) if digits.isdigit() else Fraction(digits)


def _divisor(operator: str, term: Term) -> Term:
    value = term.value if isinstance(term, Constant) else None
    if value == 0:
        raise InputError("this divides by zero", "Divide by another number.", term.location)
    if operator == "%" and type(value) is not int:
        message = "`%` takes a whole number above zero on its right"
        raise InputError(message, "Write it like `size % 8 == 0`.", term.location)
    return term


def _too_deep(place: Location) -> InputError:
    message = f"a constraint may nest {MAX_NESTING} levels"
    return InputError(message, "Split it into several lines.", place)
