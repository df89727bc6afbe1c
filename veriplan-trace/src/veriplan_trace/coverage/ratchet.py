"""A record of which requirements had evidence, so that only a step back fails."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from veriplan import (
    Finding,
    InputError,
    Location,
    Report,
    RequirementResult,
    protect,
    read_document,
    write_file,
)
from veriplan.wording import folded
from veriplan_trace.fingerprint import wording_of

FORMAT_VERSION = 1
_FINGERPRINT_LENGTH = 12


class Entry(NamedTuple):
    id: str
    wording: str
    evidence: bool


class Movement(NamedTuple):
    """How the requirements stand against a baseline."""

    gained: list[RequirementResult]
    lost: list[RequirementResult]
    new: list[RequirementResult]
    """New or reworded, and with no evidence."""
    still: list[RequirementResult]
    """With no evidence then or now."""

    @property
    def fails(self) -> bool:
        return bool(self.lost or self.new)

    @property
    def parts(self) -> dict[str, list[RequirementResult]]:
        return {
            "Lost their evidence": self.lost,
            "New or reworded, with no evidence": self.new,
            "Gained evidence": self.gained,
        }

    @property
    def lines(self) -> list[str]:
        parts = ((title, [it.id for it in own]) for title, own in self.parts.items() if own)
        return [f"{title} ({len(ids):,}): {'; '.join(ids)}" for title, ids in parts]


def _entries(report: Report) -> Iterator[tuple[Entry, RequirementResult, bool]]:
    """Also say whether evidence is due. In a draft it is not, as the work has not begun."""
    for change in report.changes:
        due = "tasks" not in change.plan.change.unwritten
        for result in change.requirements:
            if result.verdict:
                wording = wording_of(result.requirement)[:_FINGERPRINT_LENGTH]
                yield Entry(result.id, wording, result.verdict == "holds"), result, due


def _fault(finding: Finding) -> str:
    """Name a blocker by what stays the same when lines move."""
    file = finding.location.file if finding.location else ""
    message = re.sub(r"(\bline |:)\d+", r"\1_", finding.message)
    return f"{file}: {message} [{finding.code}]"


class Ratchet(NamedTuple):
    entries: frozenset[Entry]
    faults: frozenset[str]
    """The text that could not be read when it was written."""

    @classmethod
    def of(cls, report: Report, blockers: Sequence[Finding]) -> Ratchet:
        faults = (_fault(each) for each in blockers if each.unread)
        entries = (entry for entry, _, due in _entries(report) if due or entry.evidence)
        return cls(frozenset(entries), frozenset(faults))

    def knows(self, finding: Finding) -> bool:
        return bool(finding.unread) and _fault(finding) in self.faults

    def movement(self, report: Report) -> Movement:
        now = list(_entries(report))
        ids = {folded(entry.id) for entry, _, _ in now}
        then: dict[tuple[str, str], bool] = {}
        for name, wording, evidence in self.entries:
            # One that is gone may live on under a new title.
            key = (folded(name) if folded(name) in ids else "", wording)
            then[key] = then.get(key, False) or evidence
        found = Movement([], [], [], [])
        for entry, result, due in now:
            had = then.get((folded(entry.id), entry.wording), then.get(("", entry.wording)))
            if entry.evidence:
                found.gained.extend([result] * (not had))
            elif due or had:
                {True: found.lost, None: found.new, False: found.still}[had].append(result)
        return found

    def write(self, path: Path) -> None:
        """Write one entry on each line, in order."""

        def lines(values: Sequence[object]) -> str:
            return ",".join(f"\n{json.dumps(each, ensure_ascii=False)}" for each in values)

        entries = lines([each._asdict() for each in sorted(self.entries)])
        text = f'{{"format_version": {FORMAT_VERSION}, "requirements": [{entries}\n], '
        text += f'"unread": [{lines(sorted(self.faults))}\n]}}\n'
        write_file(path, text.encode(errors="backslashreplace"))
        protect(path)

    @classmethod
    def read(cls, path: Path) -> Ratchet:
        def fault(problem: str, line: int = 1) -> InputError:
            fix = "Restore it, or make one with `veriplan coverage --write-baseline FILE`."
            return InputError(f"the baseline {problem}", fix, Location(str(path), line))

        if not path.exists():
            raise fault("does not exist")
        try:
            content = json.loads(read_document(path, str(path)).text)
        except (ValueError, RecursionError) as error:
            raise fault("is damaged: it is not JSON", getattr(error, "lineno", 1)) from error
        if not isinstance(content, dict) or content.get("format_version") != FORMAT_VERSION:
            raise fault(f"is not one of coverage, of version {FORMAT_VERSION}")
        try:
            entries = [Entry(**each) for each in content["requirements"]]
            found = cls(frozenset(entries), frozenset(content["unread"]))
        except (TypeError, LookupError) as error:
            raise fault("is damaged: an entry lacks a field") from error
        if any([*map(type, each)] != [str, str, bool] for each in entries):
            raise fault("is damaged: an entry has a wrong value")
        return found
