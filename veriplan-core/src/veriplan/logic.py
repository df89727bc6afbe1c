"""Temporal formulas about tasks: their trees, their text, and their truth on a run.

A formula without `Every` or `Some` is LTL, and is claimed of every run. CTL puts one of the two
around each temporal operator: `EF p` is `Some(Eventually(p))`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_, or_
from typing import Literal, get_args

from veriplan.state import Value, show_value

Status = Literal["pending", "active", "succeeded", "failed", "skipped"]
State = Literal["pending", "active", "succeeded", "failed", "skipped", "done"]

STATUSES: tuple[Status, ...] = get_args(Status)
SETTLED: frozenset[Status] = frozenset({"succeeded", "failed", "skipped"})
MEANING: dict[State, frozenset[Status]] = {
    **{status: frozenset({status}) for status in STATUSES},
    "done": frozenset({"succeeded", "failed"}),
}
"""The statuses in which a single task is in each state."""


@dataclass(frozen=True, slots=True)
class Atom:
    """A task, group or phase, by its name, is in a state."""

    state: State
    name: str


@dataclass(frozen=True, slots=True)
class Is:
    """A single task, by its position, has one of these statuses.

    Claims hold `Atom`s. `veriplan.model.expand` turns those into `Is`.
    """

    task: int
    statuses: frozenset[Status]


@dataclass(frozen=True, slots=True)
class Term:
    """A bare name in a comparison: a variable, or a word that the other side can hold."""

    name: str
    at: str | None = None
    """The task at whose start the variable is read, if not now."""


@dataclass(frozen=True, slots=True)
class Compare:
    """`version >= 2`. `veriplan.model.expand` turns it into `Holds`."""

    left: Term | Value
    operator: str
    right: Term | Value


@dataclass(frozen=True, slots=True)
class Register:
    """A variable, or with `at` the copy of it that is made when that task starts."""

    name: str
    first: Value | None
    writes: tuple[tuple[int, Value], ...]
    """Each task whose success sets the variable, and to what."""
    at: int | None = None

    @property
    def source(self) -> Register:
        """The variable itself."""
        return replace(self, at=None)

    @property
    def values(self) -> tuple[Value | None, ...]:
        """What it can hold, its first value first. A copy has None, then its source's values."""
        own = tuple(dict.fromkeys((self.first, *(value for _, value in self.writes))))
        return own if self.at is None else (None, *own)

    @property
    def tasks(self) -> tuple[int, ...]:
        """The tasks whose steps decide its value."""
        return *(task for task, _ in self.writes), *(() if self.at is None else (self.at,))


@dataclass(frozen=True, slots=True)
class Holds:
    """A register holds one of these values. None stands for no value yet."""

    register: Register
    values: frozenset[Value | None]


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class _Unary:
    inner: Formula


@dataclass(frozen=True, slots=True)
class _Binary:
    left: Formula
    right: Formula


class Not(_Unary):
    __slots__ = ()


class Always(_Unary):
    __slots__ = ()


class Eventually(_Unary):
    __slots__ = ()


class Next(_Unary):
    __slots__ = ()


class Every(_Unary):
    """True on every run from here."""

    __slots__ = ()


class Some(_Unary):
    """True on some run from here."""

    __slots__ = ()


class Implies(_Binary):
    __slots__ = ()


class Iff(_Binary):
    __slots__ = ()


class Until(_Binary):
    """`right` comes true, and `left` is true until then."""

    __slots__ = ()


class Release(_Binary):
    """`right` is true up to and including the moment when `left` is, or for ever."""

    __slots__ = ()


Leaf = Atom | Is | Compare | Holds
Formula = (
    Leaf
    | And
    | Or
    | Not
    | Always
    | Eventually
    | Next
    | Every
    | Some
    | Implies
    | Iff
    | Until
    | Release
)

TRUE = And(())
FALSE = Or(())


def all_of(parts: Iterable[Formula]) -> Formula:
    """Build a flat conjunction; of one part, that part."""
    return _join(And, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    """Build a flat disjunction; of one part, that part."""
    return _join(Or, parts)


def _join(kind: type[And | Or], parts: Iterable[Formula]) -> Formula:
    flat: list[Formula] = []
    for part in parts:
        flat.extend(part.parts if isinstance(part, kind) else (part,))
    return flat[0] if len(flat) == 1 else kind(tuple(flat))


def operands(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, _Unary):
        return (formula.inner,)
    if isinstance(formula, _Binary):
        return formula.left, formula.right
    return formula.parts if isinstance(formula, (And, Or)) else ()


def walk(formula: Formula) -> Iterator[Formula]:
    """Yield a formula and all inside it, left to right."""
    stack = [formula]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(operands(node)))


