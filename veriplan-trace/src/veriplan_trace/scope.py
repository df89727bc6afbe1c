"""What `TARGET...` means to a command about evidence: a project, a change, or a part of one."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from veriplan import (
    InputError,
    Link,
    Project,
    Report,
    Requirement,
    Target,
    find_root,
    linked_report,
    only_root,
)
from veriplan.cli import chosen_targets
from veriplan.layout import absolute, active_changes, follow, standing_specs
from veriplan.store import FOLDER
from veriplan.wording import folded
from veriplan_trace._age.times import modified
from veriplan_trace.settings import runner_of

_FORMATS = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}


@dataclass(frozen=True)
class Scope:
    project: Project
    parts: dict[Target, frozenset[str] | None]
    """For each plan, the capabilities and requirements that are meant; None for all."""
    whole: bool = False
    """It is the project, and no part of it."""

    def wants(self, target: Target, requirement: Requirement) -> bool:
        if (names := self.parts[target]) is None or folded(requirement.id) in names:
            return True
        own = f"{folded(requirement.capability)}/"
        return any(own.startswith(f"{name}/") for name in names)

    def requirements(self) -> Iterator[Requirement]:
        """Yield each text of each requirement, the standing ones first."""
        for target in sorted(self.parts, key=lambda each: not each.standing):
            plan = self.project.verifier(target).plan
            yield from (each for each in plan.requirements if self.wants(target, each))

    def report(self, junit: Sequence[Path] = (), links: Sequence[Link] | None = None) -> Report:
        """Check with the tests of JUnit files, or of a run's `links`, or else the stored ones."""
        if links is None:
            report = linked_report(self.project, list(self.parts), junit or self._configured())
        else:
            faults = self.project.tests.give(links)
            report = Report(tuple(self.project.verifier(it).report(faults) for it in self.parts))
        # A change stands for itself, without the failing standing requirements that `check` adds.
        changes = [
            replace(
                change,
                requirements=tuple(
                    it for it in change.requirements if self.wants(target, it.requirement)
                ),
            )
            for target, change in zip(self.parts, report.changes, strict=False)
        ]
        return Report(tuple(changes)) if changes else report

    def _configured(self) -> list[Path]:
        """Find the JUnit files that the settings name, unless a stored run is newer."""
        files = runner_of(self.project.settings).results(self.project.code_root)
        stored = self.project.root / FOLDER / "links.json"
        return (
            []
            if stored.exists() and max(map(modified, files), default=0) < modified(stored)
            else files
        )


def chosen_format(args: Namespace) -> str:
    """Give the format that was named, or that the suffix of `-o` stands for."""
    suffix = args.output.suffix.lower() if args.output else ""
    return str(args.format or _FORMATS.get(suffix, "text"))


def chosen_scope(args: Namespace, profile: str | None = "lax") -> Scope:
    """A project stands for its active changes and standing specs. A change's name comes first."""
    here = find_root(Path.cwd())
    changes = {each.folder.name for each in active_changes(here)} if here else set()
    unknown = [it for it in args.targets if here and it not in changes and not _is_plan(it)]
    places = [each for each in args.targets if each not in unknown]
    targets: list[Target] = []
    if places or args.change or not unknown:
        targets = chosen_targets(Namespace(**{**vars(args), "targets": places}))
    root = here if here and not (targets or places) else only_root(targets, places)
    project = Project(
        root, {"profile": profile, "cache": getattr(args, "cache", None)}, args.plugins
    )
    specs, paths = standing_specs(root), [absolute(Path(each)) for each in places]
    homes = set(map(follow, paths)) or ({root} if not unknown else set())
    whole = not args.change and bool(homes & {root, specs.folder.parent})
    parts: dict[Target, frozenset[str] | None] = dict.fromkeys(targets)
    if whole and specs.folder.parent.is_dir():
        parts[specs] = None
    elif specs in parts and specs.folder not in paths:
        folders = (it if it.is_dir() else it.parent for it in paths if specs.folder in it.parents)
        names = frozenset(folded(it.relative_to(specs.folder).as_posix()) for it in folders)
        parts[specs] = None if not names or "." in names else names
    for text in unknown:
        for target, own in _named(project, text, args).items():
            earlier = parts.get(target, frozenset())
            parts[target] = None if earlier is None else earlier | own
    return Scope(project, parts, whole)


def _is_plan(text: str) -> bool:
    """A folder of code may have a capability's name, so only a path to a plan counts as a path."""
    try:
        chosen_targets(Namespace(targets=[text], change=[]))
    except InputError:
        return False
    return os.path.lexists(text) or "::" not in text


def _named(project: Project, text: str, args: Namespace) -> dict[Target, frozenset[str]]:
    """Find the plans that have a capability or a requirement of this name."""
    names = {folded(text.strip("/"))}
    everywhere = [*active_changes(project.root), standing_specs(project.root)]

    def holders() -> dict[Target, frozenset[str]]:
        scope = Scope(project, dict.fromkeys(everywhere, frozenset(names)))
        return {
            target: frozenset(names)
            for target in everywhere
            if any(scope.wants(target, it) for it in project.verifier(target).plan.requirements)
        }

    if found := holders():
        return found
    ids, fault = project.tests.tracer.resolve(Link("", text))
    if ids:
        names = set(map(folded, ids))
        return holders()
    if "::" in text and fault:
        raise InputError(f'"{text}" is not a requirement', fault.fix or "")
    chosen_targets(Namespace(**{**vars(args), "targets": [text]}))  # It says what is wrong.
    raise InputError(f"{text} is no change, capability or requirement", "Give one of those.")
