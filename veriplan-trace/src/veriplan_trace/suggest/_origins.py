"""What the changes that wrote a requirement say of its tests: in their tasks, and their commits."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from veriplan import Change, Project, Requirement
from veriplan.git import GitError, ask_git
from veriplan.layout import active_changes, archived_changes
from veriplan_trace.suite import FoundTest, Suite

_PATH = re.compile(r"[\w./-]+\.\w+")
_MOST_COMMITS = 2000
_MOST_CHANGES = 3
"""A commit that touches more changes than this tidies up, and implements none of them."""
_LOG = ("log", "--no-show-signature", "--no-renames", "--no-merges", "--relative", "--no-color")


class Origin(NamedTuple):
    change: Change
    named_files: frozenset[str]
    added_lines: dict[str, set[str]]
    """By test file, the lines that the change's commits added."""

    def added(self, test: FoundTest) -> bool:
        lines = test.body.split("\n", test.line - test.span[0] + 1)
        return lines[test.line - test.span[0]].strip() in self.added_lines.get(test.file, ())


class Origins:
    def __init__(self, project: Project, suite: Suite) -> None:
        targets = (*archived_changes(project.root), *active_changes(project.root))
        changes = [target.read() for target in targets]
        folders = {
            folder: change.folder
            for target, change in zip(targets, changes, strict=True)
            for folder in (change.folder, target.layout.before_archiving(change.folder))
        }
        added = _added_lines(suite.root, folders, suite.files) if suite.root == project.root else {}
        by_name = defaultdict(list)
        for file in suite.files:
            by_name[file.rpartition("/")[2]].append(file)
        self._specs: defaultdict[str, list[tuple[str, Origin]]] = defaultdict(list)
        for change in changes:
            paths = set(_PATH.findall(change.tasks.text)) if change.tasks else set()
            named = frozenset(
                file
                for path in paths
                for file in by_name.get(path.rpartition("/")[2], ())
                if f"/{file}".endswith(f"/{path.removeprefix('./')}")
            )
            origin = Origin(change, named, added.get(change.folder, {}))
            for capability, spec in change.specs:
                self._specs[capability].append((spec.text, origin))

    def of(self, requirement: Requirement) -> list[Origin]:
        """Finished changes are searched and not parsed: there may be hundreds."""
        specs = self._specs.get(requirement.capability, ())
        return [origin for text, origin in specs if f"{requirement.title}\n" in text]


def _added_lines(
    root: Path, folders: dict[str, str], files: Sequence[str]
) -> dict[str, dict[str, set[str]]]:
    """Map each change to what the commits that touched it added to test files."""
    found: defaultdict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    with suppress(GitError):
        commits, touched = _commits(root, folders, frozenset(files))
        if not commits:
            return {}
        options = ("-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-prefix", "--format=%x00%H")
        given = "\n".join((*commits, "--", *touched, ""))
        shown = ask_git(root, *_LOG, *options, "--no-walk", "--stdin", stdin=os.fsencode(given))
        for commit in shown.decode(errors="replace").split("\0")[1:]:
            name, *patches = commit.split("\n+++ ")
            for file, _, patch in (each.partition("\n") for each in patches):
                lines = {line[1:].strip() for line in patch.split("\n") if line.startswith("+")}
                for change in commits.get(name.partition("\n")[0], ()):
                    found[change][file.rstrip("\t")] |= lines
    return found


def _commits(
    root: Path, folders: dict[str, str], files: frozenset[str]
) -> tuple[dict[str, set[str]], Iterable[str]]:
    """Find the commits that touch both a change and a test file, and those files."""
    commits, touched = {}, set[str]()
    options = (f"-{_MOST_COMMITS}", "--name-only", "-z", "--format=%x01%H")
    for commit in os.fsdecode(ask_git(root, *_LOG, *options)).split("\1")[1:]:
        name, *paths = (each.strip("\n") for each in commit.split("\0"))
        if tests := files.intersection(paths):
            above = {path[:at] for path in paths for at, it in enumerate(path) if it == "/"}
            if 0 < len(changes := {folders[it] for it in above & folders.keys()}) <= _MOST_CHANGES:
                commits[name] = changes
                touched |= tests
    return commits, sorted(touched)
