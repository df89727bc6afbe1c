"""For coding agents: the files that `veriplan init --agent` installs, and the Stop hook in them.

To the agent, exit 2 from the hook means "go on", and stderr is the reason.
"""

from __future__ import annotations

import io
import json
import os
import re
import sys
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from importlib.resources import files
from pathlib import Path
from typing import Any

from veriplan import AgentFile, InputError, Location, Target, find_root, find_targets
from veriplan.cli import as_argument, complain, main
from veriplan_audit._log import SEAL_FILE, Log

_SKILL = ".claude/skills/veriplan/SKILL.md"
_SETTINGS = ".claude/settings.json"
_OURS = "Written by `veriplan init --agent`"
_COMMAND = "veriplan stop-hook"
# A veriplan that lacks the command exits 2 for bad usage, which would block every stop.
_HOOK = {
    "type": "command",
    "command": f"{_COMMAND} --help >/dev/null || exit 1; {_COMMAND}",
    "timeout": 600,
}


def _skill(text: str) -> str:
    if text.strip() and _OURS not in text:
        fix = "Rename its folder. Nothing was written."
        raise InputError("this skill was not written by veriplan", fix, Location(_SKILL))
    return _ended_like(text, (files(__package__) / "SKILL.md").read_text(encoding="utf-8"))


def _settings(text: str) -> str:
    """Add the hook, unless some Stop hook calls the command already, in whatever way."""
    try:
        settings = json.loads(text, object_pairs_hook=_unique) if text.strip() else {}
        hooks = _expect(settings, dict, "this file").setdefault("hooks", {})
        groups = _expect(_expect(hooks, dict, "`hooks`").setdefault("Stop", []), list, "`Stop`")
        for group in groups:
            listed = _expect(group, dict, "an entry of `Stop`").get("hooks", [])
            for hook in _expect(listed, list, "`hooks` under `Stop`"):
                if _COMMAND in str(_expect(hook, dict, "a Stop hook").get("command")):
                    return text
        groups.append({"hooks": [_HOOK]})
        indent = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
        merged = json.dumps(settings, indent=indent, ensure_ascii=False, allow_nan=False)
    except json.JSONDecodeError as error:
        raise _refusal(f"cannot read this as JSON: {error.msg}", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise _refusal(f"cannot read this as JSON: {error}") from error
    # Half of a surrogate pair can be written only as the escape that it was read from.
    return _ended_like(text, merged.encode(errors="backslashreplace").decode() + "\n")


def _ended_like(old: str, new: str) -> str:
    return new.replace("\n", "\r\n") if "\r\n" in old else new


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    values: dict[str, object] = {}
    for key, value in pairs:
        if key in values:
            raise _refusal(f"`{key}` is set twice")
        values[key] = value
    return values


def _expect(value: object, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise _refusal(f"{name} is not {'a list' if kind is list else 'an object'}")
    return value


def _refusal(message: str, line: int | None = None) -> InputError:
    location = Location(_SETTINGS, line) if line else Location(_SETTINGS)
    return InputError(message, "Fix it, and run this again. Nothing was written.", location)


AGENT_FILES = (AgentFile(_SKILL, _skill), AgentFile(_SETTINGS, _settings))

_ALLOW, _ERROR, _BLOCK = 0, 1, 2
_MOST_LINES, _MOST_COLUMNS = 12, 200


def stop_hook(_: Namespace) -> int:
    event = _event()
    if event is None:  # With the guard unread, blocking could go on for ever.
        advice = "To try it, run `echo '{}' | veriplan stop-hook`."
        complain("nothing was audited: a Stop hook needs a JSON object on stdin", advice)
        return _ERROR
    if event.get("stop_hook_active"):
        return _ALLOW
    root = _project_of(event)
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


def _project_of(event: dict[str, object]) -> Path | None:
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
