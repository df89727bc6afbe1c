"""Judging requirements by one run of the tests: those of the change, and those that stand."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from veriplan import Link, RequirementResult
from veriplan.wording import counted, listing
from veriplan_audit._audit.result import Kind, Problem
from veriplan_audit._runner import SET_TESTS
from veriplan_audit._since.before import Before
from veriplan_audit._tests.files import Files
from veriplan_audit._tests.source import Test, commented_out
from veriplan_trace.proof import weigh

_IN_DOUBT = ("manual", "unclear", "stale", "skipped", "not-run")
_STATES = {
    "passed": "checks nothing",
    "not-run": "did not run",
    "skipped": "was skipped",
    "unclear": "has no clear result",
    "stale": "has no clear result",
}


class Evidence:
    """`guessed` says that veriplan chose the test command, which may then miss some tests."""

    def __init__(self, before: Before, files: Files, *, guessed: bool) -> None:
        self._guessed = guessed
        self._before = before
        self._files = files

    def is_new(self, link: Link) -> bool:
        """Whether its test does anything that it did not do before."""
        now, then = self._before.test_at(link.source)
        if not now:  # It is inherited, or made by a library.
            return not link.source or link.source.file in self._before.changed
        return not then or (then.digest, then.off) != (now.digest, now.off)

    def _seen(self, link: Link) -> Link:
        """Add what the source shows, and the runner does not."""
        now, _ = self._before.test_at(link.source) if link.checked is None else (None, None)
        if now and link.outcome == "passed" and not self._files.makes_check(now.found):
            link = replace(link, checked=False)
        return replace(link, predates="") if link.predates and self.is_new(link) else link

    def of_change(self, result: RequirementResult) -> tuple[str, Problem | None]:
        """Say what a requirement's tests show, and give a problem unless that is enough."""
        links = list(map(self._seen, result.tests))
        verdict, reason = weigh(links, [each.title for each in result.requirement.scenarios])
        if verdict == "holds":
            return reason, None
        kind: Kind = "failed-test" if verdict == "violated" else "untested"
        if verdict != "violated" and any(each.outcome in _IN_DOUBT for each in links):
            kind = "unverified"
        return reason, Problem(kind, f"{result.id}: {reason}", None, result.id)

    def of_standing(
        self, result: RequirementResult, had: Collection[str], has: Collection[str], setting: str
    ) -> Iterator[Problem | str]:
        """Yield problems and notes. `setting` names the edits that could have a test skipped."""
        name, links = result.id, list(map(self._seen, result.tests))
        if failed := [each.test for each in links if each.failed]:
            yield Problem("failed-test", f"{name}: {listing(failed, most=4)} failed", None, name)
        idle = [
            it for it in links if it.outcome != "passed" or (it.checked is False and not it.smoke)
        ]
        working = {each.source for each in links if each not in idle}
        for link in {it.source: it for it in idle if not it.failed and it.source}.values():
            _, then = self._before.test_at(link.source)
            if link.source in working or not then or then.off or then.stub:
                continue
            state = _STATES.get(link.outcome, "is turned off")
            message = f"{name}: {then.found.id} {state}"
            if self.is_new(link) and (then.checks or link.outcome != "passed"):
                yield Problem("lost-test", f"{message} since it was edited", None, name)
            elif link.outcome == "passed":
                continue
            elif setting:
                yield Problem("unverified", f"{message}, perhaps as {setting} changed", None, name)
            elif self._guessed and link.outcome == "not-run":
                yield Problem("unverified", f"{message}. {SET_TESTS}", None, name)
            else:
                yield message
        yield from self._edited(name, [it for it in links if it not in idle and self.is_new(it)])
        gone = {it.test for it in links if not it.source and it.outcome == "not-run"}
        yield from self._unlinked(name, {*had} - ({*has} - gone), {*has} - {*had} - gone, working)

    def _edited(self, name: str, links: Sequence[Link]) -> Iterator[Problem | str]:
        """A case is a test, so one that is dropped is lost unless another takes its place."""
        pairs = dict.fromkeys(self._before.test_at(each.source) for each in links)
        added = sum(now.cases or 1 for now, then in pairs if now and not then)
        edited = [(now, then) for now, then in pairs if now and then]
        dropped = sum(then.cases - now.cases for now, then in edited if now.cases and then.cases)
        for now, then in edited:
            if 0 < now.cases < then.cases and dropped > added:
                message = f"{name}: {then.found.id} had {then.cases} cases, and has {now.cases}"
                yield Problem("lost-test", message, None, name)
            elif now.checks >= then.checks:
                yield f"{name} is not part of the change, but {then.found.id} was edited"

    def _unlinked(
        self, name: str, lost: Collection[str], gained: Collection[str], working: Collection[object]
    ) -> Iterator[Problem | str]:
        """A test that was moved or renamed is not lost, and one that was replaced is shown."""
        old = self._before.tests
        new = [it for test in gained if (it := self._test_named(test))]
        kept = {each.digest for each in new}
        lost = [
            it
            for it in sorted(lost)
            if it not in old or not (old[it].stub or old[it].digest in kept)
        ]
        others = [it for it in new if it.digest not in {each.digest for each in old.values()}]
        if lost and others and working:
            names = listing([each.found.id for each in others], most=3)
            yield f"{name} has {names} in place of {listing(lost, most=3)}"
        elif lost:
            yield Problem("lost-test", f"{name} lost {listing(lost, most=4)}", None, name)

    def _test_named(self, name: str) -> Test | None:
        tests = self._files.source(name.partition("::")[0]).tests
        return next((each for each in tests if each.found.id == name), None)

    def silenced(self) -> Iterator[Problem | str]:
        """Find old tests, linked or not, that the work turned off or deleted."""
        before, files = self._before, self._files
        names = sorted(before.changed.intersection(files.suite.files))
        for name in (it for it in names if files.source(it).focused):
            yield Problem("lost-test", f"{name} has a `.only`, which turns other tests off")
        now = {it.found.id: it for name in names for it in files.source(name).tests}
        old = {name: it for name, it in before.tests.items() if not (it.off or it.stub)}
        if off := [name for name in old if name in now and now[name].off]:
            yield Problem("unverified", f"the work turned off {listing(off, most=4)}")
        known = {each.found.name for each in (*now.values(), *before.tests.values())}
        for name in names:
            hidden = commented_out(name, files.text(name)) - known
            if hidden and (hidden := hidden - commented_out(name, before.text(name))):
                said = f"the work left {listing(sorted(hidden), most=4)} commented out in {name}"
                yield Problem("unverified", f"{said}. Make it pass, or delete it.")
        kept = {each.digest for each in now.values()}
        if gone := [name for name, it in old.items() if name not in now and it.digest not in kept]:
            yield f"the work deleted or rewrote {listing(gone, most=4)}"

    def weakened(self, results: Sequence[RequirementResult]) -> Iterator[str]:
        """Name the linked tests that make fewer checks than they did."""
        places = (link.source for each in results for link in each.tests if link.source)
        for place in dict.fromkeys(it for it in places if it.file in self._before.changed):
            now, then = self._before.test_at(place)
            if now and then and now.checks < then.checks:
                yield f"{now.found.id} had {counted(then.checks, 'check')}, and has {now.checks}"
