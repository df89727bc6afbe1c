"""Ticks that contradict a claim. They never change a verdict."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan._data.claim import Claim
from veriplan._data.finding import Finding
from veriplan._data.plan import Plan


def contradicting_ticks(plan: Plan, claim: Claim) -> Iterator[Finding]:
    form, directory = claim.form, plan.directory
    if form is None or form.kind != "order":
        return

    def ticked(position: int) -> bool:
        return any(plan.tasks[each].checked for each in directory.lineage(position))

    def owed(name: str) -> Iterator[int]:
        """An unused rollback stays unticked, and does not hold its phase back."""
        members = directory.members(name)
        for at in members:
            optional = any(note.key == "on-failure" for note in plan.tasks[at].notes)
            if not ticked(at) and not (optional and len(members) > 1):
                yield at

    late = next(filter(ticked, directory.all_members(form.right)), None)
    early = None if late is None else next((at for name in form.left for at in owed(name)), None)
    if late is not None and early is not None:
        first, second = plan.tasks[early], plan.tasks[late]
        yield Finding(
            code="tick-order",
            severity="warning",
            message=f"{second.label} is ticked and {first.label} is not, against {claim.location}",
            location=second.location,
            fix=f"Tick {first.label} if it is done. If not, the work went out of order.",
        )
