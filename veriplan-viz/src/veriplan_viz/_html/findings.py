"""Findings in groups of one code, those that fail the check apart from the rest."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from veriplan import ChangeReport, Finding, Plugins

Found = tuple[ChangeReport, Finding]

_FAILING = ("violated", "unchecked", "blocker")
_KINDS = (*_FAILING, "warning", "info")


@dataclass(frozen=True, slots=True)
class Group:
    kind: str
    """The verdict that its findings carry, or else their severity."""
    code: str
    meaning: str
    found: list[Found]

    @property
    def fails(self) -> bool:
        return self.kind in _FAILING

    @property
    def advice(self) -> bool:
        return all(finding.evidence == "heuristic" for _, finding in self.found)


def grouped(found: Iterable[Found]) -> list[Group]:
    """Put the worst first. Of one kind, `plain-plan` leads and advice comes last."""
    members: dict[tuple[str, str], list[Found]] = {}
    for change, finding in found:
        members.setdefault((_kind(finding), finding.code), []).append((change, finding))
    rules = Plugins().rules() if members else {}
    groups = (
        Group(kind, code, rules[code].summary if code in rules else "", each)
        for (kind, code), each in members.items()
    )
    return sorted(
        groups, key=lambda each: (_KINDS.index(each.kind), each.code != "plain-plan", each.advice)
    )


def _kind(finding: Finding) -> str:
    if finding.code == "checker-missing":
        return "unchecked"
    return finding.verdict or finding.severity
