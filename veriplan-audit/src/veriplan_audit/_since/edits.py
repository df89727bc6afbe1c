"""How a plan differs from what it was, and from the files that it names."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from veriplan import Passage, Plan, Requirement
from veriplan.wording import folded
from veriplan_audit._audit.result import Problem
from veriplan_audit._contract import Contract, Duty
from veriplan_plans.paths import named_files
from veriplan_trace.fingerprint import wording_of


def rewordings(old: Sequence[Requirement], new: Sequence[Requirement]) -> Iterator[str]:
    """Say which requirements and scenarios were removed or reworded."""
    now = {folded(each.id): each for each in new}
    for before in old:
        if not (after := now.get(folded(before.id))):
            twins = (each.id for each in new if wording_of(each) == wording_of(before))
            twin = next(twins, None)
            yield f"the requirement {before.id} was {f'renamed to {twin}' if twin else 'removed'}"
        elif wording_of(before) != wording_of(after):
            if _words(before.body) != _words(after.body) or _blocks(before) != _blocks(after):
                yield f"the requirement {before.id} was reworded"
            steps = {folded(each.title): _words(each.steps) for each in after.scenarios}
            for each in before.scenarios:
                if (found := steps.get(folded(each.title))) != _words(each.steps):
                    fate = "removed" if found is None else "reworded"
                    yield f'the scenario "{each.title}" of {before.id} was {fate}'


def _words(passages: Sequence[Passage]) -> list[str]:
    return [word for each in passages for word in each.text.split()]


def _blocks(requirement: Requirement) -> list[str]:
    return _words([each.source for each in requirement.blocks])


def task_edits(old: Contract, new: Contract) -> Iterator[Problem | str]:
    """Note the tasks and checks that are gone. A task that stays may not just drop a check."""
    by_text = {_text(each): each for each in new.duties.values()}
    by_id = {each.task.id: each for each in new.duties.values() if each.task.id}
    commands = {it.command for each in new.duties.values() for it in each.checks}
    for duty in old.duties.values():
        if not (kept := by_text.get(_text(duty))):
            yield f'{duty.task.label} was removed or reworded; it said "{_text(duty)}"'
        kept = kept or by_id.get(duty.task.id or "")
        for check in (it for it in duty.checks if it.command not in commands):
            message = f"{duty.task.label} had the check `{check.command}`"
            dropped = kept and len(kept.checks) < len(duty.checks)
            yield Problem("unverified", f"{message}, and lost it") if dropped else message


def _text(duty: Duty) -> str:
    return " ".join(duty.task.text.split())


def missing_files(plan: Plan, root: Path, known: Iterable[str]) -> Iterator[str]:
    """Note what ticked tasks name, if it is not there, and no `known` file's path ends so."""
    paths = defaultdict(list)
    for each in known:
        paths[each.rpartition("/")[2]].append(f"/{each}")
    for task in (each for each in plan.tasks if each.checked):
        for name in named_files(task):
            alike = any(it.endswith(f"/{name}") for it in paths[name.rpartition("/")[2]])
            if not (alike or os.path.lexists(root / name)):
                yield f"{task.label} is ticked, and names {name}, which does not exist"
