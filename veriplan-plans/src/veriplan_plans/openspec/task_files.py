"""Finding a change's task files, or the reason why it has none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from veriplan._data.likeness import nearest
from veriplan._data.names import listing
from veriplan._data.source import Document, InputError, Location, UnplannedError
from veriplan._files.walk import Tree
from veriplan_plans.openspec.schema import matches, tracked_patterns

METADATA = ".openspec.yaml"
MARKERS = ("tasks.md", "proposal.md", "design.md", METADATA)
"""Any of these makes a folder a change."""
_NESTING = 3
"""How far down OpenSpec looks for changes in a folder that wraps them."""


def task_files(tree: Tree, folder: Path, metadata: Document | None) -> list[Path]:
    """List the files that the schema tracks or else `tasks.md`, or raise `InputError`."""
    patterns = tracked_patterns(tree.root, metadata)
    if paths := _tracked(tree, folder, patterns):
        return paths
    if "tasks.md" in tree.names(folder):
        return [folder / "tasks.md"]
    raise _wrapper(tree, folder, patterns) or _missing(tree, folder, patterns)


def _tracked(tree: Tree, folder: Path, patterns: list[str]) -> list[Path]:
    once: dict[str, Path] = {}
    for path in sorted(matches(tree, folder, patterns), key=Path.as_posix):
        once.setdefault(os.path.realpath(path), path)
    return list(once.values())


def _missing(tree: Tree, folder: Path, patterns: list[str]) -> InputError:
    message = f"this change has no {' or '.join(sorted(patterns)) or 'tasks.md'}"
    location = Location(tree.shown(folder / "tasks.md"))
    if misnamed := nearest("tasks.md", sorted(tree.names(folder)), cutoff=0.7):
        return InputError(message, f"If the plan is in `{misnamed}`, rename that.", location)
    fix = "Write the plan there, one `- [ ] 1.1 Task` on each line."
    return UnplannedError(message, fix, location)


def _wrapper(tree: Tree, folder: Path, patterns: list[str]) -> InputError | None:
    """Explain a folder that holds nothing but other changes."""

    def is_change(each: Path) -> bool:
        return (
            any(os.path.isfile(each / name) for name in MARKERS)
            or any(files for _, _, files in os.walk(each / "specs"))
            or bool(_tracked(tree, each, patterns))
        )

    def changes_in(parent: Path, depth: int) -> Iterator[Path]:
        for child in filter(os.path.isdir, _visible(parent)):
            if is_change(child):
                yield child
            elif depth > 1:
                yield from changes_in(child, depth - 1)

    if any(map(os.path.isfile, _visible(folder))) or is_change(folder):
        return None
    if not (nested := sorted(changes_in(folder, _NESTING))):
        return None
    places = listing([f"{tree.shown(each)}/" for each in nested])
    flat = "-".join(nested[0].relative_to(folder.parent).parts)
    return InputError(
        f"`{folder.name}` is not a change: it is a folder wrapping {places}",
        "OpenSpec sees only the changes directly under openspec/changes/. "
        f"Rename each nested change to a flat name, such as `{flat}`.",
        Location(tree.shown(folder)),
    )


def _visible(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return []
