"""The terms that a change and its files set now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from veriplan import Plan, Requirement, Target, Verifier
from veriplan.model import Guard
from veriplan_audit._contract import Contract, Duty
from veriplan_audit._seal.pins import take_pins
from veriplan_audit._seal.terms import CheckTerms, GuardTerms, RequirementTerms, TaskTerms, Terms


def take_terms(
    target: Target,
    verifier: Verifier,
    contract: Contract,
    covered: dict[str, list[int]],
    earlier: Terms | None,
) -> Terms:
    plan, model = verifier.plan, verifier.model
    names = list(_task_names(plan))
    names += (f"#{number}" for number in range(len(model.waits) - len(names)))
    return Terms(
        tasks={
            names[at]: _task(duty, list(_guards(model.guards[at], names)))
            for at, duty in contract.duties.items()
        },
        waits={names[at]: [names[each] for each in waits] for at, waits in enumerate(model.waits)},
        requirements={
            each.id: requirement_terms(each, [names[at] for at in covered[each.id]])
            for each in plan.requirements
        },
        pins=take_pins(target, plan.change, contract, earlier["pins"] if earlier else None),
    )


def _plain(text: str) -> str:
    return " ".join(text.split())


def _task_names(plan: Plan) -> Iterator[str]:
    """Name tasks so that no name depends on a line number."""
    seen = Counter[str]()
    for task in plan.tasks:
        name = task.label if task.id else f'"{_plain(task.text)}"'
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def _guards(guards: Sequence[Guard], names: Sequence[str]) -> Iterator[GuardTerms]:
    for guard in guards:
        kind = f"{'some' if guard.wanted else 'none'} {' or '.join(sorted(guard.statuses))}"
        tasks = sorted(names[at] for at in guard.tasks)
        # `needs: A, B` is one guard or two, as it is written.
        for part in [[task] for task in tasks] if "skipped" in guard.statuses else [tasks]:
            yield GuardTerms(kind=kind, tasks=part)


def _task(duty: Duty, guards: list[GuardTerms]) -> TaskTerms:
    return TaskTerms(
        text=_plain(duty.task.text),
        group=bool(duty.task.subtasks),
        guards=guards,
        notes=sorted(_plain(str(note)) for note in duty.task.notes if not note.targets),
        checks=[
            CheckTerms(
                command=each.command, exit=each.exit_code, output=each.output, seconds=each.seconds
            )
            for each in duty.checks
        ],
        manual=duty.manual,
        exists=sorted(duty.exists),
        protect=sorted(duty.protect),
    )


def requirement_terms(requirement: Requirement, tasks: list[str]) -> RequirementTerms:
    texts = [
        *(passage.text for passage in requirement.body),
        *(f"{block.language}: {block.source.text}" for block in requirement.blocks),
        *(statement.text for statement in requirement.statements if not statement.implied),
    ]
    return RequirementTerms(
        text=list(dict.fromkeys(map(_plain, texts))),
        scenarios=[
            [_plain(scenario.title), *(_plain(step.text) for step in scenario.steps)]
            for scenario in requirement.scenarios
        ],
        covered_by=sorted(tasks),
    )
