"""Markdown for a comment on a pull request, or for a job's summary."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from veriplan import ChangeReport, Report, Style, assumptions, headline
from veriplan.wording import counted
from veriplan_trace.markdown import literal
from veriplan_viz._ci.problems import Problem, a_few_of_each, clip, gather, omissions, outcome
from veriplan_viz._sharing import Names, Spot, worst_first

MOST_BYTES = 65_536
"""GitHub's limit is in characters; bytes keep to it however it counts them."""

_ROOM_FOR_OMISSIONS = 10_000
_MOST_ROWS = 10
_MOST_BYTES_OF_ROWS = 15_000
_MARKS = {"error": "✗", "warning": "!", "note": "·"}


def render(report: Report, style: Style) -> str:
    problems = gather(report, verbose=style.verbose)
    wanted, cut = ([*problems.listed], []) if style.verbose else a_few_of_each(problems.listed)
    head = f"<!-- veriplan -->\n## veriplan: {outcome(report)}\n"
    head += _table(report.changes, verbose=style.verbose)
    foot = _scope(report.changes)
    room = MOST_BYTES - _ROOM_FOR_OMISSIONS - len((head + foot).encode())
    shown: list[Problem] = []
    for problem in wanted:
        room -= len(_entry(problem).encode()) + 1
        if room < 0:
            break
        shown.append(problem)
    notice = omissions(wanted[len(shown) :] + cut, problems.folded)
    return head + "".join(_body(shown)) + (f"\n{literal(notice)}\n" if notice else "") + foot


def _table(changes: Sequence[ChangeReport], *, verbose: bool) -> str:
    if not changes:
        return ""
    head = (
        "\n| Change | Result | Satisfied | Violated | Unchecked | Tested | Need tests |\n"
        "| --- | --- | --: | --: | --: | --: | --: |\n"
    )
    names, room = Names(changes), _MOST_BYTES_OF_ROWS
    rows = []
    for change in worst_first(changes)[: None if verbose else _MOST_ROWS]:
        cells = [literal(clip(names.of(change), 100)), " ".join(headline(change))]
        cells += (f"{each:,}" for each in _counts(change))
        rows.append(f"| {' | '.join(cells)} |\n")
        room -= len(rows[-1].encode())
        if room < 0:
            break
    more = len(changes) - len(rows)
    return head + "".join(rows) + (f"\nAnd {counted(more, 'more change')}.\n" if more else "")


def _counts(change: ChangeReport) -> list[int]:
    violated = sum(
        each.verdict == "violated" and each.claim.binding
        for item in change.requirements
        for each in item.claims
    )
    holds, unchecked = change.count("holds"), change.count("unchecked")
    return [holds, violated, unchecked, change.tested, change.untested]


def _body(problems: Sequence[Problem]) -> Iterator[str]:
    """Keep the findings of a code together, and give a fix that they share only once."""
    groups: dict[tuple[str, str], list[Problem]] = {}
    for each in problems:
        groups.setdefault((each.level, each.code), []).append(each)
    yield "\n" if groups else ""
    for group in groups.values():
        for each, following in zip(group, [*group[1:], None], strict=True):
            shared = not each.claim and following and following.details == each.details
            yield _entry(each, details=not shared)


def _entry(problem: Problem, *, details: bool = True) -> str:
    kind = literal(problem.code)
    if problem.evidence != "decided":
        kind += f", {problem.evidence}"
    aside = "" if kind in ("violated", "unchecked", "needs-test") else f" ({kind})"
    lines = [f"- {_MARKS[problem.level]} {literal(problem.message)}{aside}{_place(problem.spot)}"]
    lines += (
        f"  - **{each.label}:** {literal(each.text)}{_place(each.spot)}"
        for each in (problem.details if details else ())
    )
    return "\n".join(lines) + "\n"


def _place(spot: Spot | None) -> str:
    """Name a place, and in a workflow link to it: a comment has no base for a relative link."""
    if spot is None:
        return ""
    name = literal(clip(str(spot)))
    server, repository, commit = (
        os.environ.get(f"GITHUB_{each}") for each in ("SERVER_URL", "REPOSITORY", "SHA")
    )
    if not (server and repository and commit):
        return f" — {name}"
    base = quote(f"{server}/{repository}/blob/{commit}", safe=":/")
    # Without `plain`, GitHub renders a Markdown file and ignores the line.
    return f" — [{name}]({base}/{spot.uri}?plain=1#L{spot.line})"


def _scope(changes: Sequence[ChangeReport]) -> str:
    assumed = dict.fromkeys(line for change in changes for line in assumptions(change))
    if not assumed:
        return ""
    items = "".join(f"- {literal(line)}\n" for line in assumed)
    return f"\n<details><summary>What the verdicts assume</summary>\n\n{items}\n</details>\n"
