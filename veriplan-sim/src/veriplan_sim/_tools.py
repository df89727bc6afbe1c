"""The `tools:` of a change's veriplan.yaml, and odds as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan import Change, InputError
from veriplan.state import change_settings

_ODDS = re.compile(r"(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9}) ?(%?)")


def read_odds(text: str) -> float | None:
    """Read `90%` or `0.9`."""
    if not (found := _ODDS.fullmatch(text.strip())):
        return None
    odds = float(found[1]) / (100 if found[2] else 1)
    return odds if odds <= 1 else None


def read_tools(change: Change) -> dict[str, float | None]:
    """Give each listed tool with its odds, if it has any. Raise `InputError` for a bad entry."""
    file = change_settings(change)
    tools = {}
    for name, written in _entries(file.values.get("tools")):
        odds = read_odds(str(written)) if isinstance(written, str | int | float) else None
        if not isinstance(name, str) or (odds is None and written is not None):
            fix = "Write `- docker`, or `- docker: 95%` with odds from 0% to 100%."
            place = file.locate(name if isinstance(name, str) else "tools")
            raise InputError("cannot read this tool", fix, place)
        tools[name] = odds
    return tools


def _entries(listed: object) -> Iterator[tuple[object, object]]:
    """Read `- name`, `- name: 90%`, `- {name: x, success: 90%}`, or a mapping of the same."""
    if listed is None:
        return
    for entry in listed if isinstance(listed, list) else [listed]:
        if not isinstance(entry, dict):
            yield entry, None
        elif "name" in entry:
            yield entry["name"], entry.get("success")
        else:
            for name, detail in entry.items():
                yield name, detail.get("success", detail) if isinstance(detail, dict) else detail
