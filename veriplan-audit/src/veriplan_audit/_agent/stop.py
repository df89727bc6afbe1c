"""`veriplan stop-hook`. To the agent, exit 2 means "go on", and stderr is the reason."""

from __future__ import annotations

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from veriplan import Target, find_root, find_targets
from veriplan.cli import as_argument, complain, main
from veriplan_audit._log import Log
from veriplan_audit._seal import SEAL_FILE

_ALLOW, _ERROR, _BLOCK = 0, 1, 2
_MOST_LINES, _MOST_COLUMNS = 12, 200


def stop_hook() -> int:
    event = _event()
    if event is None:  # With the guard unread, blocking could go on for ever.
        advice = "To try it, run `echo '{}' | veriplan stop-hook`."
        complain("nothing was audited: a Stop hook needs a JSON object on stdin", advice)
        return _ERROR
    if event.get("stop_hook_active"):
        return _ALLOW
    root = _project(event)
    sealed = filter(_was_sealed, find_targets([], root) if root else ())
    passed = [_audit(target) for target in sealed]
    if all(passed):
        return _ALLOW
    complain("finish the work, or tell the user what is not proven. Do not weaken a check.")
    return _BLOCK


def _event() -> dict[str, object] | None:
    if not sys.stdin or sys.stdin.isatty():
        return None
    try:
        event = json.loads(sys.stdin.buffer.read())
    except (OSError, ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None


def _project(event: dict[str, object]) -> Path | None:
    """Find the project where the agent started or, in a monorepo, the one that it is in now."""
    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
    now = Path(os.path.abspath(str(event.get("cwd") or start)))
    return find_root(start) or (find_root(now) if now.is_relative_to(start) else None)


def _was_sealed(target: Target) -> bool:
    """Count a log too, so that deleting the seal is no way out."""
    return os.path.lexists(target.folder / SEAL_FILE) or Log(target, None).exists


def _audit(target: Target) -> bool:
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        code = main(["audit", str(target.folder)])
    if code:
        lines = [line[:_MOST_COLUMNS] for line in output.getvalue().splitlines() if line.strip()]
        if len(lines) > _MOST_LINES:
            problems = [line for line in lines if line.startswith(("✗", "~"))]
            lines = [*(problems or lines)[:_MOST_LINES], "Run it to see the rest."]
        complain(f"`veriplan audit {as_argument(target)}` failed with exit code {code}", *lines)
    return not code
