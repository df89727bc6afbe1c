"""Choosing what still wants a test, and ranking the tests for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from veriplan import Requirement
from veriplan.wording import folded
from veriplan_trace.links._editing import Editor
from veriplan_trace.suggest._origins import Origins
from veriplan_trace.suggest._ranking import Ranked, Ranker


class Suggester:
    def __init__(self, editor: Editor, most: int) -> None:
        self.editor = editor
        self._most = most
        links = self._links = editor.links
        self._linked: defaultdict[str, set[str]] = defaultdict(set)
        """By requirement, the scenarios that have a link; "" for the whole of it."""
        for link in (each.link for each in links.declared):
            self._linked[editor.id_of(link.requirement)].add(folded(link.scenario or ""))
        self._rejected: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for each in links.records:
            if each.kind == "rejected":
                self._rejected[editor.id_of(each.requirement), folded(each.scenario)].add(
                    each.value
                )

    def unlinked(self, requirements: Iterable[Requirement]) -> list[Requirement]:
        """Keep the first text of each that wants a test. Those with rejections come last."""
        found: dict[str, Requirement] = {}
        for each in requirements:
            if _is_testable(each) and self.wanting(each):
                found.setdefault(self.editor.id_of(each.id), each)
        return sorted(found.values(), key=self.was_reviewed)

    def wanting(self, requirement: Requirement) -> list[str]:
        """List its scenarios that lack a link, after "" if the whole of it does."""
        linked = self._linked[self.editor.id_of(requirement.id)]
        titles = [it.title for it in requirement.scenarios if folded(it.title) not in linked]
        return titles if linked - {""} else [] if linked else ["", *titles]

    def was_reviewed(self, requirement: Requirement) -> bool:
        name = self.editor.id_of(requirement.id)
        return any(self._rejected[name, folded(each)] for each in self.wanting(requirement))

    def rank(self, requirement: Requirement) -> dict[str, Ranked]:
        """Rank the tests for each of `wanting`."""
        name, wanting = self.editor.id_of(requirement.id), self.wanting(requirement)
        left_out = {
            it: self._rejected[name, ""] | self._rejected[name, folded(it)] for it in wanting
        }
        ranked = self._ranker.rank(requirement, self._most, left_out, self._citing[name])
        return {title: ranked[title] for title in wanting}

    @cached_property
    def _ranker(self) -> Ranker:
        suite = self._links.suite
        return Ranker(suite.tests(), Origins(self._links.project, suite))

    @cached_property
    def _citing(self) -> defaultdict[str, dict[str, str]]:
        """By requirement, the tests that may cite it, each with the citation."""
        found: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for citation, tests in self._links.doubtful_citations:
            found[self.editor.id_of(citation.requirement)] |= {it.id: citation.text for it in tests}
        return found


def _is_testable(requirement: Requirement) -> bool:
    binding = [each for each in requirement.statements if each.binding]
    return not requirement.optional and (not binding or any(each.behavioural for each in binding))
