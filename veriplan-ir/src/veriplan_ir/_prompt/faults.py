"""Why a plan is not fit to hand to a coding agent."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from veriplan import ChangeReport, Finding, InputError, Plugins, Verifier
from veriplan_ir._consistency.problem import sentences_of
from veriplan_ir._consistency.result import consistency
from veriplan_ir._consistency.solve import MORE_TIME

_FATAL = ("unreadable-input", "unclosed-block", "cycle")
"""As blockers, these hide part of the plan or leave it no valid order."""


class Fault(NamedTuple):
    exit_code: int
    lines: tuple[str, ...]


def in_plan(report: ChangeReport) -> Iterator[Fault]:
    """Yield what keeps a check from passing. Raise `InputError` if no brief can be made."""
    for finding in report.findings:
        if finding.code in _FATAL and finding.severity == "blocker":
            raise InputError(finding.message, finding.fix or "", finding.location)
    yield from (_of_finding(finding) for finding in report.findings if finding.fails)
    for result in report.constraints:
        if result.verdict in ("violated", "unchecked"):
            lines = [f"{result.claim.location}: {result.verdict}: {result.claim.text}"]
            lines += [f"Why: {result.reason}"] if result.reason else []
            yield Fault(1 if result.verdict == "violated" else 2, tuple(lines))


def in_requirements(verifier: Verifier, plugins: Plugins) -> Iterator[Fault]:
    """Yield the contradictions, and what kept Z3 from finding out."""
    result = consistency(verifier, plugins)
    for conflict in result.conflicts:
        quoted = (f"{each.location}: {each.text}" for each in sentences_of(conflict))
        yield Fault(1, ("contradiction: these cannot all be met", *quoted))
    yield from (_of_finding(finding) for finding in result.findings if finding.fails)
    if result.unknown:
        yield Fault(2, (f"Z3 gave up looking for contradictions ({result.unknown})", MORE_TIME))


def _of_finding(finding: Finding) -> Fault:
    place = f"{finding.location}: " if finding.location else ""
    lines = (place + finding.message, *([finding.fix] if finding.fix else []))
    return Fault(1 if finding.verdict == "violated" else 2, lines)
