"""Where OpenSpec keeps changes, standing specs and settings."""

from __future__ import annotations

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache, partial
from itertools import product
from pathlib import Path, PurePath
from typing import Literal

from veriplan import (
    Change,
    Document,
    Finding,
    InputError,
    Location,
    Plan,
    Settings,
    input_finding,
    read_document,
)
from veriplan.layout import (
    Copier,
    Layout,
    Neighbours,
    Target,
    Tree,
    looks_like_settings,
    stray_settings,
)
from veriplan.wording import within_edits
from veriplan.yaml_reader import load_yaml
from veriplan_plans.checks.drafts import input_findings
from veriplan_plans.checks.seven import only_retires, some_shall
from veriplan_plans.openspec.across import CHANGE_OVERLAP, archive_findings
from veriplan_plans.openspec.config import follow_store, ignored_config
from veriplan_plans.openspec.deltas import entries
from veriplan_plans.openspec.reader import CHANGE_FILES, Reader

_OF_A_CHANGE = (*CHANGE_FILES, "specs/**/spec.md")
_OF_THE_PROJECT = ("config.y*ml", "veriplan.y*ml", "project.md", "schemas/**/*", "specs/**/spec.md")
_PROJECT_FILES = ("config.yaml", "config.yml", "project.md", "veriplan.json")
_MODELLED = ("tasks.md", "veriplan.yaml", "veriplan.yml", ".openspec.yaml")
_SCENARIO = "#### Scenario: Usual\n\n- **WHEN** the plan is followed\n- **THEN** it SHALL be so\n"


