"""A parsed change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from veriplan._data.directory import Directory
from veriplan._data.finding import Finding
from veriplan._data.requirements import Requirement, Retired, Statement
from veriplan._data.source import Change, Location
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

    @classmethod
    def of(
        cls, change: Change, tasks: Iterable[Task], requirements: Mapping[str, Sequence[Statement]]
    ) -> Plan:
        """Make a plan of one phase, from its tasks and the statements under each title.

        A statement needs only its text and location. The `sentences` plugin reads it.
        """
        name, listed = change.name, tuple(tasks)
        start = Location(change.documents[0].path if change.documents else change.folder)
        items = (
            Requirement(
                f"{name}::{title}",
                title,
                name,
                said[0].location if said else start,
                statements=tuple(said),
            )
            for title, said in requirements.items()
        )
        phases = (Phase("1", name, name, listed[0].location, listed),) if listed else ()
        return cls(change, phases, tuple(items))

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
