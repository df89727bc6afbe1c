"""Which requirements will be in force once a change is made."""

from __future__ import annotations

from dataclasses import replace

from veriplan import Plan, Plugins, Project, Requirement
from veriplan.layout import standing_specs


def standing_plan(plan: Plan, plugins: Plugins | None) -> Plan | None:
    """Read the standing specs beside a change, if it has any."""
    root = plan.change.root
    if root is None or plan.change.standing or not standing_specs(root).folder.is_dir():
        return None
    return Project(root, plugins=plugins).standing.plan


def in_force(plan: Plan, standing: Plan | None) -> list[Requirement]:
    """List the standing requirements that a change leaves, then its own.

    One that is only renamed still binds, under its new id. The change's own text for a title
    replaces the standing one, under any heading.
    """
    own = {_key(each.capability, each.title) for each in plan.requirements}
    successors = {_key(each.capability, each.title): each.successor for each in plan.retired}
    kept = []
    for requirement in standing.requirements if standing else ():
        key = _key(requirement.capability, requirement.title)
        title = successors.get(key, requirement.title)
        if title is not None and _key(requirement.capability, title) not in own:
            name = f"{requirement.capability}::{title}" if key in successors else requirement.id
            kept.append(replace(requirement, id=name, title=title))
    return [*kept, *plan.requirements]


def _key(capability: str, title: str) -> tuple[str, str]:
    return capability, " ".join(title.casefold().split())
