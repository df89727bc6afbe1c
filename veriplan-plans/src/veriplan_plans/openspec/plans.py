"""Where the files that output must not replace lie, in OpenSpec's layout."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import product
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
from veriplan_plans.openspec.reader import CHANGE_FILES

_OF_A_CHANGE = (*CHANGE_FILES, "specs/**/spec.md")
_OF_THE_PROJECT = ("config.y*ml", "veriplan.y*ml", "project.md", "schemas/**/*", "specs/**/spec.md")


def plans_around(output: Path, near: Iterable[Path]) -> tuple[set[Target], list[Path]]:
    """Find the plans of the projects around some paths, and their files that no check reads."""
    targets: set[Target] = set()
    others: list[Path] = []
    with suppress(InputError):  # It may be in a change that is in no project.
        folder = next(filter(Path.exists, output.parents))
        targets.update(find_targets([folder], folder))
    places = [(target.folder, each) for target in targets for each in _OF_A_CHANGE]
    for root in set(filter(None, map(find_root, {path.parent for path in (output, *near)}))):
        changes = [*active_changes(root), *archived_changes(root)]
        targets.update(changes, [standing_specs(root)])
        homes = {root / "openspec", standing_specs(root).code_root / "openspec"}
        places += product(homes, (*_OF_THE_PROJECT, *(f"changes/*/{it}" for it in _OF_A_CHANGE)))
        places += product((change.folder for change in changes), set(_artifacts(root)))
    for folder, pattern in places:
        with suppress(ValueError, NotImplementedError):  # No glob of files in the folder.
            others += folder.glob(pattern)
        with suppress(ValueError):  # A file that is not there yet would be read as the plan's.
            name = output.relative_to(os.path.realpath(folder)).as_posix().lower()
            if any(fnmatch(name, pattern.lower().replace("**/", deep)) for deep in ("", "*/")):
                others.append(output)
    return targets, others


def _artifacts(root: Path) -> Iterator[str]:
    """Yield the globs for the files that the project's own schemas add to a change."""
    for path in root.glob("openspec/schemas/*/schema.yaml"):
        with suppress(InputError):
            listed = load_yaml(read_document(path, path.name)).values.get("artifacts")
            if isinstance(listed, list):
                yield from (str(each.get("generates")) for each in listed if isinstance(each, dict))
