"""Keeping output off what is sealed, and warning of an edit that would break a seal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from veriplan import Change, InputError, Target, Verifier, as_written, find_targets
from veriplan.cli import as_argument
from veriplan_audit._change import opened
from veriplan_audit._code import at_code, named_from
from veriplan_audit._contract import read_contract
from veriplan_audit._log import HEAD_FILE, LOG_FILE
from veriplan_audit._seal import SEAL_FILE
from veriplan_audit._seal.compare import weakenings
from veriplan_audit._seal.coverage import coverage
from veriplan_audit._seal.file import BrokenSealError, load_unsigned
from veriplan_audit._seal.paths import path_of
from veriplan_audit._seal.take import take_terms
from veriplan_audit._seal.terms import Terms

_BOX = re.compile(r"\[[ xX]\]")


def sealed_files(target: Target) -> Iterator[Path]:
    """List the seal, the log and, until the change is archived, the files that the seal pins."""
    yield from (target.folder / name for name in (SEAL_FILE, LOG_FILE, HEAD_FILE))
    if target.folder.parent.name != "archive":
        with suppress(BrokenSealError):
            entries, _ = load_unsigned(target.folder / SEAL_FILE)
            code = at_code(target)
            yield from (path_of(code, name) for name in entries[-1]["terms"]["pins"]["files"])


def warnings(root: Path, contents: Mapping[str, bytes]) -> Iterator[str]:
    for target in _targets(root, contents):
        with suppress(BrokenSealError):  # There is none, or no edit can make it worse.
            entries, _ = load_unsigned(target.folder / SEAL_FILE)
            if losses := list(_losses(target, entries[-1]["terms"], contents)):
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


def _losses(target: Target, sealed: Terms, contents: Mapping[str, bytes]) -> Iterator[str]:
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
    terms = take_terms(target, verifier, contract, coverage(verifier, contract), sealed)
    return weakenings(sealed, terms)
