"""How well a requirement's tests stood up to faults, and whether that is still so.

    strengths = Strengths(project.root)
    for result in report.requirements:
        if found := strengths.of(result):
            print(result.id, found.grade)

This reads `.veriplan/strengths.json`, which `veriplan challenge` writes. It runs no code.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from veriplan import Link, RequirementResult
from veriplan.git import came_with_checkout
from veriplan.store import FOLDER, store, stored
from veriplan_trace._age.code import Code
from veriplan_trace.fingerprint import wording_of

FORMAT_VERSION = 1
_FILE = "strengths.json"

Grade = Literal["challenged", "survived", "unknown"]
GRADES: tuple[Grade, ...] = get_args(Grade)


class Edit(NamedTuple):
    """A fault, as the whole lines before and after it. `line` is the first of them."""

    file: str
    line: int
    before: str
    after: str

    @property
    def diff(self) -> str:
        sides = (("-", self.before), ("+", self.after))
        return "\n".join(sign + line for sign, text in sides for line in text.split("\n"))


class Line(NamedTuple):
    file: str
    line: int
    text: str


class Strength(NamedTuple):
    grade: Grade
    reason: str
    survivors: tuple[Edit, ...] = ()
    """The faults under which every linked test still passed."""
    hints: tuple[Line, ...] = ()
    """Lines that share the requirement's words, and that its tests never run."""

    @classmethod
    def restored(cls, fields: Any) -> Strength:
        """Read one back from JSON. Raise `TypeError` or `ValueError` if it is damaged."""
        grade, reason, survivors, hints = fields
        edits, lines = tuple(map(Edit._make, survivors)), tuple(map(Line._make, hints))
        return cls(GRADES[GRADES.index(grade)], str(reason), edits, lines)


def rests_on_tests(result: RequirementResult) -> bool:
    """Whether only tests can make a requirement hold. The others have no strength."""
    claims = (each for each in result.claims if each.claim.binding)
    return result.verdict == "needs-test" or any(
        each.evidence == "tested" or each.verdict == "needs-test" for each in claims
    )


class Strengths:
    """The strengths of the project whose plans are at `root`, for its code as it is now."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._code = Code(root)

    def of(self, result: RequirementResult) -> Strength | None:
        """Give None unless it holds, and was challenged with this code, wording and tests."""
        if not (result.verdict == "holds" and result.tests and self._entries):
            return None
        entry = self._entries.get((result.id, wording_of(result.requirement)), {})
        with suppress(LookupError, TypeError, ValueError):
            if entry["tests"] == _tests(result.tests):
                return Strength.restored(entry["strength"])
        return None

    def save(self, found: Iterable[tuple[RequirementResult, Strength]], code: str) -> None:
        """Add strengths that were found on the code with this digest."""
        entries = dict(self._entries) if code == self._code.digest else {}
        for result, strength in found:
            wording, tests = wording_of(result.requirement), _tests(result.tests)
            entry = {"id": result.id, "wording": wording, "tests": tests, "strength": strength}
            entries[result.id, wording] = entry
        content = {"code": code, "requirements": [entries[key] for key in sorted(entries)]}
        store(self._root, _FILE, FORMAT_VERSION, content)

    @cached_property
    def _entries(self) -> dict[tuple[str, str], dict[str, Any]]:
        content = stored(self._root, _FILE, FORMAT_VERSION)
        with suppress(LookupError, TypeError):
            current = content["code"] == self._code.digest
            if current and not came_with_checkout(self._root, f"{FOLDER}/{_FILE}"):
                return {(str(it["id"]), str(it["wording"])): it for it in content["requirements"]}
        return {}


def _tests(links: Iterable[Link]) -> list[str]:
    """Name tests by their place, since a JUnit file names them otherwise than their runner."""
    return sorted({str(link.source or link.test) for link in links})