class OpenSpec(Layout):
    settings = "openspec/veriplan.yaml"
    archive = "openspec/changes/archive"
    standing = "openspec/specs"
    tasks = "tasks.md"
    files = (*CHANGE_FILES, "spec.md")
    default = True
    start = "openspec init"
    new = "openspec new change NAME"
    skip_specs = "put `skip_specs: true` in .openspec.yaml"

    def holds(self, root: Path) -> bool:
        """Ask for a sign of a project, which a source folder named openspec lacks."""
        try:
            names = os.listdir(root / self.home)
        except OSError:  # If it is there but cannot be read, the check says so.
            return os.path.isdir(root / self.home)
        visible = [name for name in names if not name.startswith(".")]
        return not visible or any(map(_is_sign_of_project, visible))

    def follow(self, root: Path) -> Path:
        return follow_store(root)

    def require_code(self, root: Path) -> None:
        if not (root / ".openspec-store").is_dir():
            return
        holds_code = any(
            not (name == self.home or name.startswith(".") or name.endswith(".md"))
            for name in os.listdir(root)
        )
        if not (holds_code and Path.cwd().is_relative_to(root.resolve())):
            raise InputError(
                "this change is in an OpenSpec store, which does not say where its code is",
                "Run this in the project whose `openspec/config.yaml` points to the store.",
            )

    def active(self, root: Path) -> list[Target]:
        return _changes(super().active(root))

    def archived(self, root: Path) -> list[Target]:
        return _changes(super().archived(root))

    def before_archiving(self, folder: str) -> str:
        return re.sub(r"(?<=openspec/changes/)archive/(?:\d{4}-\d\d-\d\d-)?", "", folder)

    def target_of(self, path: Path) -> Target | None:
        target = super().target_of(path)
        return None if target and target.folder.name == "archive" else target

    def root_of(self, path: Path) -> Path | None:
        parts = path.parts
        for at, part in enumerate(parts[:-1]):
            inner = parts[at + 1 :]
            if part == self.home and (inner[0] in ("changes", "specs", "schemas") or not inner[1:]):
                root = Path(*parts[:at])
                # A repository may itself be named openspec.
                if not os.path.lexists(root / self.home / ".git"):
                    return root
        return None

    def proves_project(self, path: Path) -> Path | None:
        """Ask for a plan or settings, which a package that is named openspec lacks."""
        if path.name == self.home and path.is_symlink():
            return path.parent
        if not (root := self.root_of(path)):
            return None
        planned = path.suffix.lower() == ".md" and len(path.relative_to(root).parts) > 3
        return root if planned or path.suffix in (".yaml", ".yml") or path.is_symlink() else None

    def find(self, path: Path) -> list[Target] | None:
        root = next(filter(self.holds, path.parents), None)
        if not root or _is_plan_file(path):
            return None
        match path.relative_to(root).parts:
            case ("openspec",) | ("openspec", "changes"):
                return self.active(follow_store(root))
            case ("openspec", "specs", *_):
                return [Target(follow_store(root), follow_store(root) / self.standing)]
            case ("openspec", "changes", "archive"):
                return self.archived(root)
            case ("openspec", "changes", "archive", name, *_):
                return [Target(root, root / self.archive / name)]
            case ("openspec", "changes", name, *_):
                return [Target(root, root / "openspec/changes" / name)]
        return None

    def adopt(self, path: Path, root: Path | None) -> Target | None:
        if _is_plan_file(path):
            return Target(root or path.parent, path)
        if path.name == "tasks.md" and _holds_requirements(path):
            return Target(root or path.parent, path)
        for folder in (path, *path.parents):
            if os.path.lexists(folder / "tasks.md") and (
                folder == path or path.relative_to(folder).parts[0] in ("specs", *CHANGE_FILES)
            ):
                return Target(folder, folder)
        if _is_markdown(path):
            return Target(root or path.parent, path)
        return Target(path, path) if any(path.glob("specs/**/spec.md")) else None

    def read(self, target: Target, tree: Tree) -> Change:
        if _is_plan_file(target.folder):
            return super().read(target, tree)
        if _is_markdown(target.folder):
            return _one_text(target, tree)
        reader = Reader(tree, target.folder)
        return reader.standing() if target.standing else reader.change()

    def copy(self, target: Target, to: Target, copy: Copier) -> bool:
        if _is_plan_file(target.folder) or _is_markdown(target.folder):
            return super().copy(target, to, copy)
        # A schema in the user's folder shows only in the task files that it names.
        usual = target.shown(target.folder / self.tasks)
        custom = any(each.path != usual for each in target.read().task_files)
        home, twin = target.root / self.home, to.root / self.home
        if home.is_dir():
            try:
                copy(home, ["schemas"], twin, lambda path: path.name == "schema.yaml")
            except InputError:  # The schemas are another repository's, so today's must do.
                for path in home.glob("schemas/*/schema.yaml"):
                    (twin / path.parent.relative_to(home)).mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, twin / path.relative_to(home))
            if custom := custom or (twin / "schemas").exists():
                copy(home, ["config.yaml", "config.yml"], twin, lambda _: True)
        if custom:  # Any file of the change may hold tasks.
            return copy(target.folder, ["."], to.folder, lambda _: True)
        return copy(target.folder, [*_MODELLED, "specs"], to.folder, _is_modelled)

    def settings_file(self, root: Path) -> str | None:
        for folder in (root, root / "openspec/changes", root / self.standing):
            for path in sorted(folder.glob("*.*")):
                if looks_like_settings(path.name):
                    raise stray_settings(path.relative_to(root).as_posix(), self.settings)
        if os.path.lexists(root / "openspec/veriplan.json"):  # Elsewhere, that may be a report.
            raise stray_settings("openspec/veriplan.json", self.settings)
        return super().settings_file(root)

    def project_findings(self, root: Path) -> Iterable[Finding]:
        return ignored_config(root)

    def findings(self, plan: Plan, settings: Settings, neighbours: Neighbours) -> Iterator[Finding]:
        yield from input_findings(plan.change, settings)
        yield from self._archiving(plan, settings, neighbours)
        change = plan.change
        excused = change.errors or change.standing or change.skip_specs or change.unwritten
        # OpenSpec also reads headings in comments, so to it the change may do more than retire.
        if only_retires(plan) and not excused:
            sections = {entry.section for entry in entries(change)}
            if not (sections and sections <= {"REMOVED", "RENAMED"}):
                yield from some_shall(plan)

    def _archiving(self, plan: Plan, settings: Settings, neighbours: Neighbours) -> list[Finding]:
        """Where the settings ask for refusals, one stands for the warning on the same line."""
        found = list(archive_findings(plan, partial(neighbours, plan.change)))
        if settings.severity.get("archive-refused", "off") == "off":
            return found
        try:
            reasons = self.refusals(plan.change, neighbours) or ()
        except InputError as error:
            return [*found, input_finding(error)]
        refused = [each for each in reasons if each.code == "archive-refused"]
        places = {each.location for each in refused}
        kept = (
            it
            for it in found
            if it.location not in places or it.unread or it.code == CHANGE_OVERLAP.code
        )
        return [*refused, *kept]

    def refusals(self, change: Change, neighbours: Neighbours) -> Sequence[Finding] | None:
        from veriplan_plans.openspec.archive import refusals  # noqa: PLC0415

        root = _project_of(change)
        return refusals(change, root, partial(neighbours, change)) if root else None

    def neighbours(self) -> Neighbours:
        return _Neighbourhood(self).around

    def kept_files(self, root: Path, output: Path) -> Iterator[Path]:
        if self.holds(root):
            homes = {root / self.home, Target(root, root).code_root / self.home}
            files = (*_OF_THE_PROJECT, *(f"changes/*/{each}" for each in _OF_A_CHANGE))
            changes = [each.folder for each in (*self.active(root), *self.archived(root))]
            places = [*product(homes, files), *product(changes, set(_artifacts(root)))]
            if target := self.target_of(output):
                places += product([target.folder], _OF_A_CHANGE)
        else:  # It is a change in no project.
            places = list(product([root], _OF_A_CHANGE))
        for folder, pattern in places:
            with suppress(ValueError, NotImplementedError):  # No glob of files in the folder.
                yield from folder.glob(pattern)
            with suppress(ValueError):  # A file that is not there yet would be read as the plan's.
                name = output.relative_to(os.path.realpath(folder)).as_posix().lower()
                if any(fnmatch(name, pattern.lower().replace("**/", deep)) for deep in ("", "*/")):
                    yield output

    def known_verdicts(self) -> Iterable[tuple[str, str, Literal["holds", "violated"]]]:
        from veriplan_plans.sentences.known_verdicts import CASES  # noqa: PLC0415

        return CASES

    def sample(self, name: str, tasks: str, rules: Sequence[str]) -> Change:
        sections = (
            f"### Requirement: Rule {number}\n\n{rule}\n\n{_SCENARIO}"
            for number, rule in enumerate(rules, 1)
        )
        spec = Document("specs/core/spec.md", "\n".join(("## ADDED Requirements\n", *sections)))
        folder = f"openspec/changes/{name}"
        return Change(name, folder, tasks=Document("tasks.md", tasks), specs=(("core", spec),))


