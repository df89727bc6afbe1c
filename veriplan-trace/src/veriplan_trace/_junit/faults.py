"""What went wrong around the tests: a file that did not load, a hook that failed, lost cases."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from veriplan import Fate
from veriplan.wording import counted
from veriplan_trace._junit.cases import FAILURES, Result, has_failed, message_of
from veriplan_trace._junit.xml import Element

_SCRIPT = re.compile(r"\S.*\.[cm]?[jt]sx?")
_MOCHA_HOOK = re.compile(r'(.*?) ?"(?:before|after) (?:all|each)" hook')
_SUITE_HOOK = re.compile(
    r"Test execution failure: could be caused by test hooks.*"  # Jest
    r"|TestMain|\[(build|setup) failed\]"  # Go
)
_CLASS_HOOKS = ("", "initializationError", "executionError", "classMethod")  # Maven and Gradle


class Fault(NamedTuple):
    """Something that is no test's own result."""

    element: Element
    message: str
    spoils: Sequence[Result] = ()
    """The cases whose pass it takes back."""
    outcome: Fate = "failed"
    """What they are then."""
    file: str = ""
    """The test file that did not load or finish, as the runner names it."""


def faults_in(top: Element, results: Sequence[Result]) -> list[Fault]:
    within: dict[Element, list[Result]] = {each: [] for each in top.walk() if each.is_suite}
    for result in results:
        for suite in filter(within.__contains__, result.element.lineage()):
            within[suite].append(result)
    failed = (each for each in results if has_failed(each.element))
    faults = [fault for each in failed if (fault := _no_test(each, within))]
    hooks = {each.element for each in faults}
    explained: set[Element] = set()
    for suite in reversed(within):  # Inner suites first: the totals of outer ones repeat theirs.
        if error := suite.child(*FAILURES):
            faults.append(Fault(error, _failure(f"{_title(suite)} failed", error), within[suite]))
        cases = [each for each in within[suite] if each.element not in hooks]
        if suite not in explained and (miscounts := list(_miscounts(suite, cases))):
            faults += miscounts
            explained.update(suite.lineage())
    return [*faults, *_failed_parents(top, results)]


def _title(suite: Element) -> str:
    return f'the suite "{suite.get("name")}"' if suite.get("name") else "a suite"


def _failure(what: str, error: Element | None) -> str:
    cause = message_of(error) if error else ""
    return f"{what}: {cause}" if cause else what


def _no_test(result: Result, within: Mapping[Element, list[Result]]) -> Fault | None:
    """Tell the failed cases that runners make up, to report a file, a group or a hook."""
    element, (name, classname, *_) = result.element, result.case
    suites = [within[each] for each in element.lineage() if each.is_suite]
    everyone, beside, error = suites[0], suites[-1], element.child(*FAILURES)
    if error and error.get("message") == "collection failure":  # pytest
        file = ".".join(filter(None, (classname, name))).replace(".", "/") + ".py"
        return Fault(element, f"{file} did not load", file=file)
    if _SCRIPT.fullmatch(name) and classname in (name, "test", "Test suite failed to run"):
        # Vitest and Jest have a suite for each file. `node --test` has none.
        own = beside if classname != "test" else []
        if classname != "test" or re.match(r"/|\w:\\|file:|\S+$", name):
            return Fault(element, _failure(f"{name} did not load or finish", error), own, file=name)
    if hook := _MOCHA_HOOK.match(name):
        # Its own reporter gives the group as the class. mocha-junit-reporter starts the name so.
        group = hook[1] or ("" if classname == name else classname)
        beside = [each for each in everyone if _in_mocha_group(each, group)]
    elif name in _CLASS_HOOKS or _is_its_class(name, classname):
        beside = [each for each in beside if each.case.classname == classname]
    elif not _SUITE_HOOK.fullmatch(name):
        # Vitest reports the hook of a group as a case with the group's name.
        same_file = beside if _SCRIPT.fullmatch(classname) else []
        if not (beside := [each for each in same_file if each.case.name.startswith(f"{name} > ")]):
            return None
    return Fault(element, _failure(f"a hook failed ({name or classname})", error), beside)


def _is_its_class(name: str, classname: str) -> bool:
    """In Python, `test_login` of `tests.test_login` is an ordinary test."""
    return name == classname.rpartition(".")[2] != classname and not name.startswith("test")


def _in_mocha_group(result: Result, group: str) -> bool:
    names = (result.case.classname, result.case.name)
    return not group or any(f"{each} ".startswith(f"{group} ") for each in names)


def _miscounts(suite: Element, cases: Sequence[Result]) -> Iterator[Fault]:
    """Compare a suite's counts with its cases. A failure that none shows may be any of theirs."""
    elements = list(suite.walk())
    shown = sum(
        max(sum(it.tag in FAILURES for it in each.children), has_failed(each)) for each in elements
    )
    if (failures := suite.count("failures", "errors")) > shown:
        message = f"{_title(suite)} counts {counted(failures, 'failure')}, but shows {shown}"
        yield Fault(suite, message, cases, "unclear")
    # pytest counts subtests, which get no case. `node --test` counts the suites in a suite.
    if "tests" not in suite.attributes or suite.lineage()[0].get("name") == "pytest tests":
        return
    tests, most = suite.count("tests"), sum(each.tag == "testcase" for each in elements)
    nested = sum(each.is_suite for each in suite.children) if suite.tag == "testsuite" else 0
    least = 0 if nested else len(cases) - sum(map(may_be_todo, cases))
    if not least <= tests <= most + nested:
        yield Fault(suite, f"{_title(suite)} counts {counted(tests, 'test')}, but shows {most}")
    skips = max(suite.count("skipped"), suite.count("disabled"))
    shown = sum(each.outcome != "passed" or may_be_todo(each) for each in cases)
    if skips > shown and tests <= len(cases):  # Else they may be among those that have no case.
        message = f"{_title(suite)} counts {counted(skips, 'skipped test')}, but shows {shown}"
        yield Fault(suite, message, cases, "unclear")


def may_be_todo(result: Result) -> bool:
    """Jest writes `test.todo` as a pass in no time, and only leaves it out of the suite's count."""
    return result.element.get("time") == "0" and not result.element.child("skipped", *FAILURES)


def uncounted(results: Sequence[Result], faults: Sequence[Fault]) -> list[Result]:
    """List the cases that may be a `test.todo`, as their suite has more cases than it counts."""
    hooks = {each.element for each in faults}
    short = {
        suite
        for suite in {each.element.parent for each in results}
        if suite
        and "tests" in suite.attributes
        and suite.count("tests")
        < sum(each.tag == "testcase" and each not in hooks for each in suite.children)
    }
    return [each for each in results if each.element.parent in short and may_be_todo(each)]


def _failed_parents(top: Element, results: Sequence[Result]) -> Iterator[Fault]:
    """`node --test` writes a test with subtests as a suite. Its own failure is only in a total."""
    failed = [each.element for each in results if each.outcome == "failed"]
    parents = sum(each.tag == "testsuite" for each in top.walk()) - top.count("#suites")
    failing = {it for each in failed for it in each.lineage() if it.tag == "testsuite"}
    shown = len(failed) + min(max(parents, 0), len(failing))
    if (total := top.count("#fail", "#cancelled")) > shown:
        nested = [each for each in results if each.case.suites]
        message = f"the run counts {counted(total, 'failure')}, but shows {shown}"
        yield Fault(top, f"{message}: a test with subtests failed", nested, "unclear")
