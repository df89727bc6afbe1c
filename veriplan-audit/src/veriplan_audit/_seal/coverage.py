"""Which tasks prove which requirements, and what nothing proves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from veriplan import InputError, Plan, Verifier
from veriplan_audit._contract import Contract, plain_path


def titles(plan: Plan) -> dict[str, list[str]]:
    """Map each way to write a requirement after `covers:` to the ids that it could mean."""
    found = defaultdict(list)
    for requirement in plan.requirements:
        for name in {_plain(requirement.id), _plain(requirement.title)}:
            found[name].append(requirement.id)
    return dict(found)


def _plain(text: str) -> str:
    return " ".join(text.strip("`").casefold().split())


def coverage(verifier: Verifier, contract: Contract) -> dict[str, list[int]]:
    """List for every requirement the tasks that it names, and those that say they cover it."""
    plan, known = verifier.plan, titles(verifier.plan)
    found: dict[str, set[int]] = {}
    for requirement in plan.requirements:
        names = (name for claim in verifier.claims(requirement) for name in claim.tasks)
        found[requirement.id] = set(plan.directory.all_members(names))
    for position, duty in contract.duties.items():
        for name in duty.covers:
            if len(meant := known.get(_plain(name), [])) == 1:
                found[meant[0]].add(position)
    return {name: sorted(positions) for name, positions in found.items()}


def gaps(plan: Plan, contract: Contract, covered: dict[str, list[int]]) -> Iterator[InputError]:
    """Yield each reason why a contract is not fit to seal."""
    if not plan.tasks:
        yield InputError("this change has no tasks", "Write them first.")
    files: dict[int, str] = {}  # Evidence names a task without an id by its line alone.
    for place in (task.location for task in plan.tasks if not task.id):
        if files.setdefault(place.line, place.file) != place.file:
            message = "this task has no id, and nor has one on the same line of another file"
            yield InputError(message, "Number them with `veriplan check --fix`.", place)
    known = titles(plan)
    for duty in contract.duties.values():
        task = duty.task
        if not task.subtasks and (lack := duty.lack):
            yield lack
        for name in duty.covers:
            if len(meant := known.get(_plain(name), [])) != 1:
                what = "more than one requirement" if meant else "no requirement of this change"
                choices = meant or [each.id for each in plan.requirements[:8]]
                fix = f"Write one of: {'; '.join(choices)}." if choices else "Remove the bullet."
                yield InputError(f"`covers: {name}` names {what}", fix, task.location)
        for pattern in duty.protect:
            bare = plain_path(pattern.removeprefix("!"))
            if not bare or bare.startswith("/") or ".." in bare.split("/"):
                message = f"`protect: {pattern}` names no path in the project"
                yield InputError(message, "Write it from the project's folder.", task.location)
    for requirement in plan.requirements:
        if requirement.binding and not covered[requirement.id]:
            fix = f"Add the bullet `covers: {requirement.id}` to the task that proves it."
            yield InputError(f"no task covers {requirement.id}", fix, requirement.location)
