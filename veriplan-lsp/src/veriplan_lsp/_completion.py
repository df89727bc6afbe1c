"""Task ids, keywords, notes and markers."""

from __future__ import annotations

import re
from dataclasses import replace

from lsprotocol import types
from lsprotocol.types import CompletionItemKind as Kind

from veriplan import Location
from veriplan.wording import narrow
from veriplan_lsp._workspace import Snapshot

_Offers = dict[Kind, dict[str, str]]
"""For each kind of item, the texts to insert and what each means."""

_KEYWORDS = {
    "SHALL": "a promise",
    "MUST": "a promise",
    "MUST NOT": "a promise that something does not happen",
    "SHOULD": "a promise whose violation is only a warning",
    "MAY": "no promise",
    "BEFORE": "A SHALL complete BEFORE B",
    "AFTER": "B SHALL run only AFTER A succeeds",
    "CONCURRENTLY WITH": "A SHALL run CONCURRENTLY WITH B",
    "AT MOST ONE of": "AT MOST ONE of A, B SHALL be active",
    "IF": "IF A fails THEN B SHALL run",
    "THEN": "IF A fails THEN B SHALL run",
    "WHEN": "the trigger of a scenario",
    "ALWAYS": "A SHALL ALWAYS run",
    "WITHIN": "A SHALL complete WITHIN 2 days",
}
_NOTES = {
    "after: ": "waits for these tasks",
    "needs: ": "waits for these, and is skipped unless all succeeded",
    "on-failure: ": "waits for these, and is skipped unless one failed",
    "unless: ": "waits for these, and is skipped if one ran",
    "stop-on-failure": "if it fails, all that wait for it are skipped, but for handlers and always",
    "continue-on-failure": "its failure stops nothing, whatever its heading says",
    "always": "no stop skips it",
    "retries: ": "how many more tries it has, such as 2",
    "takes: ": "a duration, such as 2h or 1d-3d",
    "success: ": "the odds, such as 90%",
    "reads: ": "what it reads",
    "writes: ": "what it writes",
    "sets: ": "a value that it sets on success, such as version=2",
    "requires: ": "a value that it relies on, such as version>=2",
}
_MARKERS = {
    "concurrent": "its tasks do not wait for each other",
    "after: ": "waits for these phases, or none, instead of the one above",
    "stop-on-failure": "a failure of one of its tasks skips all that wait for that task",
    "continue-on-failure": "a failure of one of its tasks stops nothing",
    "always": "no stop skips its tasks",
    "needs: ": "its tasks are skipped unless these phases or tasks succeeded",
    "on-failure: ": "its tasks are skipped unless one of these phases or tasks failed",
    "unless: ": "its tasks are skipped if one of these phases or tasks ran",
    "retries: ": "how many more tries each of its tasks has",
}
_STATES = dict.fromkeys("pending active succeeded failed skipped done".split(), "a task's state")
_WORD = re.compile(r"[A-Za-z0-9_.]*(?:-no)?(?:-pots|-eunitnoc)?")
"""Matched against a reversed line, so `-no-pots` is the start of `stop-on-failure`."""
_ORDER_NOTE = re.compile(r"\s*(?:after:|needs:|on-failure:|unless:|depends on)", re.IGNORECASE)


def complete(snapshot: Snapshot, place: Location) -> list[types.CompletionItem]:
    text = snapshot.text(place.file)
    before = narrow(text.line(place.line)[: place.column - 1])
    typed = word[0][::-1] if (word := _WORD.match(before[::-1])) else ""
    lead = before.removesuffix(typed)
    span = text.range(replace(place, column=len(lead) + 1), place)
    among_tasks = any(each.path == place.file for each in snapshot.plan.change.task_files)
    offer = _in_tasks if among_tasks else _in_text
    return [
        types.CompletionItem(
            label=name.strip(),
            kind=kind,
            detail=detail,
            sort_text=f"{kind.value:02}{at:06}",
            text_edit=types.TextEdit(span, name),
        )
        for kind, offers in offer(snapshot, place, lead, typed).items()
        for at, (name, detail) in enumerate(offers.items())
    ]


def _in_tasks(snapshot: Snapshot, place: Location, lead: str, typed: str) -> _Offers:
    """Offer markers on a heading, and keys and ids in a note. `typed` follows `lead`."""
    if lead.startswith("#"):
        marker = re.split(r"[\[;]", lead)[-1]
        if lead.rfind("[") <= lead.rfind("]") or marker.lower().strip().startswith("after"):
            return {}
        if _ORDER_NOTE.match(marker):
            phases = {it.id: it.title for it in snapshot.plan.phases if it.id[0].isdigit()}
            return {Kind.Module: phases} | _ids(snapshot, place, "")
        return {} if marker.strip() else {Kind.Keyword: _MARKERS}
    if lead.rfind("(") <= lead.rfind(")"):
        return {}
    note = re.split(r"[(;]", lead)[-1]
    if _ORDER_NOTE.match(note):
        return _ids(snapshot, place, "T" if typed.lower().startswith("t") else "")
    return {} if note.strip() else {Kind.Property: _NOTES}


def _in_text(snapshot: Snapshot, place: Location, lead: str, typed: str) -> _Offers:
    if typed[:1].isdigit():
        return _ids(snapshot, place, "") if lead.lower().endswith(("task ", "tasks ")) else {}
    offers = _ids(snapshot, place, "T")
    if _in_formula(snapshot, place):
        offers[Kind.Function] = _STATES
    elif any(spec.path == place.file for _, spec in snapshot.plan.change.specs):
        offers[Kind.Keyword] = _KEYWORDS
    return offers


def _ids(snapshot: Snapshot, place: Location, prefix: str) -> _Offers:
    """Offer every task but the one on this line."""
    others = {
        f"{prefix}{task.id}": task.text
        for task in snapshot.plan.tasks
        if task.id and (task.location.file, task.location.line) != (place.file, place.line)
    }
    return {Kind.Reference: others}


def _in_formula(snapshot: Snapshot, place: Location) -> bool:
    text = snapshot.text(place.file)
    above = (text.line(number).strip() for number in range(place.line - 1, 0, -1))
    fence = next((line for line in above if line.startswith(("```", "~~~"))), "")
    return fence.strip("`~ ").lower() in ("ltl", "ctl", "invariant")
