"""`veriplan prompt`: refuse a plan that is not fit for a coding agent, or fill a template.

Templates are filled in jinja2's sandbox, so that a plan's text stays text.
"""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from traceback import walk_tb
from typing import NamedTuple

from jinja2 import DictLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from veriplan import (
    MAX_FILE_BYTES,
    ChangeReport,
    Document,
    Finding,
    InputError,
    Location,
    Plugins,
    Verifier,
    printable,
    text_of,
)
from veriplan.cli import chosen_targets, chosen_verifiers, complain, name_one, write_output
from veriplan_ir._consistency.problem import sentences_of
from veriplan_ir._consistency.solve import INSTALL_Z3, MORE_TIME, consistency, z3_installed
from veriplan_ir._prompt.brief import find_task, variables

_FATAL = ("unreadable-input", "unclosed-block", "cycle")
"""As blockers, these hide part of the plan or leave it no valid order."""
_BUILT_IN = "brief.md.j2"
_COMPARE = "Compare it with `veriplan prompt --show-template`."


def _the_change(args: Namespace) -> Verifier:
    found = list(chosen_verifiers(args))
    if not found:
        raise InputError("there is no active change", "Name a change's folder.")
    if len(found) > 1:
        message = f"a brief is for one change, and here are {len(found):,}"
        raise InputError(message, name_one(chosen_targets(args)))
    change = found[0].plan.change
    if change.errors:
        raise change.errors[0]
    # Under these settings, what blocks is what hides a task, an order or a claim.
    settings = replace(found[0].settings, profile="lax", severity={}, compare=False)
    return Verifier(change, settings, args.plugins)


def run(args: Namespace) -> int:
    """Print nothing on stdout unless it is a whole brief, for an agent may be reading it."""
    source = _read_template(args.template) if args.template else _built_in_template()
    if args.show_template:
        write_output(source.text, args.output)
        return 0
    verifier = _the_change(args)
    task = None if args.task is None else find_task(verifier.plan, args.task)
    report = verifier.report()
    found = list(_faults_in_plan(report))
    if z3_installed():
        found += _faults_in_requirements(verifier, args.plugins)
    else:
        complain("contradictions were not looked for, as Z3 is not installed", INSTALL_Z3)
    found = list(dict.fromkeys(found))
    for fault in found:
        complain(*fault.lines)
    if found and not args.force:
        complain(
            f"no brief for {report.name}",
            "Fix the plan (`veriplan check --lax` suggests how), or pass --force.",
        )
        return max(fault.exit_code for fault in found)
    problems = ["\n  ".join(fault.lines) for fault in found]
    write_output(_render(source, variables(verifier, report, task, problems)), args.output)
    return 0


class _Fault(NamedTuple):
    exit_code: int
    lines: tuple[str, ...]


def _faults_in_plan(report: ChangeReport) -> Iterator[_Fault]:
    """Yield what keeps a check from passing. Raise `InputError` if no brief can be made."""
    for finding in report.findings:
        if finding.code in _FATAL and finding.severity == "blocker":
            raise InputError(finding.message, finding.fix or "", finding.location)
    yield from (_of_finding(finding) for finding in report.findings if finding.fails)
    for result in report.constraints:
        if result.verdict in ("violated", "unchecked"):
            lines = [f"{result.claim.location}: {result.verdict}: {result.claim.text}"]
            lines += [f"Why: {result.reason}"] if result.reason else []
            yield _Fault(1 if result.verdict == "violated" else 2, tuple(lines))


def _faults_in_requirements(verifier: Verifier, plugins: Plugins) -> Iterator[_Fault]:
    """Yield the contradictions, and what kept Z3 from finding out."""
    result = consistency(verifier, plugins)
    for conflict in result.conflicts:
        quoted = (f"{each.location}: {each.text}" for each in sentences_of(conflict))
        yield _Fault(1, ("contradiction: these cannot all be met", *quoted))
    yield from (_of_finding(finding) for finding in result.findings if finding.fails)
    if result.unknown:
        yield _Fault(2, (f"Z3 gave up looking for contradictions ({result.unknown})", MORE_TIME))


def _of_finding(finding: Finding) -> _Fault:
    place = f"{finding.location}: " if finding.location else ""
    lines = (place + finding.message, *([finding.fix] if finding.fix else []))
    return _Fault(1 if finding.verdict == "violated" else 2, lines)


def _built_in_template() -> Document:
    return Document(_BUILT_IN, (files(__package__) / _BUILT_IN).read_text(encoding="utf-8"))


def _read_template(path: Path) -> Document:
    """Read a template as UTF-8, or as UTF-16 with a mark, which PowerShell's `>` writes."""
    shown = path.as_posix()
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        message = f"cannot read this template: {error.strerror}"
        raise InputError(message, "Check the path.", Location(shown)) from error
    return Document(shown, text_of(data, shown))


def _ticks(text: str, least: int) -> str:
    """Make a run of backticks that is longer than any in the text."""
    return "`" * max(least, max(map(len, re.findall("`+", text)), default=0) + 1)


def _code(value: object) -> str:
    """Put text on one line, in a code span that it cannot close."""
    text = printable(str(value).replace("\n", " "))
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"{ticks}{text}{ticks}"


def _fence(value: object, language: str = "text") -> str:
    """Put text in a fence that it cannot close, indented so that no line looks like a heading."""
    text = str(value)
    ticks = _ticks(text, 3)
    lines = (f"    {line}".rstrip() for line in text.split("\n"))
    return "\n".join((ticks + language, *lines, ticks))


def _harmless(text: str) -> str:
    """Escape every control character but line ends and tabs."""
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def _render(template: Document, variables: Mapping[str, object]) -> str:
    """Fill a template. Whatever goes wrong in it is an `InputError` with its line."""
    sandbox = ImmutableSandboxedEnvironment(
        loader=DictLoader({}),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    sandbox.filters.update(code=_code, fence=_fence)
    try:
        text = sandbox.from_string(template.text).render(variables)
    except TemplateSyntaxError as error:
        place = Location(template.path, error.lineno)
        raise InputError(f"bad template: {error.message}", _COMPARE, place) from error
    except Exception as error:  # A template's expressions can raise anything.
        frames = walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<template>"]
        place = Location(template.path, lines[-1] if lines else 1)
        raise InputError(*_explain(error, variables), place) from error
    if not text.strip():
        raise InputError("the template gives an empty brief", _COMPARE, Location(template.path))
    return _harmless(text)


def _explain(error: Exception, variables: Mapping[str, object]) -> tuple[str, str]:
    if isinstance(error, SecurityError):
        return f"the sandbox refuses this: {error}", "A template may only read its variables."
    if isinstance(error, TemplateNotFound):
        return f"a template cannot load another file: {error}", "Put it all in one file."
    cause = str(error) or type(error).__name__
    return f"the template failed: {cause}", f"The variables are {', '.join(variables)}. {_COMPARE}"
