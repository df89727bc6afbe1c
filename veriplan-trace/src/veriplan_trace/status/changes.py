"""How each active change stands. The status command and the HTML report both show this."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from veriplan import ChangeReport, Finding, InputError, Report, input_finding
from veriplan.layout import default_layout
from veriplan_trace.fingerprint import wording_of
from veriplan_trace.tally import StrengthOf, Tally, tally_of


@dataclass(frozen=True)
class ChangeStatus:
    report: ChangeReport
    archived: bool
    archivable: bool | None
    """None if its format has no such step, or a file that would decide it cannot be read."""
    reasons: list[Finding]
    """Why it cannot be archived."""
    overlaps: Sequence[str]
    """The other changes that word one of its requirements otherwise."""
    tally: Tally

    @property
    def tasks(self) -> int:
        return len(self.report.plan.tasks)

    @property
    def tasks_done(self) -> int:
        return sum(task.checked for task in self.report.plan.tasks)

    @property
    def broken(self) -> int:
        """How many claims are violated, those that its notes make too."""
        claims = (it for each in self.report.requirements for it in each.claims if it.claim.binding)
        found = sum(each.verdict == "violated" for each in claims)
        return found + sum(each.verdict == "violated" for each in self.report.findings)

    @property
    def faults(self) -> list[Finding]:
        """What else is worth acting on: text that was not read, and a format's own findings."""
        places = {each.location for each in self.reasons}
        return [
            each
            for each in self.report.findings
            if each.location not in places and not (each.usual or each.sums_up)
            if each.severity == "blocker" or (each.severity == "warning" and not _is_advice(each))
        ]

    @property
    def archive(self) -> str:
        """One word for whether it can be archived; none if its format has no such step."""
        if self.archivable is None:
            return "unknown" if self.reasons else ""
        if self.archivable:
            return "ready"
        return "waits" if all(each.severity == "info" for each in self.reasons) else "refused"

    @property
    def urgency(self) -> tuple[bool, ...]:
        """Higher for a change that needs attention sooner."""
        refused = any(each.severity != "info" for each in self.reasons)
        signs = (
            self.broken,
            refused,
            self.faults,
            self.report.undecided,
            self.reasons,
            self.overlaps,
        )
        return not self.archived, *map(bool, signs)

    @property
    def needs_attention(self) -> bool:
        return not self.archived and any(self.urgency[1:])


def statuses(report: Report, strength: StrengthOf) -> list[ChangeStatus]:
    """Describe each change of a report, those that need attention first."""
    changes = [each for each in report.changes if not each.plan.change.standing]
    neighbours = cache(lambda name: default_layout(name).neighbours())
    wordings: defaultdict[object, dict[str, str]] = defaultdict(dict)
    for each in (each for each in changes if not is_archived(each)):
        for key, wording in _touched(each):
            wordings[key][each.name] = wording
    found = []
    for each in changes:
        change, archived = each.plan.change, is_archived(each)
        try:
            reasons = default_layout(change.layout).refusals(change, neighbours(change.layout))
            archivable = None if reasons is None else not reasons
        except InputError as error:
            reasons, archivable = [input_finding(error)], None
        others = {
            name
            for key, own in (() if archived else _touched(each))
            for name, wording in wordings[key].items()
            if wording != own and name != each.name
        }
        tally = tally_of([each], strength)[""]
        found.append(
            ChangeStatus(each, archived, archivable, list(reasons or ()), sorted(others), tally)
        )
    return sorted(found, key=lambda each: each.urgency, reverse=True)


def _is_advice(finding: Finding) -> bool:
    """Whether it is about wording or form, or has its own column, as overlaps and drafts do."""
    rule = finding.rule
    advice = not rule if finding.evidence == "heuristic" else rule and rule.advice
    return bool(finding.profiled or advice or finding.code == "draft") and not finding.unread


def is_archived(report: ChangeReport) -> bool:
    archive = default_layout(report.plan.change.layout).archive
    return bool(archive) and report.plan.change.folder.startswith(f"{archive}/")


def _touched(report: ChangeReport) -> Iterator[tuple[object, str]]:
    root = report.plan.change.root
    yield from (((root, f"{it.capability}::{it.title}"), "") for it in report.plan.retired)
    yield from (((root, it.id), wording_of(it)) for it in report.plan.requirements)
