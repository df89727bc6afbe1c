"""The record of a passing audit, which `veriplan coverage` takes as evidence.

A record that is out of date gives no link at all. A stale link would hold back a requirement
that other tests prove, until the next audit.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from veriplan import Cache, Change, Link, Target, Verifier
from veriplan_audit._audit.rerun import watched
from veriplan_audit._audit.results import Audit
from veriplan_audit._key import digest

FORMAT_VERSION = 1


def _key(change: Change) -> tuple[object, ...]:
    return "audit", FORMAT_VERSION, change.folder


def _state(change: Change, protected: Iterable[str]) -> str:
    """Hash the plan and the workspace."""
    root = change.root
    files = watched(Target(root, root / change.folder), protected) if root else {}
    return digest([[(each.path, each.text) for each in change.documents], files])


def remember(audit: Audit, verifier: Verifier) -> None:
    if not verifier.cache:
        return
    links = [
        (f"audit {audit.tasks[at].task.label}", row.requirement.id)
        for row in audit.requirements
        for at in row.tasks
        if row.standing == audit.tasks[at].standing == "proven"
    ]
    change = verifier.plan.change
    state = _state(change, audit.protected)
    verifier.cache.put(
        {"state": state, "protected": audit.protected, "links": links}, *_key(change)
    )


def forget(change: Change) -> None:
    """Withdraw an earlier pass. `--no-cache` does not stop this: it would outlive a failure."""
    cache = Cache(change.root)
    if cache.get(*_key(change)):
        cache.put(None, *_key(change))


def evidence(change: Change) -> Iterator[Link]:
    record = Cache(change.root).get(*_key(change))
    if record and record["state"] == _state(change, record["protected"]):
        for test, requirement in record["links"]:
            yield Link(test, requirement, outcome="passed")
