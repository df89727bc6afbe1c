"""What git knows of a seal: the code that it was made on, seals that it replaced, others' edits."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from veriplan import Target
from veriplan_audit._log import SEAL_FILE
from veriplan_audit._past import (
    bytes_at,
    changed_since,
    commit_of,
    commits_of,
    fork_point,
    git,
    in_git,
    text_at,
)
from veriplan_audit._seal.pins import WHOLE, Parts, Pins, bytes_hash, content_hash, source_parts
from veriplan_audit._tests.files import Files
from veriplan_audit._tests.source import TestFile

_MOST_EDITS = 1000
_MOST_COMMITS = "--max-count=50"


class Code(TypedDict):
    """The code as it was when a seal was made."""

    commit: str
    """Empty if there was none."""
    edited: dict[str, str]
    """The hash of each file that differed from it, but for plans. Empty for a deleted one."""


def current_code(target: Target) -> Code | None:
    """Give None outside git, or if too much is not committed."""
    root, home = target.code_root, f"{target.layout.home}/"
    if not in_git(root):
        return None
    commit = commit_of(root)
    names = changed_since(root, commit) if commit else Files(root).listed
    names = sorted(name for name in names if not name.startswith(home))
    if len(names) > _MOST_EDITS:
        return None
    return Code(commit=commit, edited={it: (content_hash(root / it) or "")[:16] for it in names})


def _seal_names(target: Target) -> list[str]:
    folder = target.shown(target.folder)
    folders = dict.fromkeys((folder, target.layout.before_archiving(folder)))
    return [f"{each}/{SEAL_FILE}" for each in folders]


def sealed_code(target: Target, code: Code) -> tuple[str, dict[str, bytes | None]] | None:
    """Find the commit of a seal, and the edits that were not in it. None if that is lost."""
    root, commit = target.code_root, code["commit"]
    if commit and not commit_of(root, commit):  # A rebase took it, so go by the seal's own commit.
        added = commits_of(root, _seal_names(target), "--max-count=1000", "HEAD")
        if not (commit := commit_of(root, f"{added[-1]}^") if added else ""):
            return None
    return commit, {name: _content(root, name, it) for name, it in code["edited"].items()}


def _content(root: Path, name: str, wanted: str) -> bytes | None:
    if not wanted:
        return None
    if (content_hash(root / name) or "").startswith(wanted):
        return (root / name).read_bytes()
    versions = (bytes_at(root, it, name) for it in commits_of(root, [name], _MOST_COMMITS, "HEAD"))
    return next((it for it in versions if it and bytes_hash(name, it).startswith(wanted)), None)


def replaced_seals(target: Target, known: Collection[object]) -> Iterator[tuple[float, str]]:
    """Yield, as an amendment, each committed seal that today's does not grow from."""
    root, names = target.root, _seal_names(target)
    seen = set(known)
    for commit in commits_of(root, names, "HEAD"):
        folders = (f"{commit}:./{name.rpartition('/')[0]}" for name in names)
        if not any(git(root, "rev-parse", "--verify", "--quiet", each) for each in folders):
            return  # Older seals are those of another change of this name.
        for name in names:
            with suppress(ValueError, LookupError, TypeError):
                seal = json.loads(bytes_at(root, commit, name) or b"")
                if seal["digest"] not in seen:
                    seen.update((seal["digest"], *(each["previous"] for each in seal["seals"])))
                    reason = f"the seal in commit {commit[:12]} was deleted, and another was made"
                    yield float(git(root, "show", "-s", "--format=%ct", commit)), reason


def keep_inherited(root: Path, sealed: Pins, now: Pins) -> list[str]:
    """Count as sealed each test that the main branch changed, and this work did not. Name them."""
    before, after = sealed.get("parts", {}), now.setdefault("parts", {})
    suspects = [
        name
        for name, parts in before.items()
        if WHOLE in parts and parts[WHOLE] != after.get(name, {}).get(WHOLE)
    ]
    if not (suspects and (fork := fork_point(root))):
        return []
    files, inherited = Files(root), []

    def parts_at(commit: str, name: str) -> Parts:
        source = TestFile(files.suite, name, text_at(root, commit, name))
        return source_parts(source, shared="set-up" in before[name]) or {}

    for name in suspects:
        own = after.get(name, {})
        keys = {
            key for key, value in before[name].items() if key != WHOLE and own.get(key) != value
        }
        theirs = parts_at(fork, name) if keys else {}
        if keys := {key for key in keys if theirs.get(key) == own.get(key)}:
            # It must have been as sealed on that branch, or this work may have undone its own.
            past = [parts_at(it, name) for it in commits_of(root, [name], _MOST_COMMITS, fork)]
            for key in sorted(keys):
                if any(each.get(key) == before[name][key] for each in past):
                    after.setdefault(name, {}).update({key: before[name][key], WHOLE: ""})
                    inherited.append(f"the {key} in {name}")
    return inherited
