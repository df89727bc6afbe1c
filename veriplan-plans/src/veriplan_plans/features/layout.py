"""Where features are kept. Every command imports this, so it imports only the core."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from veriplan import (
    Change,
    Document,
    Finding,
    InputError,
    Location,
    Plan,
    Settings,
    UnplannedError,
    unreadable,
)
from veriplan.layout import (
    Layout,
    Neighbours,
    Target,
    Tree,
    default_layout,
    layouts_of,
    looks_like_settings,
    settings_name,
)

if TYPE_CHECKING:
    from veriplan import ChangeReport, Citation, Project
    from veriplan_plans.features.citations import Citations, Notation
    from veriplan_plans.fix.safe import SafeFix

REPAIRED = ("parallel-clash", "parallel-dependency")
"""The codes of the findings that `Features.repairs` can fix."""


class Features(Layout):
    """A format whose plans are folders. Nothing in one is read but the files named here."""

    tasks = "tasks.md"
    specs: tuple[str, ...] = ()
    """The names of the files that hold requirements."""
    design = ""
    """The name of the file that says how the feature is built."""

    def __init__(self, name: str, plans: str) -> None:
        super().__init__(name, plans, profile="lax")
        self.files = (*self.specs, self.design, self.tasks)
        self._citations: WeakKeyDictionary[Project, Citations | None] = WeakKeyDictionary()

    def holds(self, root: Path) -> bool:
        folders = root.glob(self.plans)
        return any(self.target_of(each) and _has(each, self.specs) for each in folders)

    def active(self, root: Path) -> list[Target]:
        return self._features(super().active(root))

    def archived(self, root: Path) -> list[Target]:
        return self._features(super().archived(root))

    def _features(self, found: list[Target]) -> list[Target]:
        return [each for each in found if _has(each.folder, (*self.specs, self.tasks))]

    def before_archiving(self, folder: str) -> str:
        return folder.replace(self.archive, self.archive.rpartition("/")[0], 1)

    def target_of(self, path: Path) -> Target | None:
        """Leave `openspec/specs/001-login` to OpenSpec."""
        target = super().target_of(path)
        if not target or target.folder == target.root / self.archive:
            return None
        return None if default_layout().root_of(target.folder) else target

    def root_of(self, path: Path) -> Path | None:
        """Leave out a project that is checked in other formats only."""
        root = super().root_of(path)
        return None if root and (held := layouts_of(root)) and self not in held else root

    def proves_project(self, path: Path) -> Path | None:
        """Ask for a plan or settings, for many a repository has a folder named `specs`."""
        is_sign = path.name.lower() in self.specs or looks_like_settings(path.name)
        return self.root_of(path) if is_sign else None

    def read(self, target: Target, tree: Tree) -> Change:
        folder, shown = target.folder, target.shown(target.folder)
        try:
            names = sorted(tree.names(folder))
        except OSError as error:
            raise unreadable(error, shown) from error
        errors: list[InputError] = []

        def documents(*wanted: str | None) -> tuple[Document, ...]:
            found = []
            for name in (it for each in wanted for it in names if it.lower() == each):
                try:
                    found.append(tree.read(folder / name))
                except InputError as error:
                    errors.append(error)
            return tuple(found)

        tasks, specs = documents(self.tasks), documents(*self.specs)
        others = documents(self.design, settings_name(names, shown))
        parts = {"tasks": tasks, "specs": specs}
        unwritten = () if errors else tuple(name for name, found in parts.items() if not found)
        if "tasks" in unwritten:
            fix = f"Write its tasks in {self.tasks}."
            errors.append(UnplannedError("this feature has no tasks yet", fix, Location(shown)))
        return Change(
            name=folder.name,
            folder=shown,
            root=target.root,
            tasks=next(iter(tasks), None),
            more_tasks=tasks[1:],
            specs=tuple((folder.name, each) for each in specs),
            others=others,
            errors=tuple(errors),
            unwritten=unwritten,
        )

    def findings(self, plan: Plan, settings: Settings, neighbours: Neighbours) -> Iterable[Finding]:
        from veriplan_plans.checks.drafts import input_findings  # noqa: PLC0415

        return input_findings(plan.change, settings)

    def repairs(self, report: ChangeReport, asked: Collection[str]) -> Iterable[SafeFix]:
        """Give the fixes that are certain, and those for the codes that were `asked` for."""
        from veriplan_plans.features.fixes import unmarkings  # noqa: PLC0415

        return unmarkings(report, asked)

    def notation(self) -> Notation:
        """Say how this format's tests cite its requirements."""
        raise NotImplementedError

    def citations(self, project: Project, file: str, text: str) -> list[Citation]:
        """Read a test file. In a project of another format, nothing is loaded or searched."""
        if project not in self._citations:
            self._citations[project] = None
            if plans := [it.plan for it in project.changes if it.plan.change.layout == self.name]:
                from veriplan_plans.features.citations import Citations  # noqa: PLC0415

                self._citations[project] = Citations(project.root, self, plans, self.notation())
        reader = self._citations[project]
        return reader.read(file, text) if reader else []

    def kept_files(self, root: Path, output: Path) -> Iterable[Path]:
        yield root / self.settings
        for name in (*self.files, self.settings):
            yield from root.glob(f"{self.plans}/{name}")
            if output.name.lower() == name and self.target_of(output):
                yield output


def is_feature(change: Change) -> bool:
    return isinstance(default_layout(change.layout), Features)


def makes_claims(plan: Plan) -> bool:
    """Whether a requirement speaks of the tasks, whether or not it could be read."""
    return any(
        each.blocks or any(it.forms or it.formula or it.refusal for it in each.statements)
        for each in plan.requirements
    )


def _has(folder: Path, files: Iterable[str]) -> bool:
    try:
        return not {name.lower() for name in os.listdir(folder)}.isdisjoint(files)
    except OSError:  # If it is there but cannot be read, the check says so.
        return os.path.isdir(folder)
