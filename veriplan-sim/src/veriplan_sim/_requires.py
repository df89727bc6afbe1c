"""Whether a `requires` note is a claim about state, or a remark in plain words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal
from unicodedata import normalize

from veriplan.state import Condition, read_condition

Kind = Literal["claim", "lookalike", "remark"]
"""A lookalike is a remark that its author may take for a claim."""

_SIGN = re.compile(r"[=<>≥≤≠⩾⩽≧≦]|\|\||&&|^!")
_ASCII_SIGNS = str.maketrans(dict.fromkeys("≥⩾≧", ">=") | dict.fromkeys("≤⩽≦", "<=") | {"≠": "!="})
_WORD = re.compile(r"\w+")
_TERM_END = re.compile(r"[,|&、]| (?:and|or|is) ", re.IGNORECASE)
_USUAL_NAME = "ready"
"""With no variable to go by, a lone name in this style is taken for one that nothing sets."""
_SHORTEST_STEM, _LONGEST_NAME = 3, 64


def read_conditions(text: str) -> list[Condition]:
    """Read a list of conditions; none unless every part is one."""
    parts = re.split(r",|&&| and |(?<=`) (?=`)", text)
    parts = [each.replace("`", "") if _SIGN.search(each) else each for each in parts]
    conditions = [each for each in map(read_condition, parts) if each]
    return conditions if len(conditions) == len(parts) else []


class Vocabulary:
    """The names of a plan's variables, by which its notes are judged."""

    def __init__(self, variables: Iterable[str]) -> None:
        self._names = frozenset(variables)
        self._styles = set(map(_style, self._names or [_USUAL_NAME]))

    def kind_of(self, text: str) -> Kind:
        names = [each.variable for each in read_conditions(text)]
        if any(_style(name) in self._styles for name in names):
            return "claim"
        # In a plan with no state, `Node ≥ 18` is prose.
        plain = normalize("NFKC", text).translate(_ASCII_SIGNS) if self._names else text
        terms = [term.strip(" `()*.") for term in _TERM_END.split(plain)]
        if any(map(_compares, terms)):
            return "claim"
        signed = bool(_SIGN.search(normalize("NFKC", text)))
        mentioned = any(map(self._resembles, _WORD.findall(plain)))
        subjects = [each.variable for each in map(read_condition, terms) if each]
        if (signed and mentioned) or any(map(self._resembles, subjects)):
            return "claim"
        could_be_variables = bool(self._names and names)
        return "lookalike" if signed or mentioned or could_be_variables else "remark"

    @cached_property
    def _stems(self) -> set[str]:
        return {stem for name in self._names for stem in _stems(name)}

    def _resembles(self, word: str) -> bool:
        return not self._stems.isdisjoint(_stems(word))


def _style(name: str) -> tuple[bool, bool]:
    """Beside `ready`, `approved` is written like a variable, and `Docker` or `审批` is not."""
    return name[0].isupper(), name.isascii()


def _compares(term: str) -> bool:
    """Say whether a term compares a name with an integer or a boolean, as `version>=2` does."""
    condition = read_condition(term)
    return bool(condition and re.search("[=<>]", term) and isinstance(condition.value, int))


def _stems(name: str) -> set[str]:
    """Two names share a stem if one letter added, lost, changed or moved sets them apart."""
    whole = normalize("NFKC", name).casefold()[:_LONGEST_NAME]
    if len(whole) <= _SHORTEST_STEM:
        return {whole}
    return {whole, *(whole[:at] + whole[at + 1 :] for at in range(len(whole)))}
