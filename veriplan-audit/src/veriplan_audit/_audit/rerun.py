"""Running the checks again, and watching what they do to the project."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from veriplan import Target
from veriplan_audit._audit.results import Problem
from veriplan_audit._contract import Duty
from veriplan_audit._log import HEAD_FILE, LOG_FILE
from veriplan_audit._process import Result, run_check
from veriplan_audit._seal import SEAL_FILE
from veriplan_audit._workspace import file_hash, snapshot

_MOST_NAMED = 10


def watched(target: Target, protected: Iterable[str]) -> dict[str, str | None]:
    """Hash what a check must leave alone: tracked and protected files, tasks, seal and log."""
    own = ("tasks.md", SEAL_FILE, LOG_FILE, HEAD_FILE)
    names = (*protected, *(target.shown(target.folder / name) for name in own))
    return {**snapshot(target.root), **{name: file_hash(target.root / name) for name in names}}


class Rerun:
    """Files are compared after every check, so a later one cannot undo an earlier one's edit."""

    def __init__(self, target: Target, protected: Iterable[str]) -> None:
        self.problems: list[Problem] = []
        self._root = target.root
        self._hashes = watched(target, protected)

    def results(self, position: int, duty: Duty) -> Iterator[Result]:
        for check in duty.checks:
            yield run_check(check, self._root)
            if changed := self._changed():
                more = len(changed) - _MOST_NAMED
                names = ", ".join(changed[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
                message = f"the check `{check.command}` of {duty.task.label} changed {names}"
                self.problems.append(Problem("changed-files", message, position))
        for path in duty.exists:
            problem = None if os.path.exists(self._root / path) else "finds no such file"
            yield Result(f"exists: {path}", None, "", 0, problem)

    def _changed(self) -> list[str]:
        before = self._hashes
        self._hashes = {name: file_hash(self._root / name) for name in before}
        return sorted(name for name in before if self._hashes[name] != before[name])
