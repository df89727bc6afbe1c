"""What the page shows of a report, and how much of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar, get_args

import veriplan
from veriplan import (
    ChangeReport,
    ClaimResult,
    Finding,
    Location,
    Plugins,
    Report,
    RequirementResult,
)
from veriplan.wording import counted
from veriplan_plans.checks.usual import unusual_findings
from veriplan_trace.status.changes import ChangeStatus, is_archived, statuses
from veriplan_trace.tally import Tally, strength_reader, tally_of
from veriplan_viz._html.picture import Layout, Picture, Replay, replay
from veriplan_viz._sharing import Names, baseline_note, worst_first

_T = TypeVar("_T")

_VERDICTS = (*get_args(veriplan.Verdict), "optional", "history")
_MOST_FAULTS = 20
_MOST_ROWS = 1000
_MOST_OF_A_KIND = 20
_MOST_TASKS_IN_A_PICTURE = 200
_MOST_TASKS_IN_ALL = 3000
_Found = tuple[ChangeReport, Finding]
_FAILING = ("violated", "unchecked", "blocker")
_KINDS = (*_FAILING, "warning", "info")


@dataclass(frozen=True)
class Some(Generic[_T]):
    """The start of a list, and how much of it had no room."""

    shown: Sequence[_T]
    left_out: int

    @property
    def total(self) -> int:
        return len(self.shown) + self.left_out


@dataclass(frozen=True, slots=True)
class Fault:
    """A claim that is violated, or that could not be checked."""

    change: ChangeReport
    item: RequirementResult
    result: ClaimResult

    @property
    def advice(self) -> list[str]:
        """How to fix a sentence that could not be checked."""
        problem = self.result.claim.problem
        fixes = (each.fix for each in self.item.findings if problem and problem in each.message)
        return [fix for fix in dict.fromkeys(fixes) if fix]


def verdict_of(item: RequirementResult) -> str:
    """Give a requirement's verdict, or the reason why it has none."""
    past = any(each.claim.category == "history" for each in item.claims)
    return item.verdict or ("history" if past else "optional")


class Anchors:
    """Names the parts of the page for links. A name comes from the part's words, and is unique."""

    def __init__(self) -> None:
        self._given: dict[tuple[str, int], str] = {}
        self._used: Counter[str] = Counter()

    def __call__(self, kind: str, words: str, part: object) -> str:
        if (kind, id(part)) not in self._given:
            name = "-".join((kind, *re.findall(r"[^\W_]+", words.lower()[:200])))
            self._used[name] += 1
            self._given[kind, id(part)] = name + f"_{self._used[name]}" * (self._used[name] > 1)
        return self._given[kind, id(part)]


