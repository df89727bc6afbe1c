"""How a Kiro project's tests cite it: `Feature: albums, Property 4` and `Requirements 1.2`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from veriplan import Plan
from veriplan.wording import narrow
from veriplan_plans.features.citations import Mention, Notation
from veriplan_plans.kiro.ids import NOUN, Citation, citations

_PROPERTY = re.compile(r"(?<![A-Za-z])(?:Property|属性|屬性|プロパティ) ?(\d+)(?![\w-]|\.\d)")
_NAMED = re.compile(
    r"(?:\b(?i:feature|spec)[*_]*:[*_`\"' ]*|@feature +|\.kiro/specs/)(\w[\w.-]*(?: [\w-]+)*)"
)
_LABELLED = re.compile(rf"(?i){NOUN}|:")
_UNIT = re.compile(r"(?i) ?(?:(?:m?s|sec(?:ond)?s?|min(?:ute)?s?|[kmg]i?b|px|x)\b|[秒倍+])")


class _Property(NamedTuple):
    title: str
    cited: list[Citation]


class KiroNotation(Notation):
    hint = re.compile(
        rf"(?i:(?:{NOUN}|validates|satisface|valida)\W{{0,6}}R?\d)|{_PROPERTY.pattern}"
    )

    def __init__(self) -> None:
        self._designs: dict[str, dict[str, list[_Property]]] = {}

    def mentions(self, line: str, around: str, plan: Plan) -> Iterator[Mention]:
        """What a test says that it validates beats what the design says of its property."""
        titles = [each.title for each in plan.requirements if " " not in each.title]
        for cited in _cited(line):
            yield Mention(
                line[slice(*cited.written)], cited.among(titles), _is_exact(cited, titles)
            )
        for found in _PROPERTY.finditer(narrow(line)):
            meant = self._properties(plan).get(found[1], [])
            same = len(meant) == 1 and _is_same(found.string[found.end() :], meant[0].title, line)
            for cited in (it for each in meant for it in each.cited):
                if among := cited.among(titles):
                    exact = same and _is_exact(cited, titles) and not any(_cited(around))
                    yield Mention(line[slice(*found.span())], among, exact)

    def features(self, text: str, known: Iterable[str]) -> set[str]:
        """A name is often a plain word, so it counts only behind a label or in a path."""
        names = {name.lower(): name for name in known}
        found = set()
        for words in (each[1].lower().split() for each in _NAMED.finditer(text)):
            whole, first = "-".join(words).rstrip("._"), words[0].rstrip("._")
            found.add(names.get(whole) or names.get(first if "-" in first else "") or whole)
        return found

    def _properties(self, plan: Plan) -> dict[str, list[_Property]]:
        """Read each property of the design, with what it validates."""
        if plan.name not in self._designs:
            found = self._designs[plan.name] = defaultdict(list)
            designs = (it.text for it in plan.change.others if it.path.lower().endswith(".md"))
            current = None
            for line in narrow("\n".join(designs)).split("\n"):
                if opened := _PROPERTY.match(line.lstrip("#*_- ")):
                    current = _Property(opened.string[opened.end() :].split("**")[0], [])
                    found[opened[1]].append(current)
                elif line.startswith("#"):
                    current = None
                if current and re.search(r"(?i)valida|[验驗検][证證証]", line):
                    if cited := list(_cited(line)):
                        current.cited.extend(cited)
                        current = None
        return self._designs[plan.name]


def _cited(text: str) -> Iterator[Citation]:
    """Leave out `All`, and English such as `validates 1.5 MB files`."""
    text = narrow(text)
    for each in citations(text):
        start, end = each.written
        if each.first and _LABELLED.search(text, start, end) and not _UNIT.match(text, end):
            yield each


def _is_exact(cited: Citation, titles: list[str]) -> bool:
    """A test of `Requirement 2` need not test each of its criteria."""
    return all(each in titles for each in (cited.first, cited.last or cited.first))


def _is_same(said: str, title: str, line: str) -> bool:
    """Properties get renumbered, and tests number their own. So compare any title.

    More in parentheses, as in `Property 4 (client side)`, makes it a test of a part.
    """
    if said.count("(") > title.count("("):
        return False
    words, meant = (
        set(re.findall(r"[a-z]{3,}|[^\W\x00-\x7f]", it.lower())) for it in (said, title)
    )
    if not words:
        return bool(_NAMED.search(line))
    return 3 * len(words & meant) >= 2 * max(len(words), len(meant))
