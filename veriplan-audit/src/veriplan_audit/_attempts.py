"""The log's tries, for other plugins."""

from __future__ import annotations

from veriplan import Attempt, Change, Target
from veriplan_audit._key import audit_key
from veriplan_audit._log import Log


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