def transform(formula: Formula, leaf: Callable[[Leaf], Formula]) -> Formula:
    """Rebuild a formula with each leaf replaced."""
    if isinstance(formula, (Atom, Is, Compare, Holds)):
        return leaf(formula)
    if isinstance(formula, _Unary):
        return type(formula)(transform(formula.inner, leaf))
    if isinstance(formula, _Binary):
        return type(formula)(transform(formula.left, leaf), transform(formula.right, leaf))
    return _join(type(formula), [transform(part, leaf) for part in formula.parts])


def contains(formula: Formula, *kinds: type) -> bool:
    stack = [formula]
    while stack and not isinstance(stack[-1], kinds):
        stack += operands(stack.pop())
    return bool(stack)


def is_propositional(formula: Formula) -> bool:
    """Whether one state settles it."""
    return not contains(formula, Always, Eventually, Next, Until, Release)


def names_in(formula: Formula) -> tuple[str, ...]:
    """List the tasks, groups and phases that a formula names."""
    names: list[str] = []
    for node in walk(formula):
        if isinstance(node, Atom):
            names.append(node.name)
        elif isinstance(node, Compare):
            names += (it.at for it in (node.left, node.right) if isinstance(it, Term) and it.at)
    return tuple(dict.fromkeys(names))


def tasks_in(formula: Formula) -> tuple[int, ...]:
    """List the tasks of an expanded formula, with those that set its variables."""
    tasks: list[int] = []
    for node in walk(formula):
        if isinstance(node, Is):
            tasks.append(node.task)
        elif isinstance(node, Holds):
            tasks += node.register.tasks
    return tuple(dict.fromkeys(tasks))


def registers_in(formula: Formula) -> tuple[Register, ...]:
    """List the registers of an expanded formula, each copy after its source."""
    named = (node.register for node in walk(formula) if isinstance(node, Holds))
    return tuple(dict.fromkeys(each for it in named for each in (it.source, it)))


_PREFIX: dict[type, str] = {Not: "!", Always: "[]", Eventually: "<>", Next: "X "}
_LETTER: dict[type, str] = {Every: "A", Some: "E", Always: "G", Eventually: "F"}
_INFIX: dict[type, str] = {And: "&&", Or: "||", Implies: "->", Iff: "<->", Until: "U", Release: "R"}


def show(formula: Formula) -> str:
    """Write a formula as a formula block would hold it."""
    match formula:
        case Atom(state, name):
            spelt = name if name.startswith("phase ") else f"t{name.replace('.', '_')}"
            return f"{state}({spelt})"
        case Is(task, statuses):
            return f"{'|'.join(status for status in STATUSES if status in statuses)}(#{task})"
        case Compare() | Holds():
            return _comparison(formula)
        case And(()) | Or(()):
            return "true" if isinstance(formula, And) else "false"
        case Every(Always(inner) | Eventually(inner)) | Some(Always(inner) | Eventually(inner)):
            return _prefixed(f"{_LETTER[type(formula)]}{_LETTER[type(formula.inner)]} ", inner)
        case Every(inner) | Some(inner):
            return f"{_LETTER[type(formula)]}({show(inner)})"
        case Not(inner) | Always(inner) | Eventually(inner) | Next(inner):
            return _prefixed(_PREFIX[type(formula)], inner)
        case _:
            return f" {_INFIX[type(formula)]} ".join(map(_operand, operands(formula)))


def _operand(formula: Formula) -> str:
    text = show(formula)
    joined = type(formula) in _INFIX and operands(formula)
    return f"({text})" if joined or (isinstance(formula, Compare) and " " in text) else text


def _prefixed(operator: str, inner: Formula) -> str:
    text = _operand(inner)
    return (operator.rstrip() if text.startswith("(") else operator) + text


def _comparison(leaf: Compare | Holds) -> str:
    if isinstance(leaf, Holds):
        at = "" if leaf.register.at is None else f" at #{leaf.register.at}"
        return f"{'|'.join(sorted(map(show_value, leaf.values)))}({leaf.register.name}{at})"
    if isinstance(leaf.left, Term) and leaf.operator == "==" and leaf.right is True:
        return _side(leaf.left)
    return f"{_side(leaf.left)} {leaf.operator} {_side(leaf.right)}"


