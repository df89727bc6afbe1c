"""Pre-commit mode: which changes a commit touches."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from veriplan._cli.streams import complain
from veriplan._data.report import ChangeReport
from veriplan._data.source import InputError
from veriplan._files.config import CONFIG
from veriplan._files.git import GitError, ask_git
from veriplan._files.project import (
    Target,
    absolute,
    active_changes,
    find_root,
    find_targets,
    standing_specs,
)

_PUSH_VARIABLES = ("PRE_COMMIT_REMOTE_NAME", "PRE_COMMIT_TO_REF")
# Without --no-renames, a file that was moved out of a change would not be listed.
_DIFF = ("diff", "--name-only", "--no-renames", "--no-ext-diff", "--relative", "-z")


def hook_targets(args: Namespace) -> list[Target] | None:
    """Choose what the hook checks. None leaves the choice to the usual rules."""
    if args.stdin or args.change:
        return None
    cwd = Path.cwd()
    files = {each: absolute(cwd / each) for each in args.targets if _is_project_file(cwd / each)}
    named = [each for each in args.targets if each not in files]
    if named:
        return list(dict.fromkeys([*find_targets(named, cwd), *_touched(files.values(), set())]))
    top = _work_folder(cwd)
    if top is None:
        return _touched(files.values(), set()) if files else None
    tracked = [path for path in _git(top, "ls-files", "-z") if _project_of(path)]
    pushing = any(map(os.environ.get, _PUSH_VARIABLES))
    staged = [] if pushing else _git(top, *_DIFF, "--cached")
    if pushing or not (files or staged):
        roots = dict.fromkeys([find_root(cwd), *map(_project_of, tracked)])
        return [each for root in roots if root for each in _everything(root)] or None
    # pre-commit lists no deleted file, so those come from git even when there is a list.
    deleted = set(staged).difference(tracked)
    paths = [*files.values(), *sorted(deleted)] if files else staged
    if not any(map(_project_of, paths)):
        complain("skipped, as nothing under openspec/ is staged")
        return []
    removed = _changes_of(deleted) - _changes_of([*tracked, *files.values()])
    targets = _touched(paths, removed)
    if not targets:
        complain("there are no active changes, so nothing was checked")
    return targets


def _is_project_file(path: Path) -> bool:
    is_file = os.path.isfile(path) or os.path.islink(path)
    return is_file and _project_of(absolute(path)) is not None


def _project_of(path: Path) -> Path | None:
    """Find the project by the path alone, as the file may be gone."""
    parts = path.parts
    if "openspec" not in parts[:-1]:
        return None
    for at, part in enumerate(parts[:-1]):
        inner = parts[at + 1 :]
        if part == "openspec" and (inner[0] in ("changes", "specs") or len(inner) == 1):
            root = Path(*parts[:at])
            # A repository may itself be named openspec.
            if not os.path.lexists(root / "openspec" / ".git"):
                return root
    return None


def _changes_of(paths: Iterable[Path]) -> set[Target]:
    return {
        Target(root, root.joinpath(*parts[:3]))
        for path in paths
        if (root := _project_of(path))
        and len(parts := path.relative_to(root).parts) > 2
        and parts[1] == "changes"
    }


def _touched(paths: Iterable[Path], removed: set[Target]) -> list[Target]:
    """Find what the paths bear on. Where that is nothing, take their whole project."""
    projects: dict[Path, list[Path]] = {}
    for path in paths:
        if root := _project_of(path):
            projects.setdefault(root, []).append(path)
    targets = []
    for root, inside in projects.items():
        changes, specs = _changes_of(inside), standing_specs(root)
        settings = root / CONFIG in inside
        found = [each for each in active_changes(root) if settings or each in changes]
        if os.path.isdir(specs.folder) and any(specs.folder in path.parents for path in inside):
            found.append(specs)
        found = [each for each in found if each not in removed]
        targets += found or [each for each in _everything(root) if each not in removed]
    return targets


def _everything(root: Path) -> list[Target]:
    specs = standing_specs(root)
    return active_changes(root) or ([specs] if any(specs.folder.glob("**/spec.md")) else [])


def _work_folder(cwd: Path) -> Path | None:
    """Find the project around `cwd`, or else `cwd`, if git tracks that place."""
    try:
        answer = ask_git(cwd, "rev-parse", "--is-inside-work-tree", "--show-cdup")
    except GitError:
        return None
    inside, _, up = os.fsdecode(answer).partition("\n")
    if inside != "true":
        return None
    root = find_root(cwd)
    return root if root and root.is_relative_to(absolute(cwd / up.strip())) else cwd


def _git(folder: Path, *arguments: str) -> list[Path]:
    try:
        names = ask_git(folder, *arguments)
    except GitError as error:
        message = f"`git {arguments[0]}` failed: {error}"
        raise InputError(message, "Name the change to check.") from error
    return [folder / os.fsdecode(name) for name in names.split(b"\0") if name]


def half_staged(changes: Sequence[ChangeReport]) -> list[str]:
    """List the unstaged edits in staged changes, which a plain git hook does not set aside."""
    committing = "GIT_INDEX_FILE" in os.environ
    if not (changes and committing and (top := _work_folder(Path.cwd()))):
        return []
    staged, edited = _git(top, *_DIFF, "--cached"), _git(top, *_DIFF)
    plans = [each.plan.change for each in changes]
    folders = {plan.root / plan.folder for plan in plans if plan.root}
    folders &= {folder for path in staged for folder in path.parents}
    return [path.relative_to(top).as_posix() for path in edited if folders & set(path.parents)]
