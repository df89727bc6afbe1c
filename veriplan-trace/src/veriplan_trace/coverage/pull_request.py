"""Evidence as Markdown for a pull request: what was gained, lost and left untested."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from veriplan import Report, RequirementResult
from veriplan.wording import counted
from veriplan_trace.coverage.ratchet import Movement
from veriplan_trace.markdown import literal, table
from veriplan_trace.tally import Tally

_MOST_LISTED = 25
_LONGEST = 200
"""With these, a comment stays within GitHub's limit."""


def headline(tally: Tally) -> str:
    if not tally.total():
        return "there is no SHALL requirement"
    tested = tally["tested"] + tally["challenged"]
    count = f"{tally.with_evidence:,} of {counted(tally.total(), 'requirement')}"
    return f"{count} with evidence ({tally['decided']:,} decided, {tested:,} tested)"


def evidence_blocks(
    report: Report, tallies: Mapping[str, Tally], movement: Movement | None
) -> Iterator[str]:
    """Without a baseline, what the active changes leave untested stands for what is new."""
    lacking = [
        (change.plan.change.standing, each)
        for change in report.changes
        for each in change.requirements
        if each.verdict not in ("holds", None)
    ]
    lists = {"Violated": [each for _, each in lacking if each.verdict == "violated"]}
    if movement:
        lists |= movement.parts | {"Left untested": movement.still}
    else:
        lists["Left untested by active changes"] = [
            each for standing, each in lacking if not standing and each.verdict != "violated"
        ]
    yield from (_listed(title, results) for title, results in lists.items() if results)
    rows = [(name[:_LONGEST], it.share, str(it)) for name, it in tallies.items() if name]
    if rows:
        body = table(("Capability", "With evidence", "Kinds"), rows[:_MOST_LISTED])
        yield f"<details><summary>Capabilities, the weakest first</summary>\n\n{body}\n\n</details>"


def _listed(title: str, results: Sequence[RequirementResult]) -> str:
    names = [f"- {literal(each.id[:_LONGEST])}" for each in results[:_MOST_LISTED]]
    if more := len(results) - len(names):
        names.append(f"- and {more:,} more")
    summary = f"<summary>{title}: {len(results):,}</summary>"
    opened = " open" * (not title.startswith(("Left", "Gained")))
    return f"<details{opened}>{summary}\n\n" + "\n".join(names) + "\n\n</details>"