def _side(side: Term | Value) -> str:
    if isinstance(side, Term):
        return f"{side.name} at T{side.at}" if side.at else side.name
    if isinstance(side, str):
        return f"'{side}'" if '"' in side else f'"{side}"'
    return show_value(side)


_Truth = tuple[int, int]


# Evaluation on one run. The searches have evaluators of their own, which this one cross-checks.
#
# A subformula's truth along the run is one integer, with the first state in the highest bit. Bit 0
# stands for all that comes after the last step: that same state for ever if the run has ended, and
# anything at all if it has not. So each subformula has two values: where it is surely true, and
# where it may be.


def evaluate(formula: Formula, steps: Sequence[tuple[int, Status]], *, ended: bool) -> bool | None:
    """Judge an expanded LTL formula on the run that takes these steps from the first state.

    On a run that has not `ended`, the answer is None unless the steps so far settle it.
    """
    sure, maybe = _Timeline(steps, ended).truth(formula)
    first = 1 << len(steps) + 1
    return True if sure & first else None if maybe & first else False


class _Timeline:
    def __init__(self, steps: Sequence[tuple[int, Status]], ended: bool) -> None:
        self._ended = ended
        self._steps = steps
        self._width = len(steps) + 2
        self._everywhere = (1 << self._width) - 1
        self._history: dict[int, list[tuple[int, Status]]] = {}
        for index, (task, status) in enumerate(steps, 1):
            self._history.setdefault(task, []).append((self._width - index, status))

    def truth(self, formula: Formula) -> _Truth:
        true = self._everywhere, self._everywhere
        match formula:
            case Is() | Holds():
                bits = self._bits(formula) if isinstance(formula, Is) else self._held(formula)
                return (bits, bits) if self._ended else (bits & ~1, bits | 1)
            case Not(inner):
                return self._not(self.truth(inner))
            case And(parts):
                return self._all([self.truth(part) for part in parts])
            case Or(parts):
                return self._any([self.truth(part) for part in parts])
            case Implies(left, right):
                return self._any([self._not(self.truth(left)), self.truth(right)])
            case Iff(left, right):
                both = [self.truth(left), self.truth(right)]
                return self._any([self._all(both), self._not(self._any(both))])
            case Next(inner):
                sure, maybe = (
                    (bits << 1 | bits & 1) & self._everywhere for bits in self.truth(inner)
                )
                return sure, maybe
            case Eventually(inner):
                return _until(true, self.truth(inner))
            case Always(inner):
                return self._not(_until(true, self._not(self.truth(inner))))
            case Until(left, right):
                return _until(self.truth(left), self.truth(right))
            case Release(left, right):
                return self._not(_until(self._not(self.truth(left)), self._not(self.truth(right))))
            case _:
                raise ValueError(f"{type(formula).__name__} has no truth on a single run")

    def _bits(self, leaf: Is) -> int:
        bits = self._everywhere if "pending" in leaf.statuses else 0
        for remaining, status in self._history.get(leaf.task, ()):
            onwards = (1 << remaining) - 1
            bits = bits | onwards if status in leaf.statuses else bits & ~onwards
        return bits

    def _held(self, leaf: Holds) -> int:
        register = leaf.register
        writes, value = dict(register.writes), register.first
        held = [register.values[0]]
        for task, status in self._steps:
            if status == "succeeded":
                value = writes.get(task, value)
            current = register.at is None or (task, status) == (register.at, "active")
            held.append(value if current else held[-1])
        return int("".join("01"[each in leaf.values] for each in (*held, held[-1])), 2)

    def _not(self, truth: _Truth) -> _Truth:
        return truth[1] ^ self._everywhere, truth[0] ^ self._everywhere

    def _all(self, truths: Iterable[_Truth]) -> _Truth:
        sure, maybe = zip((self._everywhere, self._everywhere), *truths, strict=True)
        return reduce(and_, sure), reduce(and_, maybe)

    def _any(self, truths: Iterable[_Truth]) -> _Truth:
        sure, maybe = zip((0, 0), *truths, strict=True)
        return reduce(or_, sure), reduce(or_, maybe)


def _until(left: _Truth, right: _Truth) -> _Truth:
    return _carry(left[0], right[0]), _carry(left[1], right[1])


def _carry(left: int, right: int) -> int:
    """Until is a carry chain: `right` makes a carry, and `left` passes it to the state before."""
    either = left | right
    return ((either + right) ^ either ^ right) >> 1
