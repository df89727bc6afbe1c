"""What a goal can see of the variables that it names."""

from __future__ import annotations

from collections.abc import Hashable

from veriplan.logic import (
    MEANING,
    STATUSES,
    Formula,
    Holds,
    Is,
    all_of,
    any_of,
    registers_in,
    transform,
    walk,
)

_NOT_SUCCEEDED = frozenset(STATUSES) - MEANING["succeeded"]


def without_races(formula: Formula) -> Formula:
    """Say with statuses each comparison whose truth does not depend on which setter came last.

    If all setters make it true, it is true at first or from the first success on; and likewise if
    all make it false. That is exact in every state, so the variable need not be in the search.
    """

    def rewritten(leaf: Formula) -> Formula:
        if not isinstance(leaf, Holds) or leaf.register.at is not None:
            return leaf
        first = leaf.register.first in leaf.values
        changers = [at for at, value in leaf.register.writes if (value in leaf.values) != first]
        if 0 < len(changers) < len(leaf.register.writes):
            return leaf
        if first:
            return all_of(Is(task, _NOT_SUCCEEDED) for task in changers)
        return any_of(Is(task, MEANING["succeeded"]) for task in changers)

    return transform(formula, rewritten)


def value_classes(goal: Formula) -> dict[str, dict[Hashable, int]]:
    """Number each variable's values, alike where the goal cannot tell them apart."""
    leaves = [leaf for leaf in walk(goal) if isinstance(leaf, Holds)]
    classes: dict[str, dict[Hashable, int]] = {}
    for register in registers_in(goal):
        if register.at is None:
            asked = [leaf.values for leaf in leaves if leaf.register.name == register.name]
            numbers: dict[tuple[bool, ...], int] = {}
            classes[register.name] = {
                value: numbers.setdefault(tuple(value in each for each in asked), len(numbers))
                for value in (None, *register.values)
            }
    return classes
