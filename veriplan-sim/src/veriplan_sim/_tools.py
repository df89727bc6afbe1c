"""The `tools:` of a change's veriplan.yaml, and odds as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from veriplan import InputError, YamlFile, written_as

_ODDS = re.compile(r"(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9}) ?(%?)")


def read_odds(text: str) -> float | None:
    """Read `90%` or `0.9`."""
    if not (found := _ODDS.fullmatch(text.strip())):
        return None
    odds = float(found[1]) / (100 if found[2] else 1)
    return odds if odds <= 1 else None


def tools_in(file: YamlFile) -> dict[str, float | None]:
    """Give each listed tool with its odds, if it has any. Raise `InputError` for a bad entry."""
    tools, key = {}, written_as(file, "tools")
    for name, written in _entries(file, key):
        odds = read_odds(str(written)) if isinstance(written, str | int | float) else None
        if not isinstance(name, str) or (odds is None and written is not None):
            fix = "Write `- docker`, or `- docker: 95%` with odds from 0% to 100%."
            place = file.locate(key, str(name))
            raise InputError("cannot read this tool", fix, place)
        tools[name] = odds
    return tools


def _entries(file: YamlFile, key: str) -> Iterator[tuple[object, object]]:
    """Read `- name`, `- name: 90%`, `- {name: x, success: 90%}`, or a mapping of the same."""
    if (listed := file.values.get(key)) is None:
        return
    for entry in listed if isinstance(listed, list) else [listed]:
        if not isinstance(entry, dict):
            yield entry, None
        elif "name" in entry:
            _refuse_other_keys(entry, ("name", "success"), file, key)
            yield entry["name"], entry.get("success")
        else:
            for name, detail in entry.items():
                if isinstance(detail, dict):
                    _refuse_other_keys(detail, ("success",), file, key, str(name))
                yield name, detail.get("success") if isinstance(detail, dict) else detail


def _refuse_other_keys(
    given: Iterable[object], known: tuple[str, ...], file: YamlFile, *path: str
) -> None:
    for key in map(str, given):
        if key not in known:
            fix = "A tool has only a name and odds, as in `{name: docker, success: 95%}`."
            raise InputError(f"`{key}` is not a setting of a tool", fix, file.locate(*path, key))
