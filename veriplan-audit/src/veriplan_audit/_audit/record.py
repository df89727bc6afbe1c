"""The record of a passing audit, which other commands take as evidence.

A record that is out of date gives no link at all. A stale link would hold back a requirement
that other tests prove, until the next audit.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from veriplan import Cache, Change, Link, Target
from veriplan_audit._audit.rerun import watched
from veriplan_audit._audit.results import Audit
from veriplan_audit._key import digest
from veriplan_audit._workspace import hashes, untracked_files

FORMAT_VERSION = 1


def _key(change: Change) -> tuple[object, ...]:
    return "audit", FORMAT_VERSION, change.folder


def _plan_hash(change: Change) -> str:
    return digest([(each.path, each.text) for each in change.documents])


def _state(root: Path, change: Change, guarded: Iterable[str]) -> str:
    """Hash the plan as it was read, and the workspace."""
    files = hashes(root, watched(root, change, guarded))
    return digest([[(each.path, each.text) for each in change.documents], files])


def remember(audit: Audit, root: Path, change: Change) -> None:
    links = [
        (f"audit {audit.tasks[at].task.label}", row.requirement.id)
        for row in audit.requirements
        for at in row.tasks
        if row.standing == audit.tasks[at].standing == "proven"
    ]
    guarded = [*audit.guarded, *untracked_files(root)]  # New work is often not in git yet.
    record = {"state": _state(root, change, guarded), "protected": guarded, "links": links}
    record["plan"] = _plan_hash(change)
    Cache(change.root).put(record, *_key(change))


def forget(change: Change) -> None:
    """Withdraw an earlier pass. `--no-cache` does not stop this: it would outlive a failure."""
    cache = Cache(change.root)
    if cache.get(*_key(change)):
        cache.put(None, *_key(change))


def evidence(change: Change) -> Iterator[Link]:
    root = change.root and Target(change.root, change.root / change.folder).code_root
    record = Cache(change.root).get(*_key(change))
    # An edited plan is told without hashing the workspace, as an editor asks at every key.
    if not (root and record) or record.get("plan") not in (None, _plan_hash(change)):
        return
    if record["state"] == _state(root, change, record["protected"]):
        for test, name in record["links"]:
            yield Link(test, name, outcome="passed", within=change.folder)
