"""Annotations, as the workflow commands that GitHub's runner reads from a step's output."""

from __future__ import annotations

from collections import Counter

from veriplan import Report, Style, printable
from veriplan_viz._ci.problems import Level, Problem, a_few_of_each, gather, omissions, outcome

MOST_OF_A_LEVEL = 10
"""GitHub drops a step's further annotations without a word."""
LONGEST_MESSAGE = 4096
"""In UTF-16 units, as the runner counts."""

_COMMANDS: dict[Level, str] = {"error": "error", "warning": "warning", "note": "notice"}
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report, style: Style) -> str:
    problems = gather(report, verbose=style.verbose)
    wanted, cut = ([*problems.listed], []) if style.verbose else a_few_of_each(problems.listed)
    shown, over = _fit(wanted, None)
    summary = f"veriplan: {outcome(report)}"
    if not (cut or over or problems.folded):
        return "".join(map(_annotation, shown)) + summary + "\n"
    # The notice of what is missing is an annotation too, and needs a place of its own.
    level: Level = "error" if any(each.level == "error" for each in over + cut) else "note"
    shown, over = _fit(wanted, level)
    notice = _command(level, {"title": summary}, omissions(over + cut, problems.folded))
    return "".join(map(_annotation, shown)) + notice + summary + "\n"


def _fit(problems: list[Problem], reserved: Level | None) -> tuple[list[Problem], list[Problem]]:
    used = Counter([reserved])
    shown: list[Problem] = []
    over: list[Problem] = []
    for each in problems:
        used[each.level] += 1
        (shown if used[each.level] <= MOST_OF_A_LEVEL else over).append(each)
    return shown, over


def _annotation(problem: Problem) -> str:
    properties = {}
    lines = [problem.message]
    if spot := problem.spot:
        properties = {"file": printable(spot.path), "line": str(spot.line), "col": str(spot.column)}
        # The log shows only the message.
        lines = [f"{printable(str(spot))}: {problem.message}"]
    for each in problem.details:
        place = f" ({printable(str(each.spot))})" if each.spot else ""
        lines.append(f"{each.label}: {each.text}{place}")
    properties["title"] = f"veriplan: {problem.code} ({problem.evidence})"
    return _command(problem.level, properties, "\n".join(lines))


def _command(level: Level, properties: dict[str, str], message: str) -> str:
    units = message.encode("utf-16-le")
    if len(units) > 2 * LONGEST_MESSAGE:
        message = units[: 2 * LONGEST_MESSAGE - 2].decode("utf-16-le", "ignore") + "…"
    pairs = ",".join(f"{key}={value.translate(_PROPERTY)}" for key, value in properties.items())
    return f"::{_COMMANDS[level]} {pairs}::{message.translate(_DATA)}\n"
