"""Holding a change to its seal."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from veriplan import Target, Verifier
from veriplan_audit._code import at_code, named_from
from veriplan_audit._contract import Contract, read_contract
from veriplan_audit._key import digest
from veriplan_audit._log import Reading
from veriplan_audit._seal import SEAL_FILE
from veriplan_audit._seal.compare import additions, weakenings
from veriplan_audit._seal.coverage import coverage
from veriplan_audit._seal.file import BrokenSealError, load
from veriplan_audit._seal.paths import path_of
from veriplan_audit._seal.take import take_terms
from veriplan_audit._seal.terms import Entry, Terms

NEVER_SEALED = "there is no seal; run `veriplan seal`"
RESTORE_SEAL = "Set the right key, or restore the seal from version control."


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
    now = take_terms(target, verifier, contract, state.coverage, sealed)
    losses = [loss for entry in state.in_force for loss in weakenings(entry["terms"], now)]
    if losses and (plain := read_contract(verifier.plan, plain_only=True)).read != contract.read:
        # An older seal left out bullets such as `manual：`, so they are not new to it.
        older = take_terms(target, verifier, plain, state.coverage, sealed)
        losses = [loss for entry in state.in_force for loss in _losses(entry, now, older)]
    state.weakened = list(dict.fromkeys(losses))
    state.unsealed = list(additions(sealed, now))
    pins, code = now["pins"], at_code(target)
    paths = {path_of(code, name) for name in (*pins["files"], *pins["sections"], *pins["absent"])}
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
