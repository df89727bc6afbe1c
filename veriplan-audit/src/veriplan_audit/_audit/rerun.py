"""Running the checks again, and watching what they do to the project."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from veriplan import Change
from veriplan.wording import listing
from veriplan_audit._audit.results import Problem
from veriplan_audit._code import named_from
from veriplan_audit._contract import Duty, plain_path
from veriplan_audit._log import HEAD_FILE, LOG_FILE
from veriplan_audit._process import Result, run_check
from veriplan_audit._seal import SEAL_FILE
from veriplan_audit._workspace import Watch, tracked_files


def watched(root: Path, change: Change, guarded: Iterable[str]) -> set[str]:
    """Name what a check must leave alone: tracked and guarded files, the plan, seal and log."""
    records = (Path(change.folder, name) for name in (SEAL_FILE, LOG_FILE, HEAD_FILE))
    plan = (*records, *(Path(each.path) for each in change.documents))
    names = (named_from(root, (change.root or root) / path) for path in plan)
    return {*tracked_files(root), *guarded, *names}


class Rerun:
    """Files are compared after every check, so a later one cannot undo an earlier one's edit."""

    def __init__(self, root: Path, change: Change, guarded: Iterable[str]) -> None:
        self.problems: list[Problem] = []
        self._root = root
        self._watch = Watch(root, watched(root, change, guarded))

    def results(self, position: int, duty: Duty) -> Iterator[Result]:
        for check in duty.checks:
            yield run_check(check, self._root)
            if names := listing(self._watch.changed()):
                message = f"the check `{check.command}` of {duty.task.label} changed {names}"
                self.problems.append(Problem("changed-files", message, position))
        for path in duty.exists:
            found = os.path.exists(self._root / plain_path(path))
            yield Result(f"exists: {path}", None, "", 0, None if found else "finds no such file")
