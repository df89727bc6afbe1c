"""The seal's file, and holding a change and its edits to it.

The file has a chain of sealings, the digest of the last, and a signature.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

from veriplan import Change, InputError, Target, Verifier, as_written, find_targets
from veriplan.cli import as_argument
from veriplan_audit._change import at_code, named_from, opened
from veriplan_audit._contract import Contract, coverage, read_contract
from veriplan_audit._log import (
    SEAL_FILE,
    Log,
    Reading,
    digest,
    sign,
    signature_problem,
)
from veriplan_audit._seal.pins import Pins, path_of
from veriplan_audit._seal.terms import Entry, Terms, additions, pinned_files, take_terms, weakenings

FORMAT_VERSION = 2
"""Version 1 pinned whole files only. Its sealings stay as they are, and new ones follow them."""
_EDITED = "the seal was edited"
_LAST_SECOND = 2**34
NEVER_SEALED = "there is no seal; run `veriplan seal`, or audit with `--since REF`"
RESTORE_SEAL = "Set the right key, or restore the seal from version control."
_BOX = re.compile(r"\[[ xX]\]")


class BrokenSealError(Exception):
    """The seal cannot be trusted."""


def encode(entries: list[Entry], key: bytes | None) -> bytes:
    last = digest(entries[-1])
    mac = sign(f"seal {last}", key)
    data = {"format_version": FORMAT_VERSION, "digest": last, "mac": mac, "seals": entries}
    return json.dumps(data, indent=1).encode() + b"\n"


def load(path: Path, key: bytes | None) -> list[Entry]:
    """Read a seal and verify all of it. Digests are of values, so line ends do not matter."""
    entries, mac = _load_unsigned(path)
    if problem := signature_problem(f"seal {digest(entries[-1])}", mac, key):
        raise BrokenSealError(f"the seal {problem}")
    return entries


def _load_unsigned(path: Path) -> tuple[list[Entry], object]:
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
    if data["format_version"] not in (1, FORMAT_VERSION):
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
        same = isinstance(value, dict) and kind.__required_keys__ <= value.keys() <= fields.keys()
        return same and all(_fits(each, fields[name]) for name, each in value.items())
    if (origin := get_origin(kind)) in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return type(value) is origin and all(_fits(item, get_args(kind)[-1]) for item in items)
    return isinstance(value, kind)


_fields = cache(get_type_hints)


def _is_sound(entry: Entry) -> bool:
    """Whether its time is one, its order has no cycle, and its paths stay in the project."""
    pins, code = entry["terms"]["pins"], entry.get("code")
    if code and not re.fullmatch("[0-9a-f]*", code["commit"]):
        return False
    try:
        TopologicalSorter(entry["terms"]["waits"]).prepare()
    except CycleError:
        return False
    return 0 <= entry["time"] < _LAST_SECOND and not any(
        "\0" in name or {"", ".."}.intersection(name.split("/"))
        for name in (*_guarded(pins), *pins["closed"], *(code["edited"] if code else ()))
    )


def _guarded(pins: Pins) -> set[str]:
    return {*pinned_files(pins), *pins["sections"], *pins["absent"]}


@dataclass(slots=True)
class SealState:
    exists: bool
    contract: Contract
    """As the plan has it now."""
    coverage: dict[str, list[int]]
    """For every requirement, the positions of the tasks that it names or that cover it."""
    digest: str | None = None
    broken: list[str] = field(default_factory=list)
    """Why the seal cannot be trusted, or that there is none."""
    weakened: list[str] = field(default_factory=list)
    unsealed: list[str] = field(default_factory=list)
    """Additions since sealing, which are allowed."""
    inherited: list[str] = field(default_factory=list)
    """The sealed tests that the main branch has changed, which is allowed too."""
    amendments: list[tuple[float, str]] = field(default_factory=list)
    protected: list[str] = field(default_factory=list)
    """The pinned files that exist, by their paths from the project."""
    guarded: list[str] = field(default_factory=list)
    """Those, and the files that would change the checks by appearing."""
    entries: list[Entry] = field(default_factory=list)

    @property
    def in_force(self) -> list[Entry]:
        """The last amendment, or else the first seal, and all since."""
        amended = (at for at, entry in enumerate(self.entries) if entry["reason"] is not None)
        return self.entries[max(amended, default=0) :]

    def descends_from(self, approved: str) -> bool:
        """Whether this is the approved seal, or one that has only added to it.

        No key is needed for this to be sound. The digest is computed afresh from the stored terms,
        and `weakened` holds the change to those very terms, whatever was written after them.
        """
        return not self.broken and approved.strip().lower() in map(digest, self.in_force)


def last_recorded(reading: Reading) -> object:
    seals = (each for each in reversed(reading.records) if each.get("kind") in ("seal", "amend"))
    return next((record.get("digest") for record in seals), None)


def verify_seal(
    target: Target, verifier: Verifier, key: bytes | None, reading: Reading
) -> SealState:
    """Compare the seal with the log, the plan and the files. This runs nothing."""
    path, contract = target.folder / SEAL_FILE, read_contract(verifier.plan)
    state = SealState(os.path.lexists(path), contract, coverage(verifier, contract))
    recorded = last_recorded(reading)
    if not state.exists:
        deleted = "the seal was deleted: the evidence log recorded one"
        state.broken.append(deleted if recorded else NEVER_SEALED)
    else:
        try:
            state.entries = load(path, key)
        except BrokenSealError as error:
            state.broken.append(str(error))
    state.amendments = _amendments(state.entries, reading)
    if not state.entries:
        return state
    state.digest = digest(state.entries[-1])
    if recorded != state.digest and not reading.problem:
        state.broken.append(
            "the seal is not the one that the evidence log last recorded"
            if recorded
            else "the evidence log was deleted or replaced: it has no record of the seal"
        )
    sealed = state.entries[-1]["terms"]
    now, state.inherited = take_terms(target, verifier, contract, state.coverage, sealed)
    losses = [loss for entry in state.in_force for loss in weakenings(entry["terms"], now)]
    if losses and (plain := read_contract(verifier.plan, plain_only=True)).read != contract.read:
        # An older seal left out bullets such as `manual：`, so they are not new to it.
        older, _ = take_terms(target, verifier, plain, state.coverage, sealed)
        losses = [loss for entry in state.in_force for loss in _losses(entry, now, older)]
    state.weakened = list(dict.fromkeys(losses))
    state.unsealed = list(additions(sealed, now))
    pins, code = now["pins"], at_code(target)
    paths = {path_of(code, name) for name in _guarded(pins)}
    state.guarded = sorted(named_from(code.root, path) for path in paths)
    state.protected = [name for name in state.guarded if os.path.isfile(code.root / name)]
    return state


def _losses(entry: Entry, now: Terms, older: Terms) -> list[str]:
    """List what was weakened, unless nothing was by the older reading of the bullets."""
    return list(weakenings(entry["terms"], now)) if any(weakenings(entry["terms"], older)) else []


def _amendments(entries: list[Entry], reading: Reading) -> list[tuple[float, str]]:
    """Take them from the log too, which remembers those of a seal that was lost."""
    found = {
        str(record.get("digest")): (record["time"], str(record.get("reason")))
        for record in reading.records
        if record.get("kind") == "amend"
    }
    for entry in entries:
        if entry["reason"] is not None:
            found[digest(entry)] = entry["time"], entry["reason"]
    return sorted(found.values())


def sealed_files(target: Target) -> Iterator[Path]:
    """List the seal, the log and, until the change is archived, the files that the seal pins."""
    yield from (target.folder / SEAL_FILE, *Log(target, None).files)
    if not target.archived:
        with suppress(BrokenSealError):
            entries, _ = _load_unsigned(target.folder / SEAL_FILE)
            code = at_code(target)
            yield from (path_of(code, name) for name in pinned_files(entries[-1]["terms"]["pins"]))


def edit_warnings(root: Path, contents: Mapping[str, bytes]) -> Iterator[str]:
    """Warn of each seal that these new contents would break."""
    for target in _targets(root, contents):
        with suppress(BrokenSealError):  # There is none, or no edit can make it worse.
            entries, _ = _load_unsigned(target.folder / SEAL_FILE)
            if losses := list(_edit_losses(target, entries[-1]["terms"], contents)):
                more = f", and {len(losses) - 1} more" if losses[1:] else ""
                yield (
                    f"this edit breaks the seal of {target.folder.name}: {losses[0]}{more}\n"
                    "`run` and `audit` will refuse it until you undo the edit, or run "
                    f"`veriplan seal {as_argument(target)} --amend --reason TEXT`."
                )


def _targets(root: Path, names: Mapping[str, bytes]) -> list[Target]:
    """List the active changes, as any may pin a file, and an archived one that is being edited."""
    found = []
    for path in (root, *(root / name for name in names)):
        with suppress(InputError):
            found += find_targets([path], root)
    return [target for target in dict.fromkeys(found) if target.root == root]


def _edit_losses(target: Target, sealed: Terms, contents: Mapping[str, bytes]) -> Iterator[str]:
    code = at_code(target)
    for name in sealed["pins"]["files"]:
        if named_from(target.root, path_of(code, name)) in contents:
            yield f"the protected file {name} would change"
    before = target.read()
    after = target.read(
        {
            target.root / each.path: as_written(contents[each.path])
            for each in before.documents
            if each.path in contents
        }
    )
    if _without_ticks(before) != _without_ticks(after):
        already = set(_weakenings(target, before, sealed))
        yield from (each for each in _weakenings(target, after, sealed) if each not in already)


def _without_ticks(change: Change) -> list[str]:
    return [_BOX.sub("[ ]", document.text) for document in change.documents]


def _weakenings(target: Target, change: Change, sealed: Terms) -> Iterator[str]:
    verifier = Verifier(change, opened(target.root).settings)
    contract = read_contract(verifier.plan)
    terms, _ = take_terms(target, verifier, contract, coverage(verifier, contract), sealed)
    return weakenings(sealed, terms)
