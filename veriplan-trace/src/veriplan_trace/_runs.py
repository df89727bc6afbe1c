"""Reading and storing the results of tests, and telling which are out of date."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from veriplan import Cache, Finding, Link, Requirement
from veriplan.git import original
from veriplan_trace._age.code import Code, changed, is_source
from veriplan_trace._age.history import History
from veriplan_trace._age.junit import JUnitAge
from veriplan_trace._age.modified import Rewordings
from veriplan_trace._age.times import Times, modified
from veriplan_trace._junit.run import Run
from veriplan_trace._stored import read_links, with_declared, write_links
from veriplan_trace.fingerprint import wording_of
from veriplan_trace.links import ProjectLinks

_UNCONFIRMED = "the requirement was reworded: confirm the link with `veriplan link --confirm`"


class Runs:
    def __init__(self, links: ProjectLinks) -> None:
        self._links = links
        project = self._project = links.project
        self._root = project.root
        code = self._code = Code(self._root)
        history = History(code.root)
        plans = history if code.root == original(self._root) else History(original(self._root))
        cache = Cache(plans.root if project.settings.cache else None)
        self._spec_times = Times(code, plans)
        self._age = JUnitAge(code, Times(code, history), cache)
        self._rewordings = Rewordings(links, plans, history)

    def dated(self, links: Sequence[Link], requirement: Requirement) -> list[Link]:
        wording = wording_of(requirement) if any(it.wordings is not None for it in links) else ""

        def outdated(link: Link) -> str:
            if self._links.confirmation(link, requirement) == "old":
                return _UNCONFIRMED
            if link.wordings is not None and wording not in link.wordings:
                return "the requirement was reworded after it ran"
            spec = requirement.location.file
            newer = link.time is not None and self._spec_times.is_newer(spec, link.time)
            return changed([spec] if newer else [])

        found = [_stale(link, outdated(link)) for link in links]
        if self._links.damaged:
            reason = f"{self._links.path} cannot be read, and may link a test that failed"
            found = [
                replace(it, outcome="unclear", reason=reason) if it.outcome == "passed" else it
                for it in found
            ]
        if requirement.operation != "MODIFIED":
            return found
        standing = f"{self._project.standing.change.folder}/"
        versions = self._links.catalog.versions(Link("", requirement.id))
        old = next((each for each in versions if each.location.file.startswith(standing)), None)
        return self._rewordings.judged(found, requirement, old)

    def read(self, junit: Sequence[Path]) -> tuple[list[Link], list[Finding]]:
        run = Run(self._links, self._age)
        for path in junit:
            shown = path.relative_to(self._root) if path.is_relative_to(self._root) else path
            run.read(path, shown.as_posix())
        return run.links(), run.findings

    def save(self, links: Sequence[Link], started: float) -> None:
        code, now = Code(self._root), time.time()
        # The files are hashed now, so an edit while the tests ran must be told by its time.
        sources = filter(is_source, code.files) if links else ()
        edits = changed(it for it in sources if started < modified(code.root / it) <= now)
        stamped = [
            replace(it, wordings=frozenset(map(wording_of, self._links.catalog.versions(it))))
            for it in links
        ]
        write_links(self._root, [_stale(link, edits) for link in stamped], lambda: code.hashes)

    def stored(self) -> list[Link]:
        links, then, written = read_links(self._root)
        if not any(link.outcome == "passed" for link in links):
            why = ""
        elif then is not None:
            why = changed(name for name, _ in then.items() ^ self._code.hashes.items())
        else:
            files = {link.location.file for link in links if link.location}
            gone = (name for name in files if not (self._code.root / name).exists())
            why = self._age.changes(written, written) or changed(gone)
        links = with_declared(links, self._links.declared) if links else []
        return [_stale(link, why) for link in links]


def _stale(link: Link, reason: str) -> Link:
    """Only a pass goes stale. A failure stands until its test runs again, or a check would pass."""
    passed = reason and link.outcome == "passed"
    return replace(link, outcome="stale", reason=reason) if passed else link
