"""From a claim's formula to one about single tasks and values."""

from __future__ import annotations

from collections.abc import Sequence

from veriplan.logic import (
    FALSE,
    MEANING,
    SETTLED,
    TRUE,
    Atom,
    Compare,
    Formula,
    Holds,
    Is,
    Register,
    State,
    Term,
    all_of,
    any_of,
    transform,
    walk,
)
from veriplan.model._model import Model
from veriplan.state import KINDS, OPERATORS, Value
from veriplan.wording import did_you_mean, label


def expand(model: Model, formula: Formula) -> Formula:
    """Replace each atom by what it says of single tasks, and each comparison by its values."""

    def expanded(leaf: Formula) -> Formula:
        if isinstance(leaf, Atom):
            return _meaning(leaf.state, model.members(leaf.name))
        return meaning(model, leaf) if isinstance(leaf, Compare) else leaf

    return transform(formula, expanded)


def variable_tasks(model: Model, formula: Formula | None) -> list[int]:
    """List the tasks that set a variable which a claim's formula names."""
    comparisons = [it for it in walk(formula) if isinstance(it, Compare)] if formula else []
    terms = (side for it in comparisons for side in (it.left, it.right) if isinstance(side, Term))
    return sorted({task for it in terms for task in model.variables.setters.get(it.name, ())})


def _meaning(state: State, members: Sequence[int]) -> Formula:
    each = [Is(task, MEANING[state]) for task in members]
    if len(members) == 1 or state in ("active", "failed"):
        return any_of(each)
    if state in ("pending", "skipped"):
        return all_of(each)
    ends = SETTLED if state == "done" else SETTLED - {"failed"}
    return all_of([*(Is(task, ends) for task in members), any_of(each)])


_Side = Register | Value


class ComparisonError(ValueError):
    def __init__(self, reason: str, fix: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix


def meaning(model: Model, comparison: Compare) -> Formula:
    """List the values that make a comparison true, or raise `ComparisonError`."""
    left, right = sides(model, comparison)
    test = OPERATORS[comparison.operator]
    partners: dict[frozenset[Value], list[Value]] = {}
    for value in _values(left):
        fitting = frozenset(other for other in _values(right) if test(value, other))
        partners.setdefault(fitting, []).append(value)
    return any_of(
        all_of((_among(left, frozenset(values)), _among(right, fitting)))
        for fitting, values in partners.items()
        if fitting
    )


def sides(model: Model, comparison: Compare) -> tuple[_Side, _Side]:
    """Find what each side stands for, or raise `ComparisonError`."""
    left, right = (_known(model, side) for side in (comparison.left, comparison.right))
    first, second = _resolved(model, left, right), _resolved(model, right, left)
    if not isinstance(first, Register) and not isinstance(second, Register):
        raise ComparisonError("it compares two fixed values", "Name a variable on one side.")
    one, other = (type(_values(side)[0]) for side in (first, second))
    if one is not other:
        reason = f"it compares {KINDS[one]} with {KINDS[other]}"
        fix = "Compare values of one kind. A variable that stands alone must be a boolean."
        raise ComparisonError(reason, fix)
    if one is not int and comparison.operator not in ("==", "!="):
        reason = f"`{comparison.operator}` is for integers, and each side is {KINDS[one]}"
        raise ComparisonError(reason, "Write == or !=.")
    return first, second


def _known(model: Model, side: Term | Value) -> _Side | Term:
    variables = model.variables
    if not isinstance(side, Term) or side.name not in variables.kinds:
        return side
    writes = tuple(variables.setters.get(side.name, {}).items())
    at = None
    if side.at:
        at, *others = model.members(side.at)
        if others:
            reason = f"{label(side.at)} is a group, so it has no one moment of starting"
            raise ComparisonError(reason, "Name one of its subtasks after `at`.")
    return Register(side.name, variables.first.get(side.name), writes, at)


def _resolved(model: Model, side: _Side | Term, other: _Side | Term) -> _Side:
    """A name that is no variable must be a word that the other side can hold."""
    if not isinstance(side, Term):
        return side
    held = _values(other) if isinstance(other, Register) and not side.at else []
    words = [each for each in held if isinstance(each, str)]
    if side.name in words:
        return side.name
    reason = f"`{side.name}` is not a variable of this plan"
    fix = "Give it a first value under `state:` in the change's veriplan.yaml, or a `sets` note."
    if words and isinstance(other, Register):
        reason += f", nor a value that `{other.name}` can have"
        fix = "If you do mean that word, put it in quotes."
    raise ComparisonError(reason, did_you_mean(side.name, [*model.variables.kinds, *words]) or fix)


def _values(side: _Side) -> list[Value]:
    values = side.values if isinstance(side, Register) else (side,)
    return [each for each in values if each is not None]


def _among(side: _Side, values: frozenset[Value]) -> Formula:
    if isinstance(side, Register) and not values.issuperset(side.values):
        return Holds(side, values) if values else FALSE
    return TRUE
