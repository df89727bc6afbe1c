"""Where the files that output must not replace lie, in OpenSpec's layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from veriplan._data.source import InputError
from veriplan._files.project import (
    Target,
    active_changes,
    archived_changes,
    find_root,
    find_targets,
    standing_specs,
)
from veriplan._files.text import read_document
from veriplan._files.yaml import load_yaml

_OF_THE_PROJECT = ("config.y*ml", "veriplan.y*ml", "project.md", "schemas/**/*")


def plans_around(output: Path, near: Iterable[Path]) -> tuple[set[Target], list[Path]]:
    """Find the plans of the projects around some paths, and their files that no check reads."""
    targets: set[Target] = set()
    others: list[Path] = []
    with suppress(InputError):  # It may be in a change that is in no project.
        targets.update(find_targets([output.parent], output.parent))
    for root in set(filter(None, map(find_root, {path.parent for path in (output, *near)}))):
        changes = [*active_changes(root), *archived_changes(root)]
        targets.update(changes, [standing_specs(root)])
        others += (path for each in _OF_THE_PROJECT for path in (root / "openspec").glob(each))
        for pattern in set(_artifacts(root)):
            with suppress(ValueError, NotImplementedError):  # No glob of files in the change.
                others += (path for change in changes for path in change.folder.glob(pattern))
    return targets, others


def _artifacts(root: Path) -> Iterator[str]:
    """Yield the globs for the files that the project's own schemas add to a change."""
    for path in root.glob("openspec/schemas/*/schema.yaml"):
        with suppress(InputError):
            listed = load_yaml(read_document(path, path.name)).values.get("artifacts")
            if isinstance(listed, list):
                yield from (str(each.get("generates")) for each in listed if isinstance(each, dict))
