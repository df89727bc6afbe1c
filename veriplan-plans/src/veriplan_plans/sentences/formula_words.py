"""A formula in plain words."""

from __future__ import annotations

from veriplan.logic import (
    Always,
    And,
    Atom,
    Compare,
    Eventually,
    Every,
    Formula,
    Iff,
    Implies,
    Next,
    Not,
    Or,
    Release,
    Some,
    Until,
    contains,
    is_propositional,
    operands,
    show,
)
from veriplan.wording import label

_STATES = {"succeeded": "has {}succeeded", "failed": "has {}failed"}
_TEMPLATES: dict[type, str] = {
    Not: "it is false that {}",
    Always: "always {}",
    Eventually: "sooner or later {}",
    Next: "one step later {}",
    Every: "on every run, {}",
    Some: "on some run, {}",
    Implies: "if {} then {}",
    Iff: "{} exactly when {}",
    Until: "{} until {}, which must come",
    Release: "{1} up to and including when {0}, or for ever",
}


def in_words(formula: Formula) -> str:
    if is_propositional(formula):
        return f"at the start, {_words(formula)}"
    return _words(formula if contains(formula, Every, Some) else Every(formula))


def _words(formula: Formula) -> str:
    match formula:
        case Atom(state, name) | Not(Atom(state, name)):
            negation = "not " if isinstance(formula, Not) else ""
            return f"{label(name)} {_STATES.get(state, 'is {}' + state).format(negation)}"
        case Compare():
            return show(formula)
        case Every(inner) | Some(inner):
            return _TEMPLATES[type(formula)].format(_words(inner))
        case And(parts) | Or(parts):
            joint = " and " if isinstance(formula, And) else " or "
            return joint.join(map(_part, parts)) or show(formula)
        case _:
            return _TEMPLATES[type(formula)].format(*map(_part, operands(formula)))


def _part(formula: Formula) -> str:
    simple = isinstance(formula.inner if isinstance(formula, Not) else formula, Atom)
    return _words(formula) if simple or isinstance(formula, Compare) else f"({_words(formula)})"
