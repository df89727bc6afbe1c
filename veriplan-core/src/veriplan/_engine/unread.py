"""The rule for text that was not read: nothing that may rest on it passes.

| Unread            | What may rest on it            | Effect                         |
| ----------------- | ------------------------------ | ------------------------------ |
| `claim`           | any statement that all is well | a blocker, whatever settings   |
| `task` or `order` | the claims that can see it     | they are `unchecked`           |
| any kind          | a command that `rests_on` it   | it exits 2 before it does more |
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from veriplan._data.claim import Claim
from veriplan._data.finding import Finding
from veriplan._data.names import counted
from veriplan._data.report import ClaimResult
from veriplan._data.source import InputError
from veriplan.logic import Compare, Next, contains
from veriplan.model import Model
from veriplan.model._expand import variable_tasks


def tasks_seen(model: Model, claim: Claim) -> Iterable[int]:
    """List the tasks whose steps a claim looks at. `X` counts the steps of all."""
    if claim.formula and contains(claim.formula, Next):
        return model.leaves
    return (*model.plan.directory.all_members(claim.tasks), *variable_tasks(model, claim.formula))


class Withholder:
    """Keeps a verdict from each claim that unread text could change."""

    def __init__(self, model: Model, findings: Sequence[Finding]) -> None:
        self._model = model
        self._behind = model.behind(findings)
        # A `sets` note that was not read hides a setter, which no claim is then known to see.
        setters = (it for it in findings if it.unread and it.unread.meant("sets"))
        self._setter = next(setters, None)

    def withheld(self, claim: Claim) -> ClaimResult | None:
        if claim.problem or claim.category == "behavioural" or not (self._behind or self._setter):
            return None
        cause = next(filter(None, map(self._behind.get, tasks_seen(self._model, claim))), None)
        if not cause and claim.formula and contains(claim.formula, Compare):
            cause = self._setter
        if not cause:
            return None
        reason = f"it may rest on text that was not read, at {cause.location}: {cause.message}"
        return ClaimResult(claim, "unchecked", "heuristic", reason, rests_on=cause)


def refusal(findings: Sequence[Finding]) -> InputError:
    """Name the first piece of unread text, and count the rest."""
    first, fix = findings[0], findings[0].fix or ""
    if more := len(findings) - 1:
        fix += f"\n`veriplan check` shows {counted(more, 'more place')} that went unread."
    return InputError(first.message, fix, first.location)
