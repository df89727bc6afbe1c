"""An audit as JUnit XML: a case for each task, and one for the audit as a whole.

The file is for others to read, so it holds none of the checks' output.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from veriplan_audit._audit.results import Audit, Problem
from veriplan_audit._audit.text import amendments

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def as_junit(audit: Audit) -> str:
    suites = Element("testsuites")
    suite = _add(suites, "testsuite", name=f"veriplan audit {audit.change}")
    _properties(suite, "amendment", list(amendments(audit)))
    _blame(_case(suite, "the audit as a whole", audit.change), audit.problems)
    covered: defaultdict[int, list[str]] = defaultdict(list)
    for row in audit.requirements:
        for at in row.tasks:
            covered[at].append(row.requirement.id)
    messages: defaultdict[int | None, list[str]] = defaultdict(list)
    for problem in audit.problems:
        messages[problem.task].append(problem.message)
    for at, result in audit.tasks.items():
        case = _case(suite, result.task.label, audit.change)
        case.set("time", f"{sum(check.seconds for check in result.checks):.3f}")
        _properties(case, "requirement", covered[at])
        if result.standing != "proven":
            tag = "failure" if result.standing == "failed" else "skipped"
            _add(case, tag, "\n".join(messages[at]), message=result.standing)
        checks = (f"$ {each.command}\n{each.problem or 'passed'}" for each in result.checks)
        _add(case, "system-out", "\n".join((result.task.text, *checks)))
    suite.set("tests", str(len(suite.findall("testcase"))))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: _legal(value) for key, value in attributes.items()})
    element.text = _legal(text)
    return element


def _legal(text: str) -> str:
    """Write the characters that XML cannot hold as escapes."""
    return _NOT_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _case(suite: Element, name: str, change: str) -> Element:
    return _add(suite, "testcase", name=name, classname=f"audit.{change}")


def _properties(parent: Element, name: str, values: Sequence[str]) -> None:
    if values:
        holder = _add(parent, "properties")
        for value in values:
            _add(holder, "property", name=name, value=value)


def _blame(case: Element, problems: Sequence[Problem]) -> None:
    if problems:
        tag = "failure" if any(problem.fails for problem in problems) else "error"
        text = "\n".join(f"{problem.kind}: {problem.message}" for problem in problems)
        _add(case, tag, text, message=problems[0].message)
