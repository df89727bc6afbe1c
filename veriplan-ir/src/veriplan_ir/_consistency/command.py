"""`veriplan consistency`, and its reports as text and JSON."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import groupby

from veriplan import printable
from veriplan.cli import chosen_verifiers
from veriplan.wording import project_names
from veriplan_ir._consistency.problem import Assertion, Sentence, sentences_of
from veriplan_ir._consistency.solve import MORE_TIME, Consistency, consistency

_HEADLINES = {True: "✓ CONSISTENT", False: "✗ CONTRADICTORY", None: "~ UNDECIDED"}


def run(args: Namespace) -> int:
    results, roots = [], []
    for verifier in chosen_verifiers(args):
        results.append(consistency(verifier, args.plugins))
        roots.append(verifier.plan.change.root)
    projects = list(map(project_names(roots).get, roots))
    code = max((result.exit_code for result in results), default=0)
    if args.format == "json":
        changes = list(map(_as_data, results, projects))
        compared = any(result.checked for result in results)
        everything = False if code else compared or None
        several = {"schema_version": 1, "changes": changes, "all_consistent": everything}
        sys.stdout.write(json.dumps(changes[0] if len(changes) == 1 else several) + "\n")
    else:
        text = "\n".join(map(_as_text, results, projects))
        sys.stdout.write(text or "There is no active change.\n")
    return code


def _as_data(result: Consistency, project: str | None) -> dict[str, object]:
    return {
        "schema_version": 1,
        "plan_name": result.name,
        **({"project": project} if project else {}),
        "consistent": result.consistent,
        "checked": result.checked,
        "conflicts": [
            list(dict.fromkeys(each.sentence.requirement for each in conflict))
            for conflict in result.conflicts
        ],
        "explanations": [
            {
                "sentences": list(map(_sentence, sentences_of(conflict))),
                "durations": _durations(conflict),
            }
            for conflict in result.conflicts
        ],
        "left_out": [
            {**_sentence(each.sentence), "reason": each.reason} for each in result.left_out
        ],
        "values": result.values,
        "unknown": result.unknown,
        "abridged": result.abridged,
        "findings": [
            {
                "code": each.code,
                "severity": each.severity,
                "file": each.location and each.location.file,
                "line": each.location and each.location.line,
                "message": each.message,
                "fix": each.fix,
            }
            for each in result.findings
        ],
    }


def _as_text(result: Consistency, project: str | None) -> str:
    return "".join(f"{printable(line)}\n" for line in _lines(result, project))


def _lines(result: Consistency, project: str | None) -> Iterator[str]:
    empty = not (result.checked or result.undecided)
    headline = "nothing to compare" if empty else _HEADLINES[result.consistent]
    name = f"{result.name} (project {project})" if project else result.name
    yield f"Requirements: {name} — {headline}"
    yield f"  Compared: {result.checked:,} | Left out: {len(result.left_out):,}"
    if result.unknown:
        yield f"  Z3 gave up ({result.unknown}). {MORE_TIME}"
    if result.incomplete:
        yield "  A claim that was left out may contradict the others. `veriplan check` decides it."
    if result.abridged:
        yield "  The set is large, so each task's outcomes met only the claims nearest to it."
    for conflict in result.conflicts:
        yield from ("", "✗ These cannot all be met. Reword or drop one:")
        for sentence in sentences_of(conflict):
            yield from (f"  {sentence.requirement}    {sentence.location}", f"    {sentence.text}")
        if durations := _durations(conflict):
            yield f"  Given that {', '.join(durations)}"
    for finding in result.findings:
        place = f"{finding.location}: " if finding.location else ""
        yield from ("", f"{place}{finding.severity}: {finding.message}")
        if finding.fix:
            yield f"  {finding.fix}"
    if result.values:
        yield from ("", "Example values (consistent is not implemented):")
        yield from (f"  {name} = {value}" for name, value in result.values.items())
    by_reason = sorted(result.left_out, key=lambda each: each.reason)
    for reason, group in groupby(by_reason, key=lambda each: each.reason):
        yield from ("", f"Left out, as {reason}:")
        yield from (f"  {each.sentence.location}  {each.sentence.text}" for each in group)


def _durations(conflict: Sequence[Assertion]) -> list[str]:
    timed = any(each.deadline for each in conflict)
    return list(dict.fromkeys(note for each in conflict for note in each.durations if timed))


def _sentence(sentence: Sentence) -> dict[str, object]:
    place = {"file": sentence.location.file, "line": sentence.location.line}
    return {"requirement": sentence.requirement, "text": sentence.text, **place}
