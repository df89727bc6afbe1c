"""The lines of `ltl`, `ctl` and `invariant` blocks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NoReturn

from veriplan import MAX_NESTING
from veriplan.logic import (
    FALSE,
    MEANING,
    TRUE,
    Always,
    Atom,
    Compare,
    Eventually,
    Every,
    Formula,
    Iff,
    Implies,
    Next,
    Not,
    Release,
    Some,
    State,
    Term,
    Until,
    all_of,
    any_of,
)
from veriplan.state import NAME, OPERATORS, Value, read_value
from veriplan.wording import PHASE, did_you_mean, narrow
from veriplan_plans.sentences.patterns import lazy

LOGICS = ("ltl", "ctl", "invariant")

_STATES: dict[str, State] = {
    **{state: state for state in MEANING},
    "running": "active",
    "success": "succeeded",
    "failure": "failed",
}
_TOKEN = lazy(r"""<->|->|&&|\|\||\[\]|<>|[=!<>]=|"[^"]*"|'[^']*'|-\d+|\w+(?:[.-]\w+)*|\S""")
_TOKEN_OR_COMMENT = lazy(rf"(?:#|//).*|{_TOKEN.pattern}")
_NAME = lazy(r"t?(\d+[a-z]?(?:[._]\d+[a-z]?)*)|phase[ _]?(\d+[a-z]?)", re.IGNORECASE)
_LINEAR: dict[str, Callable[[Formula], Formula]] = {
    "[]": Always,
    "G": Always,
    "<>": Eventually,
    "F": Eventually,
    "X": Next,
}
_BRANCHING = {
    quantifier + letter: (outer, _LINEAR[letter])
    for quantifier, outer in (("A", Every), ("E", Some))
    for letter in "GF"
}
_STRENGTH = {"<->": 1, "->": 2, "||": 3, "&&": 4, "U": 5, "R": 5}
_BINARY: dict[str, Callable[[Formula, Formula], Formula]] = {
    "<->": Iff,
    "->": Implies,
    "U": Until,
    "R": Release,
}
_ELSEWHERE = {"&": "&&", "and": "&&", "|": "||", "or": "||", "not": "!", "~": "!", "=": "->"}
_OPERATORS = {
    "ltl": "An ltl block has [], <>, X, U and R.",
    "ctl": "A ctl block has AG, AF, EG and EF.",
    "invariant": "An invariant is about one state; tag the block ltl or ctl for more.",
    "state": "Say what is true of one state, with no temporal operator.",
}


class FormulaError(Exception):
    def __init__(self, reason: str, fix: str, offset: int) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix
        self.offset = offset


def read_formula(text: str, logic: str) -> Formula:
    """Parse one line of a block, or raise `FormulaError`."""
    formula = _Parser(narrow(text), logic).whole()
    return Always(formula) if logic == "invariant" else formula


def read_state(text: str) -> Formula:
    """Parse a formula about one state that stands in no block, or raise `FormulaError`."""
    return _Parser(narrow(text), "state").whole()


