"""`veriplan coverage`: its gates, its baseline and its formats."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from veriplan import InputError, Style, protect, render
from veriplan.cli import complain, stdout_style, write_output
from veriplan.wording import counted
from veriplan_trace.coverage.matrix import Coverage
from veriplan_trace.coverage.pull_request import evidence_blocks, headline
from veriplan_trace.coverage.ratchet import Ratchet
from veriplan_trace.coverage.text import coverage_text
from veriplan_trace.markdown import literal
from veriplan_trace.scope import chosen_format, chosen_scope


def run(args: Namespace) -> int:
    ratchet = Ratchet.read(args.baseline) if args.baseline else None
    scope = chosen_scope(args)
    if args.write_baseline and not scope.whole:
        raise InputError("a baseline is of a whole project", "Leave out the target.")
    if known := scope.project.settings.sections.get("baseline"):
        protect(scope.project.root / str(known))  # That of `check`, easily taken for this one's.
    coverage = Coverage(scope.report(args.junit), args.fail_under, args.require_challenged, ratchet)
    if args.write_baseline:
        coverage = replace(coverage, ratchet=Ratchet.of(coverage.report, coverage.findings))
        _write_baseline(coverage, args)
    match chosen_format(args):
        case "json":
            text = json.dumps(coverage.as_data()) + "\n"
        case "html":
            style = Style(args.verbose, notes=tuple(_notes(coverage)))
            text = render(coverage.report, "html", style, args.plugins)
        case "markdown":
            text = _markdown(coverage)
        case _:
            style = Style(verbose=True) if args.output else stdout_style(verbose=True)
            text = coverage_text(coverage, style, whole=args.verbose or not scope.whole)
    write_output(text, args.output)
    return coverage.exit_code


def _write_baseline(coverage: Coverage, args: Namespace) -> None:
    if coverage.blocked or not coverage.ratchet:
        complain("no baseline was written, as a blocker makes the figures doubtful")
        return
    coverage.ratchet.write(args.write_baseline)
    tally = coverage.tallies[""]
    if waiting := tally["linked"] + tally["stale"]:
        message = f"the baseline has {counted(waiting, 'linked requirement')} with no pass"
        complain(message, "If their tests have not run on this code, run them and write it again.")


def _notes(coverage: Coverage) -> Iterator[str]:
    yield f"{headline(coverage.tallies[''])}."
    yield from (f"✗ {each}" for each in coverage.complaints)
    yield from coverage.movement.lines if coverage.movement else ()


def _markdown(coverage: Coverage) -> str:
    mark = "✗ " * bool(coverage.exit_code)
    blocks = [f"<!-- veriplan coverage -->\n## veriplan: {mark}{headline(coverage.tallies[''])}"]
    blocks += map(literal, coverage.complaints)
    if coverage.blocked:
        blocks.append("A blocker makes these figures doubtful. `veriplan coverage` shows it.")
    blocks += evidence_blocks(coverage.report, coverage.tallies, coverage.movement)
    return "\n\n".join(blocks) + "\n"
