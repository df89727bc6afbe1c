"""Finding the requirements that a test's link means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

from veriplan import Finding, Link, Plan, Requirement, Resolution, Retired, Rule
from veriplan.wording import folded, listing, nearest


def link_key(reference: str) -> str:
    """Make references to one requirement equal, whatever their case and spacing."""
    return "::".join(map(folded, reference.split("::", 1)))


def _unspaced(name: str) -> str:
    """Go writes the spaces in a test's name as underscores."""
    return link_key(name.replace("_", " "))


class Names:
    """Tells which of some known names a tag in a test's name spells."""

    def __init__(self, names: Iterable[str]) -> None:
        self._known: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            self._known[_unspaced(name)].setdefault(link_key(name), name)

    def find(self, readings: Sequence[str]) -> str | None:
        for reading in reversed(readings):
            alike = self._known.get(_unspaced(reading), {})
            if link_key(reading) in alike:
                return reading
            if len(alike) == 1 and " " not in reading:
                return next(iter(alike.values()))
        return None


def balanced(readings: Sequence[str]) -> str:
    """Choose the shortest reading whose brackets close."""
    return next((each for each in readings if each.count("[") <= each.count("]")), readings[0])


def _id(retired: Retired, title: str) -> str:
    return link_key(f"{retired.capability}::{title}")


class Catalog:
    """The requirements of a project's active changes and standing specs."""

    def __init__(self, plans: Iterable[Plan], archive: Callable[[], Iterable[Plan]]) -> None:
        self._archive = archive
        self._versions: defaultdict[str, list[Requirement]] = defaultdict(list)
        self._retired: list[Retired] = []
        self._offer = cache(self._nearest)
        for plan in plans:
            # A title that a change frees and uses again means the new requirement, and no other.
            used = {link_key(requirement.id) for requirement in plan.requirements}
            self._retired += (each for each in plan.retired if _id(each, each.title) not in used)
            for requirement in plan.requirements:
                self._versions[link_key(requirement.id)].append(requirement)
        self._removed = {_id(each, each.title) for each in self._retired if not each.successor}
        self._aliases: defaultdict[str, set[str]] = defaultdict(set)
        for each in self._retired:
            if each.successor:
                old, new = _id(each, each.title), _id(each, each.successor)
                self._aliases[old].add(new)
                self._aliases[new].add(old)
        self._by_title: defaultdict[str, set[str]] = defaultdict(set)
        for key in (*self._versions, *self._aliases, *self._removed):
            self._by_title[key.partition("::")[2]].add(key)

    @property
    def requirements(self) -> list[Requirement]:
        """Each text of each requirement."""
        return [each for versions in self._versions.values() for each in versions]

    def resolve(self, link: Link) -> Resolution:
        key = link_key(link.requirement)
        known = key in self._versions or key in self._aliases or key in self._removed
        keys = {key} if known else self._by_title.get(folded(link.requirement)) or self._follow(key)
        if len(keys) > 1:
            choices = listing([f"`{self._shown(each)}`" for each in sorted(keys)], "or")
            return self._refuse(link, "is the title of more than one", f"Write {choices}.")
        while more := {alias for each in keys for alias in self._aliases.get(each, ())} - keys:
            keys = keys | more
        versions = [version for each in sorted(keys) for version in self._versions.get(each, ())]
        ids = tuple(dict.fromkeys(version.id for version in versions))
        if not keys.isdisjoint(self._removed) or (keys and not versions):
            message = f'{link.test} is linked to "{link.requirement}", which a change removes'
            fix = "Delete the test with the requirement, or link it to another."
            return Resolution(ids, Finding("removed-link", "warning", message, link.location, fix))
        if not versions:
            return self._refuse(link, "is not a requirement", self._offer(link.requirement))
        titles = [scenario.title for version in versions for scenario in version.scenarios]
        if link.scenario and folded(link.scenario) not in map(folded, titles):
            near = nearest(link.scenario, titles, cutoff=0)
            fix = f'Did you mean "{near}"?' if near else "It has no scenarios; leave that out."
            return self._refuse(link, f'has no scenario "{link.scenario}"', fix)
        return Resolution(ids)

    def versions(self, link: Link) -> list[Requirement]:
        """Find each text, standing or proposed, of the requirement that a link means."""
        keys = dict.fromkeys(map(link_key, self.resolve(link).ids))
        return [version for key in keys for version in self._versions[key]]

    def read_reference(self, readings: Sequence[str]) -> str:
        """Choose the longest reading of a tag that names a requirement, now or in the archive."""
        return self._names.find(readings) or self._old_names.find(readings) or balanced(readings)

    def read_scenario(self, readings: Sequence[str]) -> str:
        return self._scenario_names.find(readings) or balanced(readings)

    @cached_property
    def _names(self) -> Names:
        ids = [self._shown(key) for keys in self._by_title.values() for key in sorted(keys)]
        return Names((*ids, *(name.partition("::")[2] for name in ids)))

    @cached_property
    def _old_names(self) -> Names:
        ids = (f"{each.capability}::{each.title}" for each in self._history)
        return Names((*ids, *(each.title for each in self._history)))

    @cached_property
    def _scenario_names(self) -> Names:
        return Names(scenario.title for each in self.requirements for scenario in each.scenarios)

    @cached_property
    def _history(self) -> list[Retired]:
        return [each for plan in self._archive() for each in plan.retired]

    def _follow(self, key: str) -> set[str]:
        """Trace a name through the archive, oldest change first, to what it is called now."""
        found: set[str] = set()
        for each in self._history:
            old = _id(each, each.title)
            if old in found or key in (old, link_key(each.title)):
                found = found - {old} | {_id(each, each.successor or each.title)}
        return found

    def _shown(self, key: str) -> str:
        return self._versions[key][0].id if key in self._versions else key

    def _nearest(self, reference: str) -> str:
        ids = {versions[0].id: versions[0].title for versions in self._versions.values()}
        titles = {title: name for name, title in ids.items()}
        near = nearest(reference, ids, cutoff=0.8) if "::" in reference else None
        title = near or nearest(reference.rpartition("::")[2], titles, cutoff=0)
        return f'Did you mean "{near or titles[title]}"?' if title else "The project has none."

    @staticmethod
    def _refuse(link: Link, problem: str, fix: str) -> Resolution:
        message = f'{link.test} is linked to "{link.requirement}", which {problem}'
        return Resolution((), Finding("unknown-link", "blocker", message, link.location, fix))


RULES = (
    Rule(
        code="unknown-link",
        severity="blocker",
        cause="A test is linked to a requirement or scenario that does not exist.",
        reason="The test's result would count for nothing, unnoticed.",
        fix="Use the nearest title, which is shown.",
        place="other",
        bad="A test is linked to `deploy::Ordre`.",
        good="The test is linked to `deploy::Order`.",
    ),
    Rule(
        code="skipped-link",
        severity="warning",
        cause="A requirement holds, but one of its linked tests was skipped.",
        reason="That test might fail where it runs.",
        fix="Run it where it is not skipped, and give that run's results too.",
        place="other",
        bad="One linked test passes, and another is skipped for want of a database.",
        good="Both tests pass.",
    ),
    Rule(
        code="removed-link",
        severity="warning",
        cause="A test is linked to a requirement that a change removes.",
        reason="The link will point at nothing once the change is archived.",
        fix="Remove the test, or link it to another requirement.",
        place="other",
        bad=("A test is linked to `deploy::Order`, which stands under `## REMOVED Requirements`."),
        good="The test is linked to the requirement that takes its place.",
    ),
)
