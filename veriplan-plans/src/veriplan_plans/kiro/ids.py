"""The numbers of criteria, as tasks, properties and tests cite them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veriplan.wording import narrow, sort_key
from veriplan_plans.sentences.patterns import lazy

NOUN = (
    r"(?:requirements?|reqs?|requisitos?|requerimientos?|exigences?|anforderung(?:en)?"
    r"|требовани[ея]|persyaratan|yêu cầu|需求|要件|要求|요구\s?사항)"
)
"""The word "requirement", in the languages in which Kiro has been seen to write."""

_LABEL = lazy(
    rf"(?<![a-z])(?:{NOUN}|validates|satisface|valida)[*_]*(?P<colon> ?:)?[*_. ]*(?:{NOUN}:? *)?",
    re.IGNORECASE,
)
_NUMBER = r"(?:R(?=\d))?((?:[A-Z]{1,3}-?)?\d{1,4}(?:\.\d{1,4})*[a-z]?)(?![A-Za-z0-9%]|\.\d)"
_ITEM = lazy(rf"{_NUMBER}(?:\.[x*])?(?: ?(?:[-–—~〜]|through|to) ?{_NUMBER})?(?: ?\([^()]*\))?")
_JOINT = lazy(rf"(?i) ?(?:,? ?(?:and|&|y|e) |[,/])\s*(?:{NOUN} *)?")
_ALL = lazy(r"(?i)(?:all(?: requirements)?|todos|全部|所有|全て|すべて)[*_. ]*$")


class Citation(NamedTuple):
    first: str
    last: str | None
    offset: int
    written: tuple[int, int] = (0, 0)
    """The span from its label to its end."""

    def among(self, titles: Sequence[str]) -> list[str]:
        """List the criteria that it stands for: one, a range, or all of a whole requirement."""
        if not self.first:
            return list(titles)
        if not self.last:
            return [it for it in titles if it == self.first or it.startswith(f"{self.first}.")]
        low, high = _rank(self.first), _rank(self.last)
        return [it for it in titles if low <= _rank(it) and _rank(it)[: len(high)] <= high]


def _rank(title: str) -> tuple[object, ...]:
    return (re.split(r"\d", title)[0], *sort_key(title.lower()))


def citations(text: str) -> Iterator[Citation]:
    """Read `_Requirements: 1.1, 2.3-2.5_`, `Validates: Requirement 2` and the like."""
    text = narrow(text)
    for label in _LABEL.finditer(text):
        at = label.end()
        if label["colon"] and _ALL.match(text, at):
            yield Citation("", None, at)
        while item := _ITEM.match(text, at):
            first, last = item[1], item[2]
            if last and "." in first and "." not in last:  # As in `1.1-4`.
                last = f"{first.rpartition('.')[0]}.{last}"
            yield Citation(first, last, at, (label.start(), item.end()))
            if not (joint := _JOINT.match(text, item.end())):
                break
            at = joint.end()
