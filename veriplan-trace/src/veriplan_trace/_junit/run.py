"""The links of a test run, from all of its JUnit files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from veriplan import Fate, Finding, Link, Location, Rule
from veriplan.wording import counted
from veriplan_trace._age.junit import JUnitAge
from veriplan_trace._catalog import Catalog
from veriplan_trace._junit.cases import Result, results_in
from veriplan_trace._junit.faults import Fault, faults_in, uncounted
from veriplan_trace._junit.rules import INCOMPLETE, UNLINKED
from veriplan_trace._junit.sources import Sources
from veriplan_trace._junit.tags import Mention, in_name
from veriplan_trace._junit.xml import read_xml
from veriplan_trace.suite import HOLE, Fit, FoundTest


class Run:
    """Give it each file with `read`, and then ask for `links` and `findings`."""

    def __init__(self, catalog: Catalog, sources: Sources, age: JUnitAge) -> None:
        self._catalog = catalog
        self._sources = sources
        self._age = age
        self._links: list[Link] = []
        self._seen: set[FoundTest] = set()
        self._strays: list[str] = []
        self._broken: set[str] = set()
        self._faulty = False
        self._doubt = ""
        self.findings: list[Finding] = []

    def read(self, path: Path, shown: str) -> None:
        data, top = read_xml(path, shown)
        results = list(results_in(top, shown))
        faults = faults_in(top, results)
        maybe_todo = set(uncounted(results, faults))
        linked = [each for each in results if each.mentions]
        for result in linked:
            self._consult_source(result, maybe_todo=result in maybe_todo)
        for fault in faults:
            self._apply(fault, linked, shown)
        ran, outdated = self._age.of(path, data, top)
        for result in linked:
            if outdated:
                result.spoil("stale", outdated)
            self._links += (self._link(result, mention, ran) for mention in result.mentions)
        if not linked:
            message = f"{shown} has {counted(len(results), 'case')}, and no link to a requirement"
            self._warn(UNLINKED, message, Location(shown))

    def links(self) -> list[Link]:
        """List the links of the files that were read, and those of the tests that they lack."""
        found = [
            replace(each, outcome="unclear", reason=self._doubt)
            if self._doubt and each.outcome == "passed"
            else each
            for each in self._links
        ]
        # Another project's tests may lie in this one, so a link to nothing is no fault here.
        return found + [each for each in self._missing() if self._catalog.resolve(each).ids]

    def _warn(self, rule: Rule, message: str, place: Location) -> None:
        self.findings.append(Finding(rule.code, "warning", message, place, rule.fix, "tested"))

    def _link(self, result: Result, mention: Mention, ran: float) -> Link:
        return replace(
            self._named(result.name, mention, result.outcome, result.reason),
            location=result.location,
            time=ran,
            checked=result.checked,
            source=result.source,
        )

    def _named(self, test: str, mention: Mention, outcome: Fate, reason: str) -> Link:
        requirement = self._catalog.read_reference(mention.requirement)
        scenario = self._catalog.read_scenario(mention.scenario) if mention.scenario else None
        return Link(test, requirement, scenario, outcome, reason=reason, smoke=mention.smoke)

    def _consult_source(self, result: Result, *, maybe_todo: bool) -> None:
        if result.source:  # The runner says where the test is, so it says the rest too.
            return
        sources = self._sources
        fits = sources.candidates(result.case)
        best = max([Fit.PATTERN, *fits.values()])
        tests = [test for test, fit in fits.items() if fit == best]
        self._seen.update(tests or fits)
        if not fits:
            self._strays.append(" ".join(f"{result.case.classname} {result.name}".split()))
        if len(tests) == 1:
            result.source = Location(tests[0].file, tests[0].line)
        if any(map(sources.expects_failure, tests)):
            result.spoil("xfailed", "")
        elif any(map(sources.always_skipped, tests)):
            if maybe_todo or (result.outcome == "skipped" and len(tests) == 1):
                result.outcome = "disabled"
        elif maybe_todo and not tests:
            result.spoil("skipped", "it may be a `test.todo`")
        if any(map(sources.may_retry, tests)):
            result.spoil("unclear", "it asks for retries, and its runner does not report them")

    def _apply(self, fault: Fault, linked: Sequence[Result], shown: str) -> None:
        self._warn(INCOMPLETE, fault.message, Location(shown, fault.element.line))
        self._faulty |= fault.outcome == "failed" and bool(fault.spoils)
        for result in fault.spoils:
            result.spoil(fault.outcome, fault.message)
        if not fault.file:
            return
        file = self._sources.file(fault.file)
        # Markers are known only once their file is imported. Tags can be read from its text.
        if not file or (file.endswith(".py") and self._sources.may_hold_links(file)):
            self._doubt = f"{file or fault.file} did not load, and may hold a linked test"
        else:
            self._broken.add(file)
            for result in linked:
                if result.source and result.source.file == file:
                    result.spoil("failed", fault.message)

    def _missing(self) -> Iterator[Link]:
        """Yield the links in the sources whose tests no file shows."""
        ran, strays = {each.file for each in self._seen}, "\n".join(self._strays)
        # A test with subtests may be written as the suite that holds them.
        seen = {(it.file, it.names[:n]) for it in self._seen for n in range(1, len(it.names) + 1)}
        found = set()
        for test, mentions in self._sources.tagged():
            found.add(test.file)
            # A reporter can be set to name its cases in a way that fits no test.
            if (test.file, test.names) in seen or (strays and _is_named(test, strays)):
                continue
            outcome: Fate = "not-run"
            if self._sources.always_skipped(test):
                outcome = "disabled"
            elif test.file in ran and test.file not in self._broken and not self._faulty:
                outcome = "skipped"  # It may be declared on a condition.
            place = Location(test.file, test.line)
            for mention in mentions:
                link = self._named(test.id, mention, outcome, "no JUnit file has it")
                yield replace(link, location=place, source=place)
        for file in sorted(self._broken - found):  # Too broken to be parsed.
            for line in self._sources.text(file).splitlines():
                yield from (self._named(file, it, "not-run", "") for it in in_name(line))


def _is_named(test: FoundTest, cases: str) -> bool:
    """Whether the names of some cases have every fixed part of the test's own."""
    parts = (test.run_names or test.names)[-1].split(HOLE)
    return all(" ".join(part.split()) in cases for part in parts)
