"""Comparisons that cannot be decided."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan._data.finding import Finding, Unread
from veriplan._data.requirements import Statement
from veriplan.logic import Compare, contains, names_in, show, walk
from veriplan.model import Model
from veriplan.model._compare import ComparisonError, sides


def bad_comparisons(model: Model, statement: Statement, owner: str | None) -> Iterator[Finding]:
    """A misspelt name would make a comparison always false, and its opposite always true."""
    if not statement.formula or model.variables.findings:
        return
    for node in dict.fromkeys(it for it in walk(statement.formula) if isinstance(it, Compare)):
        if all(map(model.plan.directory.task, names_in(node))):  # Grounding reports the others.
            try:
                sides(model, node)
            except ComparisonError as error:
                message, place = f"cannot decide `{show(node)}`: {error.reason}", statement.location
                yield Finding(
                    "bad-comparison",
                    "blocker",
                    message,
                    place,
                    error.fix,
                    requirement=owner,
                    unread=Unread("claim"),
                )


def comparison_problem(model: Model, statement: Statement) -> str | None:
    """Say why a statement's comparisons cannot be decided, if they cannot."""
    if not statement.formula or not contains(statement.formula, Compare):
        return None
    if unread := model.variables.findings:
        return f"the plan's variables are in doubt: {unread[0].message}"
    return next((each.message for each in bad_comparisons(model, statement, None)), None)
