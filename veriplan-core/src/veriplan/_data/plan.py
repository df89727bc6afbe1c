"""A parsed change."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from veriplan._data.directory import Directory
from veriplan._data.finding import Finding
from veriplan._data.requirements import Requirement, Retired
from veriplan._data.source import Change
from veriplan._data.tasks import Phase, Task


@dataclass(frozen=True)
class Plan:
    """The tasks and requirements of one change."""

    change: Change
    phases: tuple[Phase, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    """Those to check: not the REMOVED and RENAMED ones."""
    retired: tuple[Retired, ...] = ()
    findings: tuple[Finding, ...] = ()
    """What the parser noticed."""

    @property
    def name(self) -> str:
        return self.change.name

    @property
    def tasks(self) -> tuple[Task, ...]:
        """Every task in file order, groups too. Models refer to tasks by position here."""
        return self.directory.tasks

    @property
    def unread(self) -> tuple[Finding, ...]:
        """What the parser could not read. `Verifier.unread` adds what other readers could not."""
        return tuple(each for each in self.findings if each.unread)

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.phases)

    @cached_property
    def plain(self) -> bool:
        """Whether it makes promises but names no task in any: most OpenSpec plans."""
        statements = [each for item in self.requirements for each in item.statements]
        return any(each.binding for each in statements) and not any(
            each.mentions or each.formula for each in statements
        )
