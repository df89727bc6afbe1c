"""The editor's open files, and the changes that they belong to."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from pygls.uris import to_fs_path

from veriplan import Change, InputError, Plugins, Project, Settings, Target, Verifier
from veriplan.layout import target_of
from veriplan_lsp._snapshot import Buffer, Snapshot

_SECONDS_A_CLAIM = 0.25


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(os.path.abspath(path)) if path else None


class Workspace:
    def __init__(self) -> None:
        self.buffers: dict[Path, Buffer] = {}
        self._plugins = Plugins()
        self._latest: tuple[object, Snapshot] | None = None

    @property
    def targets(self) -> set[Target]:
        """The changes with an open file."""
        return set(filter(None, map(target_of, self.buffers)))

    def open_in(self, target: Target) -> dict[Path, Buffer]:
        return {
            path: each for path, each in self.buffers.items() if path.is_relative_to(target.folder)
        }

    def forget(self) -> None:
        """Drop the last snapshot. Its warnings also rest on files outside its change."""
        self._latest = None

    def snapshot(self, target: Target, path: Path, encoding: str) -> Snapshot:
        """Read the disk every time, for not every editor says when a file changes there."""
        buffers = self.open_in(target)
        change = target.read({each: buffer.text for each, buffer in buffers.items()})
        if target.standing:
            change = _narrowed(change, {target.shown(each) for each in (path, *buffers)})
        tests = None
        try:
            project = Project(target.root, {"checker": "bfs"}, self._plugins)
            settings, tests = project.settings_of(target), project.tests
        except InputError as error:
            settings = Settings(
                checker="bfs", profile="lax" if target.standing else target.layout.profile
            )
            change = replace(change, errors=(*change.errors, error))
        key = change, settings, buffers
        if not self._latest or self._latest[0] != key:
            quick = replace(settings, timeout=min(settings.timeout, _SECONDS_A_CLAIM))
            verifier = Verifier(change, quick, self._plugins, tests)
            self._latest = key, Snapshot(target, verifier, buffers, encoding, self._plugins)
        return self._latest[1]


def _narrowed(standing: Change, files: set[str]) -> Change:
    """Keep some standing specs. Each stands alone, and all are too many to check at each key."""
    specs = tuple((name, spec) for name, spec in standing.specs if spec.path in files)
    unseen = tuple(each for each in standing.unseen if each.path in files)
    errors = tuple(
        each for each in standing.errors if each.location and each.location.file in files
    )
    return replace(standing, specs=specs, unseen=unseen, errors=errors)
