"""What a run of tests showed: by pytest's plugin, a JUnit file, or the runner's own summary."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from veriplan_trace.junit import Outcome

SUMMARY = re.compile(
    r"""=*\ ?(?:\d+\ \w+(?:\ \w+)?(?:,\ )?)+\ in\ [\d.]+s.*  # pytest
    | =*\ ?no\ tests\ ran\ in\ .* | No\ test(?:s|\ files)\ found.*
    | Ran\ \d+\ tests?\ in\ .* | (?:OK|FAILED)\ \((?:[a-z\ ]+=\d+(?:,\ )?)+\)  # unittest
    | Tests:?\ +(?:\d+\ \w+[,\ |]*)+(?:\(\d+\))?  # Jest and Vitest
    | \d+\ (?:passing|pending|failing|passed|failed|skipped|flaky)(?:\ \(\S+\))?  # Mocha
    | [#\u2139]\ (?:pass|fail|skipped|todo|cancelled)\ \d+  # node --test
    | test\ result:\ .*  # cargo
    | (?:ok|FAIL|\?)\ *\t\S+\t.*  # go
    | (?:\[\w+\]\ )?Tests\ run:\ \d+,\ Failures:\ \d+,\ Errors:\ \d+,\ Skipped:\ \d+  # Maven
    """,
    re.VERBOSE,
)
_WORDS = {
    "passed": "passed pass passing ran run",
    "failed": "failed fail failing failures error errors cancelled flaky",
    "skipped": "skipped pending todo ignored xfailed xpassed expected",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_WORST_LAST = ("checked", "passed", "skipped", "failed")


@dataclass(slots=True)
class Ran:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    tests: dict[str, str] | None = None
    """From pytest, by `file::name`: `checked` for a pass with a check, or one of the above."""
    loaded: list[str] = field(default_factory=list)
    """From pytest: the files of the modules that it had loaded, but for installed ones."""

    @property
    def counts(self) -> dict[str, int]:
        return {"passed": self.passed, "failed": self.failed, "skipped": self.skipped}


def from_pytest(folder: Path, root: Path) -> Ran | None:
    """Merge the reports that pytest's plugin left in a folder, one for each process."""
    cases: dict[tuple[str, str], str] = {}
    loaded: set[str] = set()
    reports = [json.loads(path.read_bytes()) for path in folder.glob("*.json")]
    for report in reports:
        loaded.update(report["loaded"])
        for file, name, case, outcome in report["tests"]:
            key = f"{Path(os.path.relpath(file, root.resolve())).as_posix()}::{name}", case
            cases[key] = max(cases.get(key, outcome), outcome, key=_WORST_LAST.index)
    tests: dict[str, str] = {}
    for (name, _), outcome in cases.items():  # Of its parameters, one that ran speaks for a test.
        tests[name] = min(tests.get(name, outcome), outcome, key=_WORST_LAST.index)
    counts = Counter(cases.values())
    passed = counts["checked"] + counts["passed"]
    found = Ran(passed, counts["failed"], counts["skipped"], tests, sorted(loaded))
    return found if reports else None


def from_junit(outcomes: Iterable[tuple[str, Outcome]]) -> Ran:
    counts = Counter(outcome.fate for _, outcome in outcomes)
    failed = counts["failed"] + counts["retried"]
    return Ran(counts["passed"], failed, counts.total() - counts["passed"] - failed)


def from_summary(lines: Iterable[str]) -> Ran:
    """Add up the lines of a command's output that match `SUMMARY`."""
    counts = Counter[str]()
    for line in lines:
        if "\t" in line:  # Go counts packages.
            counts["failed" if line.startswith("FAIL") else "passed"] += "[no test" not in line
            continue
        pairs = re.findall(r"(\d+) ([a-z]+)", line)
        if re.match(r"[#\u2139]|OK|FAILED|Ran|.*Tests run", line):
            named = re.findall(r"(expected|[A-Za-z]+)(?: failures)?:?[ =](\d+)", line)
            pairs = [(number, word.lower()) for word, number in named]
        for number, word in pairs:
            counts[kind := _KINDS.get(word, "")] += int(number)
            # These runners give the total, and then say how many of it did not pass.
            if kind in ("failed", "skipped") and re.match(r"OK|FAILED|.*Tests run", line):
                counts["passed"] -= int(number)
    return Ran(max(counts["passed"], 0), counts["failed"], counts["skipped"])
