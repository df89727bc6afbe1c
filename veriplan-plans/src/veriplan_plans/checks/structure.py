"""Faults under every profile: broken notes, cycles, and sentences or formulas that mislead."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan._data.finding import Finding, Unread
from veriplan._data.plan import Plan
from veriplan._data.requirements import Statement
from veriplan.hookspecs import hookimpl
from veriplan.logic import Always, And, Atom, Eventually, Implies, show
from veriplan.model import Model
from veriplan_plans.sentences.comparisons import bad_comparisons

_LONGEST_SHOWN = 12
_BROKEN_ORDER = Unread("order", tasks=())
"""The model itself keeps the tasks behind it in doubt."""


@hookimpl(trylast=True)
def veriplan_check(plan: Plan, model: Model) -> Iterator[Finding]:
    for link in model.broken:
        code = "ambiguous-task" if link.error.doubled else "unknown-task"
        message, fix = link.error.message, link.error.fix
        yield Finding(code, "blocker", message, link.location, fix, unread=_BROKEN_ORDER)
    yield from model.variables.findings
    if model.cyclic_waits:
        yield from cycles(model)
    for requirement in () if plan.change.standing else plan.requirements:
        for statement in requirement.statements:
            yield from textbook_response(statement, requirement.id)
            yield from bad_comparisons(model, statement, requirement.id)
            if refusal := statement.refusal:
                yield Finding(
                    code="unreadable-sentence",
                    severity="blocker",
                    message=f"cannot read this: {refusal.reason}",
                    location=refusal.location or statement.location,
                    fix=refusal.fix,
                    requirement=requirement.id,
                    unread=Unread("claim"),
                )


def textbook_response(statement: Statement, requirement: str) -> Iterator[Finding]:
    """`failed` lasts and `active` does not, so the usual pattern for a response cannot hold."""
    match statement.formula:
        case Always(Implies(Atom(state, _) as cause, Eventually(Atom("active", _) as effect))):
            if state not in ("pending", "active"):
                meant = Implies(Eventually(cause), Eventually(And((cause, effect))))
                yield Finding(
                    code="lasting-trigger",
                    severity="warning",
                    message=f"{show(cause)} stays true after {show(effect)} is over, "
                    f"so this is false of every run with {show(cause)}",
                    location=statement.location,
                    fix=f"Write `{show(meant)}`.",
                    requirement=requirement,
                )


def cycles(model: Model) -> Iterator[Finding]:
    """Show one shortest cycle in each knot of tasks that wait for each other."""
    import networkx as nx  # noqa: PLC0415

    tasks = model.plan.tasks
    graph: nx.DiGraph[int] = nx.DiGraph(model.cyclic_waits)
    graph.add_edges_from((node, each) for node, waits in enumerate(model.waits) for each in waits)
    knots = nx.strongly_connected_components(graph)
    knot_of = {node: number for number, knot in enumerate(knots) for node in knot}
    for node, awaited in {knot_of[pair[0]]: pair for pair in model.cyclic_waits}.values():
        ring = [at for at in nx.shortest_path(graph, awaited, node) if at < len(tasks)]
        turn = ring.index(min(ring))
        names = [tasks[at].label for at in (*ring[turn:], *ring[: turn + 1])]
        if len(names) > _LONGEST_SHOWN:
            names[_LONGEST_SHOWN - 3 : -2] = [f"({len(names) - _LONGEST_SHOWN + 1:,} more)"]
        yield Finding(
            code="cycle",
            severity="blocker",
            message=f"a cycle of waits keeps these from ever starting: {' → '.join(names)}",
            location=tasks[min(ring)].location,
            fix="Each waits for the next. Remove a note that points down the file, or move a task.",
            unread=_BROKEN_ORDER,
        )