def ids_in(block: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and id of each task that a block's atoms and comparisons name."""
    previous = ""
    for token in _TOKEN_OR_COMMENT.finditer(narrow(block)):
        if previous in ("(", "at") and (found := _NAME.fullmatch(token[0])) and found[1]:
            yield token.start() + found.start(1), token.end(), _id(found[1])
        previous = token[0]


def _id(written: str) -> str:
    return written.replace("_", ".").lower()


class _Parser:
    def __init__(self, text: str, logic: str) -> None:
        self._logic = logic
        self._tokens = [*((found[0], found.start()) for found in _TOKEN.finditer(text))]
        self._tokens.append(("", len(text)))
        self._at = 0

    @property
    def _word(self) -> str:
        return self._tokens[self._at][0]

    def _take(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1][0]

    def _fail(self, reason: str, fix: str) -> NoReturn:
        raise FormulaError(reason, fix, self._tokens[self._at][1])

    def _unexpected(self, expected: str, fix: str) -> NoReturn:
        found = f"`{self._word[:40]}`" if self._word else "the end of the line"
        if meant := _ELSEWHERE.get(self._word.lower()):
            fix = f"Write `{meant}`."
        self._fail(f"expected {expected}, but found {found}", fix)

    def _require(self, logic: str) -> None:
        if self._logic != logic:
            place = "block" if self._logic in LOGICS else "formula"
            reason = f"`{self._word}` is not an operator of this {place}"
            self._fail(reason, _OPERATORS[self._logic])

    def whole(self) -> Formula:
        formula = self._expression(0, 0)
        if self._word:
            self._unexpected("a connective", "Join the parts with &&, ||, -> or <->.")
        return formula

    def _expression(self, weakest: int, depth: int) -> Formula:
        """Read operators stronger than `weakest`. Those that are not lists group to the right."""
        left = self._operand(depth)
        while (strength := _STRENGTH.get(operator := self._word, 0)) > weakest:
            if operator in ("U", "R"):
                self._require("ltl")
            if operator in _BINARY:
                self._take()
                left = _BINARY[operator](left, self._expression(strength - 1, depth + 1))
                continue
            parts = [left]
            while self._word == operator:
                self._take()
                parts.append(self._expression(strength, depth))
            left = all_of(parts) if operator == "&&" else any_of(parts)
        return left

    def _operand(self, depth: int) -> Formula:
        word = self._word
        if depth > MAX_NESTING:
            self._fail(f"it passes the limit of {MAX_NESTING} levels of nesting", "Split it up.")
        if word == "(":
            self._take()
            inner = self._expression(0, depth + 1)
            self._close()
            return inner
        if word == "!":
            self._take()
            return Not(self._operand(depth + 1))
        if word in ("GF", "FG"):
            self._require("ltl")
            self._take()
            return _LINEAR[word[0]](_LINEAR[word[1]](self._operand(depth + 2)))
        if word in _LINEAR:
            self._require("ltl")
            return _LINEAR[self._take()](self._operand(depth + 1))
        if word in _BRANCHING:
            self._require("ctl")
            quantifier, operator = _BRANCHING[self._take()]
            return quantifier(operator(self._operand(depth + 1)))
        return self._leaf()

    def _leaf(self) -> Formula:
        word = self._word
        following = self._tokens[self._at + 1][0] if word else ""
        if following in OPERATORS or following == "at":
            return self._comparison()
        if word in ("true", "false"):
            return TRUE if self._take() == "true" else FALSE
        reserved = word.lower() in _STATES or word.lower() in _ELSEWHERE or _NAME.fullmatch(word)
        if following != "(" and not reserved and re.fullmatch(NAME, word):
            return self._comparison()
        return self._atom()

    def _comparison(self) -> Formula:
        left = self._side()
        if self._word == "=" and self._tokens[self._at + 1][0] != ">":
            self._fail("`=` does not compare", "Write `==`.")
        if self._word not in OPERATORS:
            return Compare(left, "==", True)
        return Compare(left, self._take(), self._side())

    def _side(self) -> Term | Value:
        if (value := read_value(self._word)) is None:
            self._unexpected("a variable or a value", "Write it as in `version >= 2`.")
        if self._take() != value:  # Only a bare name reads as itself.
            return value
        if self._word != "at":
            return Term(str(value))
        self._take()
        if not (found := _NAME.fullmatch(self._word)) or not found[1]:
            self._unexpected("a task", f"Write `{value} at T1.1`.")
        self._take()
        return Term(str(value), _id(found[1]))

    def _close(self) -> None:
        if self._word != ")":
            self._unexpected("`)`", "Close each parenthesis, and keep a formula on one line.")
        self._take()

    def _atom(self) -> Formula:
        if self._word.lower() not in _STATES:
            fix = f"The states are {', '.join(MEANING)}. {_OPERATORS[self._logic]}"
            self._unexpected("an atom such as done(T1.1)", did_you_mean(self._word, _STATES) or fix)
        state = _STATES[self._take().lower()]
        if self._word != "(":
            self._unexpected("`(`", f"Write {state}(T1.1).")
        self._take()
        phase = self._take() if self._word.lower() == "phase" else ""
        if not (found := _NAME.fullmatch(phase + self._word)):
            self._unexpected("a task or a phase", f"Write {state}(T1.1) or {state}(phase 2).")
        self._take()
        self._close()
        return Atom(state, _id(found[1]) if found[1] else PHASE + found[2].lower())
