"""Reading the files of a change."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from veriplan import Change, Document, InputError, load_yaml, unreadable
from veriplan.layout import Tree, looks_like_settings, settings_name, stray_settings
from veriplan_plans.openspec.task_files import MARKERS, METADATA, task_files

CHANGE_FILES = (*MARKERS, "veriplan.yaml", "veriplan.yml")
_PROSE = ("proposal.md", "design.md")
_TASK = re.compile(r"^[ \t>]*(?:[-*+]|\d+[.)])[ \t]+\[.?\]", re.MULTILINE)
_REQUIREMENT = re.compile(
    r"^#+ *(?:Requirement:|(?:ADDED|MODIFIED) Req)", re.MULTILINE | re.IGNORECASE
)


class _Specs(NamedTuple):
    read: tuple[tuple[str, Document], ...]
    unseen: tuple[Document, ...]


class Reader:
    """Reads one change, and keeps what cannot be read as its errors."""

    def __init__(self, tree: Tree, folder: Path) -> None:
        self._tree = tree
        self._folder = folder
        self._shown = tree.shown(folder)
        self._errors: list[InputError] = []

    def change(self) -> Change:
        folder, root = self._folder, self._tree.root
        try:
            names = self._tree.names(folder)
        except OSError as error:
            return Change(folder.name, self._shown, root, errors=(unreadable(error, self._shown),))
        metadata = self._read(folder / METADATA) if METADATA in names else None
        tasks = self._tasks(metadata)
        specs = self._specs(folder / "specs")
        settings = self._settings(names)
        # No verdict rests on these two, so one that cannot be read is no reason to stop.
        prose = [self._read(folder / name, needed=False) for name in _PROSE if name in names]
        skip_specs = self._skips_specs(metadata)
        written = {"tasks": tasks, "specs": specs.read or specs.unseen or skip_specs}
        missing = tuple(part for part in written if not written[part])
        begun = folder.parent.name != "archive" and (specs.read or names & {*_PROSE, METADATA})
        return Change(
            name=folder.name,
            folder=self._shown,
            root=root,
            tasks=tasks[0] if tasks else None,
            more_tasks=tuple(tasks[1:]),
            specs=specs.read,
            unseen=specs.unseen,
            others=tuple(filter(None, (*prose, metadata, settings))),
            skip_specs=skip_specs,
            unwritten=missing if begun and not any(map(self._misplaced, missing)) else (),
            errors=tuple({str(error): error for error in self._errors}.values()),
        )

    def standing(self) -> Change:
        specs = self._specs(self._folder)
        return Change(
            name="specs",
            folder=self._shown,
            root=self._tree.root,
            specs=specs.read,
            unseen=specs.unseen,
            errors=tuple(self._errors),
            standing=True,
        )

    def _read(self, path: Path, *, needed: bool = True) -> Document | None:
        try:
            return self._tree.read(path)
        except InputError as error:
            if needed:
                self._errors.append(error)
            return None

    def _settings(self, names: set[str]) -> Document | None:
        try:
            name = settings_name(names, self._shown)
        except InputError as error:
            self._errors.append(error)
            return None
        return self._read(self._folder / name) if name else None

    def _misplaced(self, part: str) -> bool:
        """Whether the tasks or the specs may be written already, in a file that is not read."""
        for path in self._tree.files_below(self._folder, [], "spec.md"):
            if path.stem.lower() in (part, part.removesuffix("s")):
                return True
            if path.suffix.lower() in (".md", ".markdown", ".txt", ""):
                document = self._read(path, needed=False)
                if part == "specs" and (not document or _REQUIREMENT.search(document.text)):
                    return True
                # A proposal's checkboxes are its criteria or questions, and not its tasks.
                listed = not document or _TASK.search(document.text)
                if part == "tasks" and listed and path.name not in (*_PROSE, "spec.md"):
                    return True
        return False

    def _tasks(self, metadata: Document | None) -> list[Document]:
        try:
            paths = task_files(self._tree, self._folder, metadata)
        except InputError as error:
            self._errors.append(error)
            return []
        return list(filter(None, map(self._read, paths)))

    def _skips_specs(self, metadata: Document | None) -> bool:
        try:
            return metadata is not None and load_yaml(metadata).values.get("skip_specs") is True
        except InputError as error:
            self._errors.append(error)
            return False

    def _specs(self, top: Path) -> _Specs:
        specs, unseen = [], []
        for path in self._tree.files_below(top, self._errors, "spec.md"):
            if looks_like_settings(path.name):
                home = "openspec" if top == self._folder else self._shown
                self._errors.append(stray_settings(self._tree.shown(path), f"{home}/veriplan.yaml"))
            is_spec = path.name.lower() == "spec.md"
            if path.suffix.lower() != ".md" or not (document := self._read(path, needed=is_spec)):
                continue
            folders = path.relative_to(top).parts[:-1]
            if is_spec:
                specs.append(("/".join(folders) or self._folder.name, document))
            linked = any(map(os.path.islink, path.parents[: len(folders)]))
            if path.name != "spec.md" or not folders or (linked and top != self._folder):
                unseen.append(document)
        return _Specs(tuple(specs), tuple(unseen))
