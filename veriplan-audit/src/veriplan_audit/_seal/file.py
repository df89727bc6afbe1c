"""The seal's file: a chain of sealings, the digest of the last, and a signature."""

from __future__ import annotations

import json
import os
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

from veriplan_audit._key import digest, sign, signature_problem
from veriplan_audit._seal.compare import weakenings
from veriplan_audit._seal.terms import Entry

FORMAT_VERSION = 1

_EDITED = "the seal was edited"
_LAST_SECOND = 2**34


class BrokenSealError(Exception):
    """The seal cannot be trusted."""


def encode(entries: list[Entry], key: bytes | None) -> bytes:
    last = digest(entries[-1])
    mac = sign(f"seal {last}", key)
    data = {"format_version": FORMAT_VERSION, "digest": last, "mac": mac, "seals": entries}
    return json.dumps(data, indent=1).encode() + b"\n"


def load(path: Path, key: bytes | None) -> list[Entry]:
    """Read a seal and verify all of it. Digests are of values, so line ends do not matter."""
    entries, mac = load_unsigned(path)
    if problem := signature_problem(f"seal {digest(entries[-1])}", mac, key):
        raise BrokenSealError(f"the seal {problem}")
    return entries


def load_unsigned(path: Path) -> tuple[list[Entry], object]:
    """Read a seal and its signature, and verify all but that."""
    if not os.path.isfile(path):
        raise BrokenSealError("the seal is not a file")
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise BrokenSealError(f"cannot read the seal: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise BrokenSealError(f"{_EDITED}: it is not JSON") from error
    if not isinstance(data, dict) or "format_version" not in data:
        raise BrokenSealError(_EDITED)
    if data["format_version"] != FORMAT_VERSION:
        raise BrokenSealError("the seal is in a format that this version of veriplan does not know")
    entries: list[Entry] = data.get("seals", [])
    if not (entries and _fits(entries, list[Entry]) and all(map(_is_sound, entries))):
        raise BrokenSealError(_EDITED)
    links = [*(entry["previous"] for entry in entries), data.get("digest")]
    if links != [None, *map(digest, entries)]:
        raise BrokenSealError(f"{_EDITED}: it does not match its digest")
    for old, new in pairwise(entries):
        if new["reason"] is None and (loss := next(weakenings(old["terms"], new["terms"]), None)):
            raise BrokenSealError(f"{_EDITED}: {loss}, with no amendment")
    return entries, data.get("mac")


def _fits(value: Any, kind: Any) -> bool:
    """Whether a JSON value has the annotated type."""
    if is_typeddict(kind):
        fields = _fields(kind)
        same = isinstance(value, dict) and value.keys() == fields.keys()
        return same and all(_fits(value[name], each) for name, each in fields.items())
    if (origin := get_origin(kind)) in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return type(value) is origin and all(_fits(item, get_args(kind)[-1]) for item in items)
    return isinstance(value, kind)


_fields = cache(get_type_hints)


def _is_sound(entry: Entry) -> bool:
    """Whether its time is one, its order has no cycle, and its paths stay in the project."""
    pins = entry["terms"]["pins"]
    try:
        TopologicalSorter(entry["terms"]["waits"]).prepare()
    except CycleError:
        return False
    return 0 <= entry["time"] < _LAST_SECOND and not any(
        "\0" in name or {"", ".."}.intersection(name.split("/"))
        for name in (*pins["files"], *pins["sections"], *pins["absent"], *pins["closed"])
    )
