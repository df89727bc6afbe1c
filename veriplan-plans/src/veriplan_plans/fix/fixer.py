"""Applying the safe fixes to a copy of a change, until none is left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from veriplan._data.report import ChangeReport
from veriplan._data.source import Change, Document
from veriplan._data.text_edits import Mend, TextEdit, edited_change
from veriplan._files.rewrite import original_bytes, rewritten
from veriplan_plans.fix.numbers import number_tasks
from veriplan_plans.fix.propose import corrections, notes, readable

_Proposer = Callable[[ChangeReport], Iterable[Mend]]
_KINDS: tuple[_Proposer, ...] = (corrections, lambda report: number_tasks(report.plan), notes)


class Fixer:
    """Fixes one change in memory. An edit is kept only if a check of the new text bears it out."""

    def __init__(self, report: ChangeReport, check: Callable[[Change], ChangeReport]) -> None:
        self._original = report.plan.change
        self._report = report
        self._check = check
        self._rounds: list[list[Mend]] = []
        while readable(report) and self._advance():
            pass

    @property
    def made(self) -> list[Mend]:
        return [mend for batch in self._rounds for mend in batch]

    def files(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Yield the path, the old bytes and the new bytes of each file that changes."""
        root = self._original.root
        for document in self._original.documents:
            rounds = [edits for each in self._rounds if (edits := _edits_in(document, each))]
            if rounds and root:
                before = after = original_bytes(root, document)
                for edits in rounds:
                    after = rewritten(after, edits)
                yield document.path, before, after

    def _advance(self) -> bool:
        """Try all mends of a kind together, for speed, and then one at a time."""
        for propose in _KINDS:
            found = list(propose(self._report))
            together = _on_different_lines(found)
            for batch in ([together] if len(together) > 1 else []) + [[each] for each in found]:
                edits = [edit for mend in batch for edit in mend.edits]
                after = self._check(edited_change(self._report.plan.change, edits))
                if _is_better(after, self._report, batch if propose is notes else ()):
                    self._report = after
                    self._rounds.append(batch)
                    return True
        return False


def _on_different_lines(mends: Sequence[Mend]) -> list[Mend]:
    chosen: list[Mend] = []
    used: set[str] = set()
    for mend in mends:
        lines = {str(edit.start) for edit in mend.edits}
        if used.isdisjoint(lines):
            chosen.append(mend)
            used |= lines
    return chosen


def _edits_in(document: Document, batch: Sequence[Mend]) -> list[TextEdit]:
    return [edit for mend in batch for edit in mend.edits if edit.start.file == document.path]


def _holding(report: ChangeReport) -> Counter[tuple[str, object]]:
    return Counter(
        (str(result.claim.location), result.claim.form or result.claim.formula)
        for item in report.requirements
        for result in item.claims
        if result.verdict == "holds"
    )


def _faults(report: ChangeReport) -> tuple[int, int, int]:
    """Count what the mends are for, in their order. Each round must lower this, so rounds end."""
    statements = (each for item in report.plan.requirements for each in item.statements)
    return (
        sum(bool(each.refusal) for each in statements),
        sum(not task.id for task in report.plan.tasks),
        report.count("violated") + sum(each.verdict == "violated" for each in report.findings),
    )


def _is_better(after: ChangeReport, before: ChangeReport, mended: Sequence[Mend]) -> bool:
    def vacuous(report: ChangeReport) -> int:
        return sum(finding.code == "vacuous-claim" for finding in report.findings)

    gained = {place for place, _ in _holding(after) - _holding(before)}
    return (
        len(after.plan.tasks) == len(before.plan.tasks)
        and len(after.model.doubtful) <= len(before.model.doubtful)
        and _faults(after) < _faults(before)
        and not _holding(before) - _holding(after)
        and all(str(mend.location) in gained for mend in mended)
        and (not mended or vacuous(after) <= vacuous(before))
    )
