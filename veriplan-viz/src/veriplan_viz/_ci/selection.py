"""Which problems a report tells, in what order, and its word on the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from veriplan import ChangeReport, Finding, Report, headline, merged_findings, unusual_findings
from veriplan.wording import counted
from veriplan_viz._ci.problems import LEVELS, Level, Problem, problems_of
from veriplan_viz._overview import baseline_note, worst_first

_HIDE_MUCH = {"unreadable-input", "plugin-failed"}
"""Each of these hides a whole file or plugin, so none may hide another."""
_FEW = 3
_MOST_CODES = 8


@dataclass(frozen=True, slots=True)
class Selection:
    listed: tuple[Problem, ...]
    folded: int
    """How many findings of plain plans are left to `-v`."""


def gather(report: Report, *, verbose: bool) -> Selection:
    """List the problems. Every change that fails has an error among them."""
    found: list[Problem] = []
    folded = 0
    for change in report.changes:
        findings: Sequence[Finding] = change.findings
        if not verbose:
            kept = _worth_telling(change)
            folded += len(findings) - len(kept)
            findings = merged_findings(kept)
        found += problems_of(change, findings)
    return Selection(_ranked(_once(found)), folded)


def a_few_of_each(problems: Iterable[Problem]) -> tuple[list[Problem], list[Problem]]:
    """Split off the findings past the first few of their code."""
    seen: Counter[tuple[Level, str]] = Counter()
    kept: list[Problem] = []
    rest: list[Problem] = []
    for each in problems:
        seen[each.level, each.code] += 1
        vital = each.claim or each.code in _HIDE_MUCH
        (kept if vital or seen[each.level, each.code] <= _FEW else rest).append(each)
    return kept, rest


def outcome(report: Report) -> str:
    """Sum the run up, in words that hold none of the user's text."""
    if not report.changes:
        return "no active changes, so nothing was checked"
    if len(report.changes) == 1:
        summary = " ".join(headline(report.changes[0]))
    else:
        tally = Counter(map(headline, worst_first(report.changes)))
        summary = ", ".join(f"{mark} {count:,} {words}" for (mark, words), count in tally.items())
    note = baseline_note(report)
    return f"{summary} ({note})" if note else summary


def omissions(cut: Sequence[Problem], folded: int) -> str:
    """Say what a report leaves out, if anything."""
    sentences = []
    if cut:
        levels = Counter(each.level for each in cut)
        sizes = [counted(levels[level], level) for level in LEVELS if levels[level]]
        kinds = [f"{count:,} {code}" for code, count in Counter(each.code for each in cut).items()]
        if len(kinds) > _MOST_CODES:
            kinds[_MOST_CODES:] = ["…"]
        sentences.append(f"Not shown: {', '.join(sizes)} ({', '.join(kinds)}).")
    if folded:
        sentences.append(f"Left out: {counted(folded, 'finding')} usual in plain OpenSpec plans.")
    return " ".join([*sentences, "`veriplan check -v` lists them."]) if sentences else ""


def _worth_telling(change: ChangeReport) -> list[Finding]:
    """Advice can wait while `plain-plan` blocks."""
    findings = unusual_findings(change)
    if any(each.code == "plain-plan" and each.fails for each in findings):
        return [each for each in findings if each.fails or each.evidence != "heuristic"]
    return findings


def _once(problems: Iterable[Problem]) -> list[Problem]:
    """Drop repeats: several changes may each report one plugin, or one unreadable file."""
    first: dict[object, Problem] = {}
    for at, each in enumerate(problems):
        key = at if each.claim else (each.code, each.level, each.message, each.spot)
        first.setdefault(key, each)
    return list(first.values())


def _ranked(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Within a level, violations lead; the other codes take turns, so a cut spares one of each."""
    turns: Counter[tuple[Level, str]] = Counter()

    def rank(problem: Problem) -> tuple[int, bool, bool, int]:
        turns[problem.level, problem.code] += 1
        return (
            LEVELS.index(problem.level),
            problem.code != "violated",
            problem.evidence == "heuristic",
            turns[problem.level, problem.code],
        )

    return tuple(sorted(problems, key=rank))
