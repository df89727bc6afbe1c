"""Judging requirements by one run of the tests: those of the change, and those that stand."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from veriplan import Link, RequirementResult
from veriplan.wording import counted, listing
from veriplan_audit._audit.result import Kind, Problem
from veriplan_audit._since.before import Before
from veriplan_audit._tests.files import Files
from veriplan_audit._tests.source import Test
from veriplan_trace.proof import weigh

_IN_DOUBT = ("manual", "unclear", "stale", "skipped", "not-run")


class Evidence:
    def __init__(self, before: Before, files: Files) -> None:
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
            state = "checks nothing" if link.outcome == "passed" else f"is {link.outcome}"
            if self.is_new(link) and (then.checks or link.outcome != "passed"):
                yield Problem("lost-test", f"{name}: {then.found.id} now {state}", None, name)
            elif setting and link.outcome != "passed":
                message = f"{name}: {then.found.id} {state}, perhaps as {setting} changed"
                yield Problem("unverified", message, None, name)
        gone = {it.test for it in links if not it.source and it.outcome == "not-run"}
        yield from self._unlinked(name, {*had} - ({*has} - gone), {*has} - {*had} - gone, working)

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
        if lost and len(others) >= len(lost) and working:
            names = listing([each.found.id for each in others], most=3)
            yield f"{name} has {names} in place of {listing(lost, most=3)}"
        elif lost:
            yield Problem("lost-test", f"{name} lost {listing(lost, most=4)}", None, name)

    def _test_named(self, name: str) -> Test | None:
        tests = self._files.source(name.partition("::")[0]).tests
        return next((each for each in tests if each.found.id == name), None)

    def weakened(self, results: Sequence[RequirementResult]) -> Iterator[str]:
        """Name the linked tests that make fewer checks than they did."""
        places = (link.source for each in results for link in each.tests if link.source)
        for place in dict.fromkeys(it for it in places if it.file in self._before.changed):
            now, then = self._before.test_at(place)
            if now and then and now.checks < then.checks:
                yield f"{now.found.id} had {counted(then.checks, 'check')}, and has {now.checks}"
