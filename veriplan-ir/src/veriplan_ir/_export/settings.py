"""A change's `veriplan.yaml`, on its way into the IR and out of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from veriplan import (
    MAX_NESTING,
    Change,
    Document,
    InputError,
    Location,
    Phase,
    Plan,
    Plugins,
    Settings,
    Task,
    Verifier,
    hookimpl,
    written_as,
)
from veriplan.model import change_settings
from veriplan_ir._export.records import Record, dump, load_any

_MOST_VALUES = 100_000
_OWN_KEYS = ("state", "tools")


def exported_settings(change: Change) -> dict[str, Any]:
    """Give the IR's `state`, `tools` and `settings`. Raise `InputError` if they are unreadable."""
    file = change_settings(change)
    values = dict(file.values)
    _refuse_unwritable(values, Location(file.document.path))
    if values and (fault := _fault_in(file.document)):
        raise fault
    state = values.pop(written_as(file, "state"), None) or {}
    tools = values.pop(written_as(file, "tools"), None) or []
    return {
        "state": state,
        "tools": [tools] if isinstance(tools, str) else tools,
        "settings": values,
    }


def settings_files(ir: Record) -> tuple[Document, ...]:
    """Stand in for the `veriplan.yaml` that every stage looks in, if the IR has any settings.

    Nobody can open the stand-in, so a fault in it is raised now, at its place in the IR.
    """
    settings = ir.get("settings") or Record(ir.location)
    if any(key in settings for key in _OWN_KEYS):
        message = "`state` and `tools` do not belong under `settings`"
        raise ir.fault("settings", message, "Move them to the top level.")
    values = Record(ir.location)
    values.update({key: ir[key] for key in _OWN_KEYS if ir.get(key)} | settings)
    values.places = ir.places | settings.places
    if not values:
        return ()
    document = Document(f"{ir.location.file}/veriplan.yaml", dump(values))
    if fault := _fault_in(document):
        lines = (place.line for place in _key_places(load_any(document)))
        true_places = dict(zip(lines, _key_places(values), strict=True))
        place = fault.location and true_places.get(fault.location.line)
        raise InputError(fault.message, fault.fix, place or ir.location)
    return (document,)


def _fault_in(document: Document) -> InputError | None:
    """Ask the stages that read these settings, by checking them with a plan of one task."""
    top = Location(document.path)
    phase = Phase("1", "", "", top, tasks=(Task("1.1", "", top),))
    plan = Plan(Change("", "", others=(document,)), (phase,))
    for finding in verifier_for(plan).findings:
        place = finding.location
        if finding.code == "unreadable-input" and place and place.file == document.path:
            return InputError(finding.message, finding.fix or "", place)
    return None


def _key_places(value: object) -> Iterator[Location]:
    if isinstance(value, Record):
        for key, inner in value.items():
            yield value.place(key)
            yield from _key_places(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _key_places(inner)


def _refuse_unwritable(values: object, place: Location) -> None:
    """The IR has no tags, and writes each alias out in full."""
    pending, size = [(values, 2)], 0
    while pending:
        value, depth = pending.pop()
        if isinstance(value, dict | list):
            size += len(value)
            inner = value.values() if isinstance(value, dict) else value
            pending += ((each, depth + 1) for each in inner)
        if isinstance(value, set | bytes | tuple):
            raise InputError("the IR takes no tagged values", "Write plain values.", place)
        if size > _MOST_VALUES or depth > MAX_NESTING:
            limits = f"{_MOST_VALUES:,} values or {MAX_NESTING} levels of nesting"
            message = f"with its aliases written out, this passes the limit of {limits}"
            raise InputError(message, "Use fewer aliases.", place)


@dataclass(eq=False)
class _Parsed:
    """A plugin that hands the later stages a plan that is already read."""

    plan: Plan

    @hookimpl(tryfirst=True)
    def veriplan_parse(self) -> Plan:
        return self.plan


def verifier_for(plan: Plan) -> Verifier:
    """Make a verifier that parses nothing and starts no model checker."""
    return Verifier(Change(plan.name, ""), Settings(stage="grounding"), Plugins([_Parsed(plan)]))
