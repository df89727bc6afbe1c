"""Test results that outlive their run: JUnit files, and the links that a run stores."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from veriplan._data.links import Link, wording
from veriplan._data.source import InputError
from veriplan._engine.project import Project
from veriplan.layout import Target, absolute, find_root
from veriplan_trace._junit import read_junit
from veriplan_trace._stored import write_links

Paths = Sequence[str | os.PathLike[str]]


def save_links(project: Project, links: Iterable[Link]) -> None:
    """Store how a run's linked tests went, for `veriplan coverage`.

    A pass goes stale when its requirement is reworded. A test that an earlier run stored and
    this one left out counts as not run, or still as failed, for as long as its file has it.
    A read-only project is left as it is.
    """
    catalog = project._catalog
    stamped = [
        replace(link, wordings=frozenset(map(wording, catalog.versions(link)))) for link in links
    ]
    write_links(project.root, stamped)


def junit_links(project: Project, files: Paths) -> Iterator[Link]:
    """Read the links in JUnit files."""
    catalog = project._catalog
    for path in dict.fromkeys(absolute(Path(file)) for file in files):
        shown = path.relative_to(project.root) if path.is_relative_to(project.root) else path
        for case in read_junit(path, shown.as_posix()):
            for mention in case.mentions:
                requirement = catalog.read_reference(mention.requirement)
                scenario = catalog.read_scenario(mention.scenario) if mention.scenario else None
                yield Link(case.name, requirement, scenario, case.outcome, case.location, case.time)


def only_root(targets: Sequence[Target], places: Paths) -> Path:
    """Find the one project that test results speak of, which may have no active change."""
    roots = {target.root for target in targets}
    if not roots:
        roots = {root for place in places or ["."] if (root := find_root(Path(place)))}
    if len(roots) != 1:
        raise InputError("test results belong to one project", "Give one project at a time.")
    return roots.pop()
