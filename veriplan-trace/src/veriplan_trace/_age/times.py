"""Which files have changed since a moment, for results that say when they were made and no more."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from veriplan_trace._age.code import Code
from veriplan_trace._age.history import History


def modified(path: Path) -> float:
    with suppress(OSError):
        return os.stat(path, follow_symlinks=path.exists()).st_mtime
    return float("inf")


class Times:
    """Goes by the times of files. A checkout resets those, so after one it goes by commits."""

    def __init__(self, code: Code, history: History) -> None:
        self._code = code
        self._history = history
        self._commit_at = cache(history.commit_at)
        self.is_newer = cache(self._is_newer)

    @cached_property
    def _checked_out(self) -> float:
        tracked = self._history.tree(self._history.head) if self._history.head else ()
        return min((modified(self._history.root / name) for name in tracked), default=0)

    def _is_newer(self, file: str, time: float) -> bool:
        return bool(self.newer([file], time))

    def newer(self, files: Iterable[str], time: float) -> list[str]:
        found = [name for name in files if modified(self._history.root / name) > time]
        if found and self._checked_out > time and (commit := self._commit_at(time)):
            return self._history.differing(commit, found)
        return found

    def deleted(self, time: float) -> list[str]:
        """List the code that the last commit before a moment had, and that went after it."""
        root, commit = self._history.root, self._commit_at(time)
        tree = self._history.tree(commit) if commit else {}
        return [
            name
            for name in tree
            if not os.path.lexists(root / name)
            and self._code.named_as_code(name)
            and modified(next(it for it in (root / name).parents if it.exists())) > time
        ]
