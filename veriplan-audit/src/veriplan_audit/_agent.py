"""For coding agents: the files that `veriplan init --agent` installs."""

from __future__ import annotations

import json
import re
from importlib.resources import files
from typing import Any

from veriplan import AgentFile, InputError, Location

_SKILL = ".claude/skills/veriplan/SKILL.md"
_SETTINGS = ".claude/settings.json"
_OURS = "Written by `veriplan init --agent`"
_COMMAND = "veriplan stop-hook"
# A veriplan that lacks the command exits 2 for bad usage, which would block every stop.
_HOOK = {
    "type": "command",
    "command": f"{_COMMAND} --help >/dev/null || exit 1; {_COMMAND} --since",
    "timeout": 600,
}
_HOOK_WITHOUT_SINCE = str(_HOOK["command"]).removesuffix(" --since")
_CALLS_IT = re.compile(r"(?is)veriplan\b.*\bstop-hook\b")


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
        ours = []
        for group in groups:
            listed = _expect(group, dict, "an entry of `Stop`").get("hooks", [])
            for hook in _expect(listed, list, "`hooks` under `Stop`"):
                calls = _expect(hook, dict, "a Stop hook")
                if calls.get("command") == _HOOK_WITHOUT_SINCE:
                    ours.append(calls)
                elif _CALLS_IT.search(f"{calls.get('command')} {calls.get('args')}"):
                    return text
        for hook in ours:
            hook["command"] = _HOOK["command"]
        groups += [] if ours else [{"hooks": [_HOOK]}]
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
