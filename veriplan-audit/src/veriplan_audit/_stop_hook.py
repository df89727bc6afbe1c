"""`veriplan stop-hook`. To a coding agent, exit 2 means "go on", and stderr is the reason."""

from __future__ import annotations

import io
import json
import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from veriplan import Target, find_root
from veriplan.cli import as_argument, complain, main
from veriplan.layout import active_changes, archived_changes
from veriplan_audit._change import opened
from veriplan_audit._contract import read_contract
from veriplan_audit._log import SEAL_FILE, Log
from veriplan_audit._past import changed_since, commit_of, folders_of, fork_point, git, text_at
from veriplan_audit._progress import Progress
from veriplan_plans.kiro.marks import is_optional

_ALLOW, _ERROR, _BLOCK = 0, 1, 2
_MOST_LINES, _MOST_COLUMNS = 12, 200
_TICK = re.compile(r"(?m)^\W*\d*\W*\[[xX]\]")


def run(args: Namespace) -> int:
    event = _event()
    if event is None:  # With the guard unread, blocking could go on for ever.
        advice = "To try it, run `echo '{}' | veriplan stop-hook`."
        complain("nothing was audited: a Stop hook needs a JSON object on stdin", advice)
        return _ERROR
    # Claude Code gives the first of these once a hook has sent it back, and Cursor the second.
    if event.get("stop_hook_active") or event.get("loop_count"):
        return _ALLOW
    root = _project_of(event)
    if root and args.since and not commit_of(root, args.since):
        complain(f"nothing was audited: `{args.since}` is not a commit of this repository")
        return _ERROR
    passed = [_audit(*each) for each in (_held(root, args) if root else ())]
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


def _project_of(event: dict[str, object]) -> Path | None:
    """Find the project that the agent is in now, unless it has wandered into another's."""
    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
    now = Path(os.path.abspath(str(event.get("cwd") or start)))
    related = now.is_relative_to(start) or len({_repository(now), _repository(start)}) == 1
    top = git(now, "rev-parse", "--show-toplevel") if related else ""
    # At the top of another worktree, the project may lie in a folder as it does in the first.
    twin = Path(top, git(start, "rev-parse", "--show-prefix")) if top else start
    places = (now, twin, start) if related else (start,)
    return next(filter(None, map(find_root, places)), None)


def _repository(folder: Path) -> Path:
    """Give what all worktrees of one repository share."""
    return (folder / git(folder, "rev-parse", "--git-common-dir")).resolve()


def _held(root: Path, args: Namespace) -> Iterator[tuple[Target, list[str]]]:
    """Yield each change to audit, with the options for that. Archiving releases none."""
    fork = args.since or fork_point(root)
    starts = [fork] if fork else list(filter(None, (commit_of(root), commit_of(root, "HEAD^"))))
    recent = {it: folders_of(root, changed_since(root, it)) for it in starts}
    for target in (*active_changes(root), *archived_changes(root)):
        since = [start for start, folders in recent.items() if target.folder in folders]
        if _was_sealed(target):
            if since or not target.archived or (not starts and _archived_lately(target)):
                yield target, []
        elif args.since is not None and since:
            if start := next((it for it in since if _finished_since(target, it, args)), None):
                yield target, ["--since", start]


def _was_sealed(target: Target) -> bool:
    """Ask the log too, so that deleting the seal is no way out. A sign-off alone is no seal."""
    if os.path.lexists(target.folder / SEAL_FILE):
        return True
    parts = (each for each in Log(target, None).files if each.is_file())
    return any(re.search(rb'"kind":"(?:seal|amend)"', each.read_bytes()) for each in parts)


def _archived_lately(target: Target) -> bool:
    """Outside git, only the date in its name tells."""
    return target.folder.name[:10] >= time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86400))


def _finished_since(target: Target, commit: str, args: Namespace) -> bool:
    """Whether it was archived since a commit, or its last box was ticked."""
    verifier = opened(target.root, args.plugins).verifier(target)
    plan = verifier.plan
    then = [text_at(target.root, commit, each.path) for each in plan.change.task_files]
    if target.archived:
        return not any(then)
    progress = Progress(verifier.model, read_contract(plan), None)
    owed = (at for at in verifier.model.leaves if not is_optional(plan.tasks[at]))
    ticks = sum(len(_TICK.findall(each.text)) for each in plan.change.task_files)
    return all(map(progress.is_finished, owed)) and ticks > len(_TICK.findall("\n".join(then)))


def _audit(target: Target, options: list[str]) -> bool:
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        code = main(["audit", str(target.folder), *options])
    if code:
        lines = [line[:_MOST_COLUMNS] for line in output.getvalue().splitlines() if line.strip()]
        if len(lines) > _MOST_LINES:
            problems = [line for line in lines if line.startswith(("✗", "~"))]
            lines = [*(problems or lines)[:_MOST_LINES], "Run it to see the rest."]
        command = " ".join(("veriplan audit", as_argument(target), *options))
        complain(f"`{command}` failed with exit code {code}", *lines)
    return not code
