"""The links of a test run, from all of its JUnit files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from veriplan import Fate, Finding, Link, Location, Rule
from veriplan.wording import counted, listing
from veriplan_trace._age.junit import JUnitAge
from veriplan_trace._junit.cases import Result, results_in
from veriplan_trace._junit.faults import Fault, faults_in, uncounted
from veriplan_trace._junit.left_out import LeftOut
from veriplan_trace._junit.matching import Matcher
from veriplan_trace._junit.rules import AMBIGUOUS, INCOMPLETE, UNLINKED
from veriplan_trace._junit.sources import Sources
from veriplan_trace._junit.tags import Mention, in_name
from veriplan_trace._junit.xml import read_xml
from veriplan_trace.links import ProjectLinks
from veriplan_trace.suite import HOLE, Fit, FoundTest


class Run:
    """Give it each file with `read`, and then ask for `links` and `findings`."""

    def __init__(self, declared: ProjectLinks, age: JUnitAge) -> None:
        self._declared = declared
        self._catalog = declared.catalog
        self._sources = Sources(declared.suite)
        self._matcher = Matcher(declared)
        self._matched: set[FoundTest] = set()
        self._age = age
        self._links: list[Link] = []
        self._seen: set[FoundTest] = set()
        self._unrun = LeftOut()
        self._strays: list[str] = []
        self._broken: set[str] = set()
        self._faulty = False
        self._doubt = ""
        self._doubted = False
        self.findings: list[Finding] = []

    def read(self, path: Path, shown: str) -> None:
        data, top = read_xml(path, shown)
        results = list(results_in(top, shown))
        self._unrun.read(top, results, shown)
        faults = faults_in(top, results)
        maybe_todo = set(uncounted(results, faults))
        made_up = {each.element for each in faults}
        owned = {it: self._owners(it, made_up=it.element in made_up) for it in results}
        owned = {result: tests for result, tests in owned.items() if tests}
        linked = [each for each in results if each.mentions or each in owned]
        for result in linked:
            self._consult_source(result, owned.get(result, ()), maybe_todo=result in maybe_todo)
        _spoil_idle_parents(linked)
        for fault in faults:
            self._apply(fault, linked, shown)
        ran, outdated = self._age.of(path, data, top)
        for result in linked:
            if outdated:
                result.spoil("stale", outdated)
            self._links += (self._link(result, mention, ran) for mention in result.mentions)
            links = (link for test in owned.get(result, ()) for link in self._declared.on(test))
            self._links += (_with_result(link, result, ran) for link in links)
        if not linked and not self._doubted:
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
        found += (each for each in self._missing() if self._catalog.resolve(each).ids)
        return [*found, *self._left_out()]

    def _owners(self, result: Result, *, made_up: bool) -> Sequence[FoundTest]:
        """Find the linked tests that a case is sure to speak for, and report a doubt."""
        tests, doubt = self._matcher.owners(result)
        case = result.case
        if not case.classname and result.outcome in ("skipped", "disabled"):
            # pytest writes one case for a file that skips itself as it is imported.
            file = self._sources.file(case.name.replace(".", "/") + ".py")
            tests = self._declared.suite.tests({file or ""} & self._declared.files) or tests
        if doubt and made_up:  # It stands for a hook or a file, and is reported as that.
            return ()
        self._matched.update(it for it in tests if result.mentions or self._declared.on(it))
        if not doubt:
            return [it for it in tests if self._declared.on(it)]
        links = [link for test in tests for link in self._declared.on(test)]
        reason = f"the case {result.name} {doubt}"
        self._links += (replace(it, outcome="unclear", reason=reason) for it in links)
        if links:
            self._doubted = True
            names = listing(sorted({link.test for link in links}), "or", 3)
            self._warn(AMBIGUOUS, f"{reason}; it may be {names}", result.location)
        return ()

    def _left_out(self) -> Iterator[Link]:
        """Yield the declared links with no result. `_missing` has those of name tags."""
        for each in self._declared.declared:
            link, test, in_runs = each
            if not test:
                yield link
            elif test not in self._matched and (each.is_marker or not in_runs):
                off = self._sources.always_skipped(test)
                outcome: Fate = "disabled" if off else "not-run"
                yield replace(link, outcome=outcome, reason="no JUnit file has it")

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

    def _consult_source(
        self, result: Result, owners: Sequence[FoundTest], *, maybe_todo: bool
    ) -> None:
        if result.source:  # The runner says where the test is, so it says the rest too.
            return
        sources = self._sources
        fits = sources.candidates(result.case) if result.mentions else {}
        fits = fits or dict.fromkeys(owners[:1], Fit.EXACT)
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
        yield from (self._named(*each, "not-run", "no JUnit file has it") for each in self._unrun)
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


def _with_result(link: Link, result: Result, ran: float) -> Link:
    fate, reason, checked = result.outcome, result.reason, result.checked
    return replace(link, test=result.name, outcome=fate, reason=reason, checked=checked, time=ran)


def _spoil_idle_parents(results: Sequence[Result]) -> None:
    """Go passes a test whose subtests were all skipped."""
    below: defaultdict[tuple[str, str], set[Fate]] = defaultdict(set)
    for each in results:
        below[each.case.classname, each.case.name.rpartition("/")[0]].add(each.outcome)
    for each in results:
        if below.get((each.case.classname, each.case.name)) == {"skipped"}:
            each.spoil("skipped", "all of its subtests were skipped")


def _is_named(test: FoundTest, cases: str) -> bool:
    """Whether the names of some cases have every fixed part of the test's own."""
    parts = (test.run_names or test.names)[-1].split(HOLE)
    return all(" ".join(part.split()) in cases for part in parts)
