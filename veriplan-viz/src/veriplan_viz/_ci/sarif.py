"""SARIF 2.1.0, within the limits of GitHub code scanning."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256

from veriplan import Plugins, Report, Rule, Style, __version__
from veriplan_viz._ci.problems import Problem, gather, omissions, outcome
from veriplan_viz._sharing import Spot

MOST_RESULTS = 5_000
"""GitHub accepts 25,000, but keeps only this many."""
MOST_BYTES = 9_000_000
"""For results and their rules. GitHub takes 10 MB after gzip, which never adds that much."""

_LONGEST_DESCRIPTION = 500
_Json = dict[str, object]
_LITERAL = str.maketrans({"\\": r"\\", "[": r"\[", "]": r"\]", "{": "{{", "}": "}}"})
"""Brackets would start a link, and braces a placeholder."""
_RULES = {
    "violated": (
        "A requirement is violated",
        "The plan, or a linked test, does not keep what a SHALL or MUST sentence promises.",
    ),
    "unchecked": (
        "A requirement could not be checked",
        "The sentence was not decided, so it does not count as kept.",
    ),
    "needs-test": (
        "A requirement needs a test",
        "Only a test can decide the sentence. Tests are required, and none has decided it.",
    ),
    "check-failed": ("A change does not pass", "`veriplan check -v` gives the details."),
}


def render(report: Report, style: Style) -> str:
    problems = gather(report, verbose=style.verbose)
    rules: dict[str, _Json] = {}
    results: list[_Json] = []
    room = MOST_BYTES
    listed = problems.listed[:MOST_RESULTS]
    described = Plugins().rules() if any(each.code not in _RULES for each in listed) else {}
    for problem, fingerprint in zip(listed, _fingerprints(listed), strict=True):
        result = _result(problem, fingerprint)
        rule = {} if problem.code in rules else {problem.code: _rule(problem.code, described)}
        room -= len(json.dumps([result, rule]))
        if room < 0:
            break
        results.append(result)
        rules |= rule
    cut = problems.listed[len(results) :]
    invocation: _Json = {
        "executionSuccessful": True,
        "exitCode": report.exit_code,
        "exitCodeDescription": outcome(report),
    }
    if notice := omissions(cut, problems.folded):
        level = cut[0].level if cut else "note"
        invocation["toolExecutionNotifications"] = [{"level": level, "message": _text(notice)}]
    driver = {"name": "veriplan", "version": __version__, "rules": list(rules.values())}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}) + "\n"


def _text(text: str) -> _Json:
    return {"text": text.translate(_LITERAL)}


def _rule(code: str, described: Mapping[str, Rule]) -> _Json:
    short, full = _RULES.get(code) or (
        code.replace("-", " ").capitalize(),
        f"veriplan's finding `{code}`. Its manual, or the plugin's, explains each code.",
    )
    if rule := described.get(code):
        full = f"{rule.cause} {rule.reason}".strip()[:_LONGEST_DESCRIPTION]
    return {
        "id": code,
        "shortDescription": _text(short),
        "fullDescription": _text(full),
        "help": _text(f"{full} The alert's message has the cause and, if one is known, the fix."),
    }


def _fingerprints(problems: Sequence[Problem]) -> Iterator[str]:
    """Name each problem by what it is about, so that an alert outlives a move of its line."""
    seen: Counter[str] = Counter()
    for each in problems:
        about = each.claim or (each.spot.source[:1000].strip() if each.spot else each.message)
        key = json.dumps([each.code, (each.spot or each.home).path, about])
        seen[key] += 1
        yield f"{sha256(key.encode()).hexdigest()[:16]}:{seen[key]}"


def _result(problem: Problem, fingerprint: str) -> _Json:
    lines = [problem.message.translate(_LITERAL).removesuffix(".") + "."]
    related: list[_Json] = []
    for detail in problem.details:
        text = detail.text.translate(_LITERAL)
        if detail.spot:
            # GitHub shows a related location only where the message links to it.
            number, message = len(related) + 1, _text(f"{detail.label}: {detail.text}")
            related.append({"id": number, **_location(detail.spot), "message": message})
            text = f"[{text}]({number})"
        lines.append(f"{detail.label}: {text}")
    result: _Json = {
        "ruleId": problem.code,
        "level": problem.level,
        "message": {"text": "\n".join(lines)},
        "locations": [_location(problem.spot or problem.home)],
        # GitHub works out a `primaryLocationLineHash` itself, and warns of any other.
        "partialFingerprints": {"veriplan/v1": fingerprint},
        "properties": {"evidence": problem.evidence},
    }
    if related:
        result["relatedLocations"] = related
    if steps := [
        {"location": {**_location(step.spot), "message": _text(f"{step.label}: {step.text}")}}
        for step in problem.run
        if step.spot
    ]:
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _location(spot: Spot) -> _Json:
    region = {
        "startLine": spot.line,
        "startColumn": spot.column,
        "endLine": spot.line,
        "endColumn": max(len(spot.source) + 1, spot.column),
    }
    return {"physicalLocation": {"artifactLocation": {"uri": spot.uri}, "region": region}}
