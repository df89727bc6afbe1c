"""Finding every test of the suite and its links, also those that this run leaves out.

A requirement must not pass on one linked test while another, in a file that was not asked for,
would fail it. So what pytest left uncollected is collected here, and never run or reported.
"""

from __future__ import annotations

import glob
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

_Node = pytest.Item | pytest.Collector


class Suite:
    def __init__(self, config: pytest.Config, root: Path) -> None:
        # With no ini file, rootdir is only where pytest happens to be run from.
        arbitrary = config.inipath is None and config.rootpath.is_relative_to(root)
        self._base = root if arbitrary else config.rootpath
        self._paths = [
            self._base / match
            for pattern in config.getini("testpaths")
            for match in glob.glob(pattern, root_dir=self._base, recursive=True)
        ] or [self._base]
        self._children: dict[pytest.Collector, list[_Node]] = {}
        self.broken: list[Path] = []
        """The files and folders that could not be collected."""
        self.skipped: dict[Path, pytest.CollectReport] = {}
        """The files that skipped themselves as they were imported."""

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Note a collector's children, before `--lf` or a node id can drop some."""
        report = yield
        self._children[collector] = list(report.result)
        if report.failed:
            self.broken.append(collector.path)
        elif report.skipped:
            self.skipped[collector.path] = report
        return report

    def tests(self, session: pytest.Session) -> list[pytest.Item]:
        tops = [each for each in self._children if each.parent is session]
        if not any(self._base.is_relative_to(each.path) for each in tops):
            tops.append(pytest.Dir.from_parent(session, path=self._base))
        seen: set[Path] = set()
        return [item for top in tops for item in self._walk(top, seen)]

    def _walk(self, node: _Node, seen: set[Path]) -> Iterator[pytest.Item]:
        if isinstance(node, pytest.Item):
            yield node
            return
        if isinstance(node, pytest.Directory):
            if node.path in seen:
                return
            seen.add(node.path)
        for child in self._expand(node):
            yield from self._walk(child, seen)

    def _expand(self, node: pytest.Collector) -> list[_Node]:
        if node not in self._children:
            if isinstance(node, pytest.Directory | pytest.File) and not self._covers(node.path):
                return []
            node.ihook.pytest_make_collect_report(collector=node)
        # `--lf` answers for a file without a failure as if it were empty.
        hidden = isinstance(node, pytest.File) and node.config.getoption("lf", False)
        if hidden and not self._children[node]:
            call = pytest.CallInfo.from_call(
                lambda: list(node.collect()), "collect", reraise=KeyboardInterrupt
            )
            if call.excinfo is None:
                return call.result
            if not call.excinfo.errisinstance(pytest.skip.Exception):
                self.broken.append(node.path)
        return self._children[node]

    def _covers(self, path: Path) -> bool:
        return any(path.is_relative_to(each) or each.is_relative_to(path) for each in self._paths)


def may_hold_links(path: Path) -> bool:
    """Tell whether a file or folder that could not be collected might have a linked test."""
    try:
        files = path.rglob("*.py") if path.is_dir() else [path]
        return any(b"requirement" in file.read_bytes() for file in files)
    except OSError:
        return True