def _project_of(change: Change) -> Path | None:
    """Give the project in which this is an active change, if there is one."""
    active = not change.file and change.folder == f"openspec/changes/{change.name}"
    return change.root if active else None


def _is_sign_of_project(name: str) -> bool:
    """A misspelt `changes` or `specs` counts, so that its project is not passed over."""
    folder = any(within_edits(name.lower(), each, 1) for each in ("changes", "specs", "schemas"))
    return folder or name.lower() in _PROJECT_FILES or looks_like_settings(name)


def _changes(found: list[Target]) -> list[Target]:
    return [it for it in found if it.folder.name != "archive" and not os.path.isfile(it.folder)]


def _is_modelled(path: PurePath) -> bool:
    return path.name.lower() == "spec.md" or str(path) in _MODELLED


def _is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown") and os.path.isfile(path)


def _is_plan_file(path: Path) -> bool:
    """Whether this is a file that only a plugin could read: not Markdown, and not settings."""
    return os.path.isfile(path) and not (_is_markdown(path) or path.name in CHANGE_FILES)


def _holds_requirements(tasks: Path) -> bool:
    """Whether a task file that has no specs beside it is a whole plan."""
    alone = os.path.isfile(tasks) and not os.path.lexists(tasks.with_name("specs"))
    return alone and "# Requirement:" in read_document(tasks, tasks.name).text


def _one_text(target: Target, tree: Tree) -> Change:
    """Read a Markdown file that is in no change as a whole plan, as `--stdin` would."""
    name, document = target.folder.stem, tree.read(target.folder)
    if not re.search(r"\[[ xX]\]|\b(?:Requirement|SHALL|MUST)\b", document.text):
        fix = "Give a file of tasks and requirements, or a change's name or folder."
        raise InputError("this file has no task and no requirement", fix, Location(document.path))
    return Change(name, document.path, target.root, tasks=document, specs=((name, document),))


def _artifacts(root: Path) -> Iterator[str]:
    """Yield the globs for the files that the project's own schemas add to a change."""
    for path in root.glob("openspec/schemas/*/schema.yaml"):
        with suppress(InputError):
            listed = load_yaml(read_document(path, path.name)).values.get("artifacts")
            if isinstance(listed, list):
                yield from (str(each.get("generates")) for each in listed if isinstance(each, dict))


class _Neighbourhood:
    """Lists each change and reads each capability once, so time grows in step with the changes."""

    def __init__(self, layout: OpenSpec) -> None:
        self._layout = layout
        self._index = cache(self._by_top_folder)
        self._read = cache(self._capability)

    def around(self, change: Change, capability: str) -> list[Change]:
        """Give one capability's standing spec, and its deltas in the other active changes.

        Only an active change of a project has neighbours.
        """
        if not (root := _project_of(change)):
            return []
        return [each for each in self._read(root, capability) if each.folder != change.folder]

    def _by_top_folder(self, root: Path) -> dict[str, dict[Target, None]]:
        """Names are folded, for the file system may ignore case."""
        index: defaultdict[str, dict[Target, None]] = defaultdict(dict)
        for target in self._layout.active(root):
            with suppress(OSError):  # That change's own check reports it.
                for name in os.listdir(target.folder / "specs"):
                    index[name.casefold()][target] = None
        return index

    def _capability(self, root: Path, capability: str) -> list[Change]:
        standing = Target(root, root / self._layout.standing)
        likely = self._index(root)[capability.partition("/")[0].casefold()]
        paths = {each: each.folder / "specs" / capability / "spec.md" for each in likely}
        return [
            _part(standing, standing.folder / capability / "spec.md", capability),
            *(_part(it, path, capability) for it, path in paths.items() if os.path.lexists(path)),
        ]


def _part(target: Target, path: Path, capability: str) -> Change:
    whose = target.folder.name, target.shown(target.folder), target.root
    try:
        documents = [read_document(path, target.shown(path))] if os.path.lexists(path) else []
    except InputError as error:
        return Change(*whose, errors=(error,), standing=target.standing)
    specs = tuple((capability, document) for document in documents)
    return Change(*whose, specs=specs, standing=target.standing)
