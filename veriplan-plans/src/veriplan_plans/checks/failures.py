"""Failure paths that do not do what their authors most likely meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan import Finding, Location, Rule, Task, Unread
from veriplan.model import Model
from veriplan.wording import PHASE, label
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy

_UNDOES = lazy(
    r"\W*(?:(?:if|on) [^,:]{1,60}[,:] )?"
    r"(?:roll(?:ing)? (?:\S+ ){0,3}back|back out|fail back|revert|undo|回滚|回退"
    r"|restore\b.{0,60}\b(?:backup|snapshot|dump|checkpoint|previous|old|original)"
    r"|(?:switch|point|move|flip|shift|route|send) .{1,40} back to"
    r"|rollback(?=:|$| (?:the|to|of|all)\b))(?![\w-])",
    re.IGNORECASE,
)
"""The start of a step that undoes work. "Rollback plan" and "Write the rollback" prepare one."""
_REHEARSES = lazy(r"\b(?:test|rehears|drill|dry.run|verif|scratch|staging)", re.IGNORECASE)
_ROLLBACK_TITLE = lazy(
    r"\W*(?:roll[ -]?back|back[ -]?out|fail[ -]?back|on failure|回滚)"
    r"(?: (?:steps|procedure|path|if .*|on failure))?(?: \(.*\))?\W*",
    re.IGNORECASE,
)
_TWO_WAYS = "- [ ] 1.1 Build\n  - [ ] 1.1.1 Fetch\n  - [ ] 1.1.2 Compile\n- [ ] 1.2 Download\n"

UNGUARDED_ROLLBACK = Rule(
    code="unguarded-rollback",
    severity="warning",
    cause="A step reads as a rollback, and runs when nothing fails.",
    reason="Each task runs unless a note skips it, so this one would undo work that went well.",
    fix="Give it `on-failure`, or `needs` on the step of the rollback before it.",
    place="tasks",
    bad="- [ ] 1.1 Build\n- [ ] 1.2 Ship (needs: 1.1)\n- [ ] 1.3 Roll back the release",
    good="- [ ] 1.1 Build\n- [ ] 1.2 Ship (needs: 1.1)\n- [ ] 1.3 Roll back (on-failure: 1.2)",
    baseline=True,
)

STOP_ON_HANDLER = Rule(
    code="stop-on-handler",
    severity="warning",
    cause="`stop-on-failure` is written on a handler.",
    reason="Stops pass over handlers, so the next step of a rollback runs even if this one fails.",
    fix="Chain the steps of a rollback with `needs`.",
    place="tasks",
    bad="- [ ] 1.1 Build\n- [ ] 1.2 Clean up (on-failure: 1.1; stop-on-failure)",
    good="- [ ] 1.1 Build\n- [ ] 1.2 Clean up (on-failure: 1.1)",
    baseline=True,
)

GROUP_AS_CHOICE = Rule(
    code="group-as-choice",
    severity="blocker",
    cause="`or` stands beside a group, or in a task's note beside a phase.",
    reason="A half-skipped group counts as succeeded, which is seldom what an alternative means.",
    fix="Name the one task whose success counts, or put `[needs: 2 or 3]` on a heading.",
    place="tasks",
    bad=f"{_TWO_WAYS}- [ ] 1.3 Ship (needs: 1.1 or 1.2)",
    good=f"{_TWO_WAYS}- [ ] 1.3 Ship (needs: 1.1.2 or 1.2)",
    lowest="blocker",
)


def failure_paths(model: Model, has_claims: bool) -> Iterator[Finding]:
    yield from _groups_as_choices(model)
    if model.handlers and model.stops:
        yield from _stops_on_handlers(model)
    # A plain plan that says "Revert the old flag" describes its work, and no failure path.
    if not model.plan.change.standing and (has_claims or model.stops or any(model.guards)):
        yield from _unguarded_rollbacks(model)


def _groups_as_choices(model: Model) -> Iterator[Finding]:
    directory = model.plan.directory
    bearers: dict[tuple[Location, str], list[Location]] = {}
    for task in directory.tasks:
        for note in (it for it in task.markers + task.notes if it.any_of):
            for name in (ref.first for ref in note.targets if ref.first in directory):
                on_heading = name.startswith(PHASE) and note in task.markers
                if len(directory.members(name)) > 1 and not on_heading:
                    bearers.setdefault((note.location, name), []).append(task.location)
    for (location, name), tasks in bearers.items():
        message = f"`or` joins single tasks, and {label(name)} has several"
        unread = Unread("order", tuple(tasks))
        yield GROUP_AS_CHOICE.finding(message, location, GROUP_AS_CHOICE.fix, unread=unread)


def _stops_on_handlers(model: Model) -> Iterator[Finding]:
    """Find each stop that is written for handlers alone. One on the title is for others too."""
    directory = model.plan.directory
    covered: dict[Location, list[int]] = {}
    for task in model.stops:
        note = [it for it in directory.notes(task) if it.key == "stop-on-failure"][-1]
        covered.setdefault(note.location, []).append(task)
    for location, tasks in covered.items():
        if model.handlers.issuperset(tasks):
            first = directory.tasks[min(tasks)]
            yield STOP_ON_HANDLER.finding(
                f"{first.label} is a handler, and its stop does not skip the handlers after it",
                location,
                f"Give the next step (needs: {first.id or 'its id'}). To stop ordinary tasks, put "
                "[stop-on-failure] on a heading above both.",
            )


def _unguarded_rollbacks(model: Model) -> Iterator[Finding]:
    plan = model.plan
    titled = {id(phase) for phase in plan.phases if _ROLLBACK_TITLE.fullmatch(phase.title)}
    suspects = [
        at
        for at in model.leaves
        if (id(plan.directory.phase(at)) in titled or _undoes(plan.tasks[at]))
        and at not in model.always
        and at not in model.doubtful
        and not _REHEARSES.match(plan.tasks[at].text)
    ]
    ends = model.outcomes(suspects, frozenset()) if suspects else {}
    for at in suspects:
        if ends[at] != "skipped":
            task, under_title = plan.tasks[at], id(plan.directory.phase(at)) in titled
            how = "Put [on-failure: ...] on its heading" if under_title else "Add (on-failure: ...)"
            yield UNGUARDED_ROLLBACK.finding(
                f"{task.label} reads as a step of a rollback, and runs when nothing fails",
                task.location,
                f"{how}, naming what it undoes, or have it need the step of the rollback before "
                "it. If it is meant to run every time, add (always).",
                evidence="heuristic",
            )


def _undoes(task: Task) -> bool:
    return bool(_UNDOES.match(task.text)) and not _REHEARSES.search(hide_code(task.text))
