"""The table that `--compare` prints."""

from __future__ import annotations

from veriplan._data.names import counted
from veriplan._data.report import ChangeReport, Opinion
from veriplan._report.terminal import Page, aligned

_WIDEST_NAME = 48


def write_comparison(page: Page, change: ChangeReport) -> None:
    rows = [
        (f"{item.id}:{result.claim.location.line}"[-_WIDEST_NAME:], result.opinions)
        for item in change.requirements
        for result in item.claims
        if result.opinions
    ]
    if not rows:
        return
    checkers = [opinion.checker for opinion in rows[0][1]]
    totals = [sum(opinions[at].seconds for _, opinions in rows) for at in range(len(checkers))]
    lines = [
        ["Claim", *checkers],
        *([name, *map(_cell, opinions)] for name, opinions in rows),
        ["Total", *(f"{seconds * 1000:,.1f} ms" for seconds in totals)],
    ]
    page.gap()
    for line in aligned(lines):
        page.line("  ", line)
    decided = [
        [each.verdict for each in opinions if each.verdict in ("holds", "violated")]
        for _, opinions in rows
    ]
    compared = [verdicts for verdicts in decided if len(verdicts) > 1]
    agreed = sum(len(set(verdicts)) == 1 for verdicts in compared)
    alone = len(rows) - len(compared)
    rest = f"; {counted(alone, 'claim')} decided by fewer than two" if alone else ""
    page.line("  Agreement: ", f"{agreed}/{len(compared)}{rest}")


def _cell(opinion: Opinion) -> str:
    return (
        f"{opinion.verdict:9} {opinion.seconds * 1000:,.1f} ms" if opinion.verdict else "declined"
    )
