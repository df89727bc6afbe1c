"""Lines that look like a task's bullets, but were not read as such.

`check` runs this on every plan, so the contract's reader is loaded only if a line names a key.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from veriplan import Document, Finding, Location, Plan, Rule, Unread
from veriplan_plans.markdown.running_text import paragraphs, visible

KEYS = ("verify-once", "verify", "manual", "exists", "existed", "covers", "protect")
_LOOKALIKES = ("project", "annual", "expected", "existing", "exited")

_LEAD = re.compile(r"[\s>#]*(?:(?:[-*+•–—]|\d{1,9}[.)])\s*){0,3}(?:\[.?\]\s*)?[*_]{0,2}")
_BEFORE_COLON = re.compile(r"([^:：`]{3,12}?)[*_ ]{0,4}[:：][*_]{0,2}\s*")
_BEFORE_SPACE = re.compile(rf"({'|'.join(KEYS)})[*_]{{0,2}}[^\s`]?(?:\s+|(?=`))", re.IGNORECASE)
_ONE_SPAN = re.compile(r"`+[^`]+`+\s*(?:[(（].*[)）])?[.。]?")
_INLINE = re.compile(
    r"\b(?i:verify(?:-once)?)[*_]{0,2}[:：][*_]{0,2} *(?=`)"
    r"|(?:[(（]|[-*+;,.] )[*_]{0,2}manual[*_]{0,2}[:：]"
)
_MARGIN = re.compile(r"^[ \t#]+", re.MULTILINE)
_ONLY_TEXT = "If it is only text, put it in a code span or a fenced block."

UNREAD_CHECK = Rule(
    code="unread-check",
    severity="warning",
    cause="A `verify:`, `manual:` or `covers:` line, or another of the audit's, was not read.",
    reason="The work is not held to it, so `seal`, `run` and `audit` refuse the plan.",
    place="tasks",
    bad="## 1. Build\n- [ ] 1.1 Parse dates\n- verify: `pytest tests/test_dates.py`",
    good="## 1. Build\n- [ ] 1.1 Parse dates\n  - verify: `pytest tests/test_dates.py`",
)


@lru_cache(maxsize=1024)
def key_meant(word: str) -> str | None:
    """Give the key that a word is, or is one slip away from."""
    near = get_close_matches(word.lower(), KEYS, n=1, cutoff=0.82)
    return near[0] if near and word.lower() not in _LOOKALIKES else None


def unread_checks(plan: Plan) -> Iterator[Finding]:
    suspects = {
        Location(document.path, number): line
        for document in plan.change.task_files
        for number, line in enumerate(document.text.split("\n"), 1)
        if _leading_key(line) or _INLINE.search(line)
    }
    if not (suspects and plan.tasks):
        return
    from veriplan_audit._contract import read_contract  # noqa: PLC0415

    contract = read_contract(plan)
    commands = {check.command for duty in contract.duties.values() for check in duty.checks}
    errors = {_line_of(each.location): each for each in contract.errors if each.location}
    bullets = {_line_of(bullet.location) for task in plan.tasks for bullet in task.bullets}
    read = {*map(_line_of, contract.read), *(_line_of(task.location) for task in plan.tasks)}
    running = {place for document in plan.change.task_files for place in _running_text(document)}
    beside_manual = {
        _line_of(bullet.location)
        for duty in contract.duties.values()
        for bullet in (duty.task.bullets if duty.manual else ())
    }
    for place in sorted({*errors, *(suspects.keys() & running)}):
        line = suspects.get(place, "")
        key, rest = _leading_key(line) or ("", "")
        # Many plans say "Verify: the page loads" to people. With no check at all, that is prose.
        is_plain = key.startswith("verify") and (_ONE_SPAN.fullmatch(rest) or "- verify:" in line)
        if not (commands or is_plain or place in beside_manual):
            continue
        if error := errors.get(place):
            yield _finding(error.message, error.fix, place)
        elif key and place not in read:
            fault = "is not spelt as one" if place in bullets else "belongs to no task"
            message = f"this looks like a `{key}:` bullet, but {fault}"
            yield _finding(message, _how_to_write(key), place)
        elif inline := _inline_key(line, commands):
            message = f"this `{inline}:` is in the middle of a line, so it is not read"
            yield _finding(message, _how_to_write(inline), place)


def _finding(message: str, fix: str, place: Location) -> Finding:
    return UNREAD_CHECK.finding(message, place, f"{fix} {_ONLY_TEXT}", unread=Unread("task", ()))


def _how_to_write(key: str) -> str:
    value = "`command`" if key.startswith("verify") else "..."
    return f'Write "- {key}: {value}" on a line of its own, indented as far as its task\'s box.'


def _line_of(place: Location) -> Location:
    return Location(place.file, place.line)


def _leading_key(line: str) -> tuple[str, str] | None:
    """Find the key that a line seems to start with, and what follows that."""
    start = lead.end() if (lead := _LEAD.match(line)) else 0
    if (found := _BEFORE_COLON.match(line, start)) and (key := key_meant(found[1])):
        return key, line[found.end() :].strip()
    if found := _BEFORE_SPACE.match(line, start):
        rest = line[found.end() :].strip()
        # With its colon lost, a key is told from a sentence's first word by what surrounds it.
        if _ONE_SPAN.fullmatch(rest) or (found[1] == "manual" and line[:start].strip()):
            return found[1].lower(), rest
    return None


def _inline_key(line: str, commands: set[str]) -> str | None:
    """Find a key after other text. A title may quote a command that is checked anyway."""
    shown, start = visible(line), lead.end() if (lead := _LEAD.match(line)) else 0
    for found in _INLINE.finditer(line, start + 1):
        if shown.startswith(found[0], found.start()):
            if "manual" in found[0]:
                return "manual"
            if line[found.end() :].lstrip("`").partition("`")[0].strip() not in commands:
                return "verify"
    return None


def _running_text(document: Document) -> Iterator[Location]:
    """List the lines outside fences and comments. Markdown takes one indented too far for code."""
    flush = Document(document.path, _MARGIN.sub("", document.text))
    for paragraph in (*paragraphs(document), *paragraphs(flush)):
        yield from (Location(document.path, line) for _, line, _ in paragraph.anchors)