class Page:
    """The parts of the page. Lists put the worst first, so that a limit cuts the least."""

    def __init__(self, report: Report, *, whole: bool) -> None:
        self.report = report
        self.whole = whole
        self.changes = sorted(worst_first(report.changes), key=is_archived)
        self.plans = [each for each in self.changes if not each.plan.change.standing]
        self.names = Names(self.changes)
        self.verdicts = Counter(map(verdict_of, report.requirements))
        self.headlines = Counter(map(veriplan.headline, self.changes))
        self.baseline = baseline_note(report)
        self.sources = Sources(report)
        self.strength = strength_reader()
        self.anchor = Anchors()
        self._layouts: dict[int, Layout] = {}

    @cached_property
    def statuses(self) -> list[ChangeStatus]:
        """Those that need attention come first, and the archived ones last."""
        return statuses(self.report, self.strength)

    @cached_property
    def standing(self) -> dict[str, Tally]:
        own = (each for each in self.changes if each.plan.change.standing)
        return tally_of(own, self.strength)

    def warnings(self, change: ChangeReport) -> list[Finding]:
        """List what is worth a look in one change. Advice on wording is not."""
        found = (each for each in unusual_findings(change) if each.severity != "info")
        return [it for it in found if not it.sums_up and (it.evidence != "heuristic" or it.fails)]

    def place_of(self, change: ChangeReport) -> str:
        return self.anchor("change", self.names.of(change), change)

    @property
    def title(self) -> str:
        if len(self.changes) == 1:
            return self.names.of(self.changes[0])
        changes = counted(len(self.plans), "change")
        return changes if len(self.plans) == len(self.changes) else f"{changes} and standing specs"

    def some(self, items: Iterable[_T], most: int = _MOST_OF_A_KIND) -> Some[_T]:
        every = list(items)
        shown = every if self.whole else every[:most]
        return Some(shown, len(every) - len(shown))

    @cached_property
    def faults(self) -> Some[Fault]:
        found = [
            Fault(change, item, result)
            for change in self.changes
            if change.settings.stage == "model-check"
            for item in change.requirements
            for result in item.claims
            if (result.verdict == "violated" and result.claim.binding)
            or (result.verdict == "unchecked" and result.claim.category != "history")
        ]
        found.sort(key=lambda each: each.result.verdict != "violated")
        return self.some(found, _MOST_FAULTS)

    @cached_property
    def rows(self) -> Some[tuple[ChangeReport, RequirementResult]]:
        found = [(change, item) for change in self.changes for item in change.requirements]
        found.sort(key=lambda row: _VERDICTS.index(verdict_of(row[1])))
        return self.some(found, _MOST_ROWS)

    @cached_property
    def groups(self) -> list[Group]:
        return _grouped(
            (change, finding)
            for change in self.changes
            for finding in (change.findings if self.whole else unusual_findings(change))
        )

    @property
    def folded(self) -> int:
        """How many findings of plain plans are left to `-v`."""
        return len(self.report.findings) - sum(len(each.found) for each in self.groups)

    @property
    def owed(self) -> int:
        """How many sentences fail the check for want of a test."""
        return sum(each.untested for each in self.changes if each.lacks_tests)

    @cached_property
    def assumptions(self) -> list[str]:
        texts = (text for change in self.changes for text in veriplan.assumptions(change))
        return list(dict.fromkeys(texts))

    @cached_property
    def unverified(self) -> Some[str]:
        return self.some(text for change in self.changes for text in veriplan.unverified(change))

    def lines_to_change(self, fault: Fault) -> list[Line]:
        """Quote the line of the fix, with that of the cause if it is in the same file."""
        result = fault.result
        spot = result.fix.location if result.fix else result.claim.location
        lines = {spot.line}
        if result.cause and result.cause.location.file == spot.file:
            lines.add(result.cause.location.line)
        return self.sources.quote(fault.change, spot.file, lines, around=1)

    def replay(self, fault: Fault) -> Replay:
        return replay(fault.change.plan, self._layout(fault.change), fault.result)

    def picture(self, change: ChangeReport) -> Picture:
        layout = self._layout(change)
        return layout.draw(layout.choose((), self._most_tasks))

    @cached_property
    def _most_tasks(self) -> int:
        """Find the largest limit for each picture that keeps all within their budget."""
        sizes = [len(each.model.leaves) for each in self.plans]
        limits = range(_MOST_TASKS_IN_A_PICTURE, 0, -1)
        fitting = (
            it for it in limits if sum(min(it, size) for size in sizes) <= _MOST_TASKS_IN_ALL
        )
        return next(fitting, 1)

    def _layout(self, change: ChangeReport) -> Layout:
        if id(change) not in self._layouts:
            self._layouts[id(change)] = Layout(change.model)
        return self._layouts[id(change)]


@dataclass(frozen=True, slots=True)
class Group:
    """The findings of one code, those that fail the check apart from the rest."""

    kind: str
    """The verdict that its findings carry, or else their severity."""
    code: str
    meaning: str
    found: list[_Found]

    @property
    def fails(self) -> bool:
        return self.kind in _FAILING

    @property
    def sums_up(self) -> bool:
        return any(finding.sums_up for _, finding in self.found)

    @property
    def advice(self) -> bool:
        return all(finding.evidence == "heuristic" for _, finding in self.found)


def _grouped(found: Iterable[_Found]) -> list[Group]:
    """Put the worst first. Of one kind, a summary leads and advice comes last."""
    members: dict[tuple[str, str], list[_Found]] = {}
    for change, finding in found:
        members.setdefault((_kind(finding), finding.code), []).append((change, finding))
    rules = Plugins().rules() if members else {}
    groups = (
        Group(kind, code, rules[code].summary if code in rules else "", each)
        for (kind, code), each in members.items()
    )
    return sorted(groups, key=lambda each: (_KINDS.index(each.kind), not each.sums_up, each.advice))


def _kind(finding: Finding) -> str:
    if finding.code == "checker-missing":
        return "unchecked"
    return finding.verdict or finding.severity


@dataclass(frozen=True, slots=True)
class Line:
    location: Location
    text: str
    after_gap: bool


class Sources:
    """The files of every change, each split into lines when it is first quoted."""

    def __init__(self, report: Report) -> None:
        self._texts = {
            (id(change), document.path): document.text
            for change in report.changes
            for document in change.plan.change.documents
        }
        self._lines: dict[tuple[int, str], list[str]] = {}

    def quote(
        self, change: ChangeReport, file: str, lines: Collection[int], around: int
    ) -> list[Line]:
        """Quote some lines with their neighbours; nothing, of a file that could not be read."""
        key = id(change), file
        if key not in self._texts:
            return []
        if key not in self._lines:
            self._lines[key] = self._texts[key].removesuffix("\n").split("\n")
        text = self._lines[key]
        near = {each + gap for each in lines for gap in range(-around, around + 1)}
        numbers = sorted(each for each in near if 1 <= each <= len(text))
        return [
            Line(Location(file, each), text[each - 1], each > numbers[0] and each - 1 not in near)
            for each in numbers
        ]
