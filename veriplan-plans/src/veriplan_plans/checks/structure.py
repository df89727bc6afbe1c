"""Faults under every profile: broken notes, cycles, misleading formulas and stray ticks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from veriplan import Claim, Finding, Rule, Settings, Statement, Unread
from veriplan.logic import Always, And, Atom, Eventually, Implies, show
from veriplan.model import Model
from veriplan_plans.sentences.examples import ORDER, TWO_TASKS
from veriplan_plans.sentences.ground import UNKNOWN_TASK

_LONGEST_SHOWN = 12
_BROKEN_ORDER = Unread("order", tasks=())
"""The model itself keeps the tasks behind it in doubt."""


def structure(
    model: Model, settings: Settings, claims: Callable[[Statement], Sequence[Claim]]
) -> Iterator[Finding]:
    plan = model.plan
    yield from broken_notes(model)
    yield from model.variables.findings
    if model.cyclic_waits:
        yield from cycles(model)
    ticked = settings.stage == "model-check" and any(task.checked for task in plan.tasks)
    for requirement in () if plan.change.standing else plan.requirements:
        for statement in requirement.statements:
            for claim in claims(statement):
                if statement.formula and (claim.problem or claim.formula is statement.formula):
                    yield from textbook_response(statement, requirement.id)
                if ticked:
                    yield from contradicting_ticks(model, claim, requirement.id)


AMBIGUOUS_TASK = Rule(
    code="ambiguous-task",
    severity="blocker",
    cause="A note names a doubled id.",
    reason="The wait could be for either task, so the order is unknown.",
    fix="Renumber one of them.",
    place="tasks",
    bad="- [ ] 1.1 Build\n- [ ] 1.1 Test\n- [ ] 1.3 Ship (needs: 1.1)",
    good="- [ ] 1.1 Build\n- [ ] 1.2 Test\n- [ ] 1.3 Ship (needs: 1.1)",
    lowest="blocker",
)


def broken_notes(model: Model) -> Iterator[Finding]:
    for link in {(it.location, it.error.message): it for it in model.broken}.values():
        rule = AMBIGUOUS_TASK if link.error.doubled else UNKNOWN_TASK
        yield rule.finding(link.error.message, link.location, link.error.fix, unread=_BROKEN_ORDER)


LASTING_TRIGGER = Rule(
    code="lasting-trigger",
    severity="warning",
    cause="A formula has the textbook pattern for a response, which cannot hold here.",
    reason=(
        "`failed` lasts and `active` does not, so the formula is false of every run with "
        "that failure."
    ),
    fix="Use the formula that is shown, or an IF sentence.",
    tasks="- [ ] 1.1 Build\n- [ ] 1.2 Clean up (on-failure: 1.1)",
    bad="```ltl\n[](failed(T1.1) -> <>active(T1.2))\n```",
    good="IF T1.1 fails THEN T1.2 SHALL run.",
)


def textbook_response(statement: Statement, requirement: str) -> Iterator[Finding]:
    """`failed` lasts and `active` does not, so the usual pattern for a response cannot hold."""
    match statement.formula:
        case Always(Implies(Atom(state, _) as cause, Eventually(Atom("active", _) as effect))):
            if state not in ("pending", "active"):
                meant = Implies(Eventually(cause), Eventually(And((cause, effect))))
                yield LASTING_TRIGGER.finding(
                    message=f"{show(cause)} stays true after {show(effect)} is over, "
                    f"so this is false of every run with {show(cause)}",
                    location=statement.location,
                    fix=f"Write `{show(meant)}`.",
                    requirement=requirement,
                )


CYCLE = Rule(
    code="cycle",
    severity="blocker",
    cause="Tasks wait for each other.",
    reason="None of them can ever start. A task also waits for the one above it.",
    fix="Remove one of the waits shown.",
    place="tasks",
    bad="- [ ] 1.1 Build (after: 1.2)\n- [ ] 1.2 Ship",
    good=TWO_TASKS,
    lowest="blocker",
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
        yield CYCLE.finding(
            message=f"a cycle of waits keeps these from ever starting: {' → '.join(names)}",
            location=tasks[min(ring)].location,
            fix="Each waits for the next. Remove a note that points down the file, or move a task.",
            unread=_BROKEN_ORDER,
        )


TICK_ORDER = Rule(
    code="tick-order",
    severity="warning",
    cause="The tasks' ticks contradict a claim.",
    reason="Either a tick is missing, or the work went out of the promised order.",
    fix="Tick the earlier task if it is done.",
    tasks="- [ ] 1.1 Build\n- [x] 1.2 Ship",
    bad=ORDER,
    good="T1.1 SHALL ALWAYS run.",
)


def contradicting_ticks(model: Model, claim: Claim, requirement: str) -> Iterator[Finding]:
    """Ticks never change a verdict, but may show that the work went against a claim."""
    form, plan, directory = claim.form, model.plan, model.plan.directory
    if form is None or form.kind != "order" or form.marks or form.doubt:
        return

    def ticked(position: int) -> bool:
        return any(plan.tasks[each].checked for each in directory.lineage(position))

    def owed(name: str) -> Iterator[int]:
        """An unused rollback stays unticked, and does not hold its phase back."""
        members = directory.members(name)
        for at in members:
            if not ticked(at) and not (at in model.handlers and len(members) > 1):
                yield at

    late = next(filter(ticked, directory.all_members(form.right)), None)
    early = None if late is None else next((at for name in form.left for at in owed(name)), None)
    if late is not None and early is not None:
        first, second = plan.tasks[early], plan.tasks[late]
        yield TICK_ORDER.finding(
            message=f"{second.label} is ticked and {first.label} is not, against {claim.location}",
            location=second.location,
            fix=f"Tick {first.label} if it is done. If not, the work went out of order.",
            requirement=requirement,
        )
