"""Reading what the rest of a project says of one capability."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from veriplan._data.source import Change, InputError
from veriplan._files.project import Target, active_changes, standing_specs
from veriplan._files.text import read_document


class Neighbourhood:
    """Reads each capability once, so that a project's changes need not each read all the others."""

    def __init__(self) -> None:
        self._read = cache(_capability)

    def around(self, change: Change, capability: str) -> list[Change]:
        """Give one capability's standing spec, and its deltas in the other active changes.

        Only an active change of a project has neighbours.
        """
        root = change.root
        if root is None or change.file or change.folder != f"openspec/changes/{change.name}":
            return []
        return [each for each in self._read(root, capability) if each.folder != change.folder]


def _capability(root: Path, capability: str) -> list[Change]:
    standing = standing_specs(root)
    paths = {each: each.folder / "specs" / capability / "spec.md" for each in active_changes(root)}
    return [
        _part(standing, standing.folder / capability / "spec.md", capability),
        *(_part(each, path, capability) for each, path in paths.items() if os.path.lexists(path)),
    ]


def _part(target: Target, path: Path, capability: str) -> Change:
    whose = target.folder.name, target.shown(target.folder), target.root
    try:
        documents = [read_document(path, target.shown(path))] if os.path.lexists(path) else []
    except InputError as error:
        return Change(*whose, errors=(error,), standing=target.standing)
    specs = tuple((capability, document) for document in documents)
    return Change(*whose, specs=specs, standing=target.standing)
