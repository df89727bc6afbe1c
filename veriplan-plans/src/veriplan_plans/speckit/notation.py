"""How a Spec Kit project's tests cite it: `FR-014`, beside a name such as `001-albums`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from veriplan import Plan
from veriplan.wording import narrow
from veriplan_plans.features.citations import Mention, Notation
from veriplan_plans.speckit.ids import cited_ids, key_of

_FOLDER = re.compile(r"(?<![\w-])(?:\d{3}|\d{8}-\d{6})-[A-Za-z][\w-]*")
_NUMBER = re.compile(
    r"(?i:\b(?:spec|feature)s?[ :/#-]*)(\d{1,3})(?![\w-]|\.\d)|(?<![\w./-])(?<!, )(\d{3})"
    r"(?:'s|[ /:-]+(?=N?FR-))"
)
_ANOTHER_DOCUMENT = re.compile(r"\b(?:SRS|PRD|BRD|FRD|RFC|ADR)\b")


class SpecKitNotation(Notation):
    hint = re.compile(r"FR-")

    def __init__(self) -> None:
        self._titles: dict[str, defaultdict[str, list[str]]] = {}

    def mentions(self, line: str, around: str, plan: Plan) -> Iterator[Mention]:
        """`FR-1` for `FR-001` may be the numbering of some other document."""
        if plan.name not in self._titles:
            self._titles[plan.name] = defaultdict(list)
            for each in plan.requirements:
                self._titles[plan.name][key_of(each.title)].append(each.title)
        titles = self._titles[plan.name]
        for key, found in cited_ids(narrow(line)):
            if not key.startswith("sc"):
                exact = found[0] in titles[key_of(found[0])] and not _ANOTHER_DOCUMENT.search(line)
                yield Mention(line[slice(*found.span())], titles[key], exact)

    def features(self, text: str, known: Iterable[str]) -> set[str]:
        """A folder's name counts anywhere. One that is gone counts where a number would."""
        names = list(known)
        found = set()
        for folder in _FOLDER.finditer(text):
            around = text[max(0, folder.start() - 12) : folder.end() + 6]
            if folder[0] in names or re.search(r"(?i:spec|feature)|FR-", around):
                found.add(folder[0])
        for number in ((each[1] or each[2]).zfill(3) for each in _NUMBER.finditer(text)):
            found.update([it for it in names if it.startswith(f"{number}-")] or [number])
        return found
