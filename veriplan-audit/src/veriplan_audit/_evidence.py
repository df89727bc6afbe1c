"""What other commands learn from this plugin: the log's tries, and the record of a passing audit.

A record that is out of date gives no link at all. A stale link would hold back a requirement
that other tests prove, until the next audit.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from veriplan import Attempt, Cache, Change, Link, Target
from veriplan_audit._log import Log, audit_key, digest
from veriplan_audit._workspace import hashes, untracked_files, watched

if TYPE_CHECKING:  # Every check loads this module, and must not load the auditor.
    from veriplan_audit._audit.result import Audit

FORMAT_VERSION = 1


def attempts(change: Change) -> list[Attempt]:
    """List the tries that ran checks. Raise `InputError` if the log cannot be trusted."""
    if change.root is None:
        return []
    log = Log(Target(change.root, change.root / change.folder), audit_key(change.root))
    return [
        Attempt(record["task"], record["passed"], max(record["time"] - record["started"], 0))
        for record in log.trusted().records
        if record["kind"] == "try" and record["checks"]
    ]


def _cache_key(change: Change) -> tuple[object, ...]:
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
        if row.standing == audit.tasks[at].standing == "proven" and not audit.tasks[at].manual
    ]
    # New work is often not in git yet.
    guarded = [*(audit.seal.guarded if audit.seal else ()), *untracked_files(root)]
    record = {"state": _state(root, change, guarded), "protected": guarded, "links": links}
    record["plan"] = _plan_hash(change)
    Cache(change.root).put(record, *_cache_key(change))


def forget(change: Change) -> None:
    """Withdraw an earlier pass. `--no-cache` does not stop this: it would outlive a failure."""
    cache = Cache(change.root)
    if cache.get(*_cache_key(change)):
        cache.put(None, *_cache_key(change))


def audit_links(change: Change) -> Iterator[Link]:
    root = change.root and Target(change.root, change.root / change.folder).code_root
    record = Cache(change.root).get(*_cache_key(change))
    # An edited plan is told without hashing the workspace, as an editor asks at every key.
    if not (root and record) or record.get("plan") not in (None, _plan_hash(change)):
        return
    if record["state"] == _state(root, change, record["protected"]):
        for test, name in record["links"]:
            yield Link(test, name, outcome="passed", within=change.folder)
