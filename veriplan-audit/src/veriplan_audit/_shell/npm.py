"""Reading which scripts a command of npm, pnpm, Yarn or Bun runs, and in which packages."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from veriplan_audit._tests.files import Files, folders_around, matches

MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_FOLDER = ("--prefix", "-C", "--dir", "--cwd")
_SOME = ("-w", "--workspace", "--filter", "-F", "workspace")
_ALL = ("--workspaces", "--workspaces=true", "-ws", "--ws", "-r", "--recursive", "workspaces")


@dataclass(slots=True)
class Request:
    folder: str = "."
    workspaces: list[str] = field(default_factory=list)
    """Their names or folders, which may have wildcards."""
    words: list[str] = field(default_factory=list)
    """A script and its arguments, or a program and its own."""
    is_script: bool = False
    """It can be nothing else. Yarn and pnpm run a program if no script has the name."""


def request(arguments: Sequence[str]) -> Request:
    found, words = Request(), iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if word == "--" or (word in ("exec", "x", "dlx") and not found.words):
            found.words += (each for each in words if each != "--")
        elif word in _ALL:
            found.workspaces.append("*")
        elif option in (*_FOLDER, *_SOME):
            value = value if equals else next(words, "")
            if option in _FOLDER:
                found.folder = value
            else:
                found.workspaces.append(value)
        elif word in ("run", "run-script", "foreach") and not found.words:
            found.is_script = word != "foreach"
        elif found.words or not word.startswith("-"):
            found.words.append("test" if word in ("t", "tst") and not found.words else word)
    return found


def manifest(files: Files, folder: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        content = json.loads(files.text(posixpath.join(folder, "package.json")))
        if isinstance(content, dict):
            return content
    return {}


def scripts(files: Files, folder: str) -> dict[str, str]:
    found = manifest(files, folder).get("scripts")
    return {name: str(text) for name, text in found.items()} if isinstance(found, dict) else {}


def packages(files: Files, folder: str, wanted: Sequence[str]) -> list[str]:
    """List the folders of the wanted workspaces or, if none is, that of the nearest package."""
    around = (it for it in folders_around(folder) if posixpath.join(it, "package.json") in files)
    top = next(around, folder)
    if not wanted:
        return [top]
    listed = manifest(files, top).get("workspaces") or []
    patterns = listed.get("packages", []) if isinstance(listed, dict) else list(listed)
    pnpm = files.text(posixpath.join(top, "pnpm-workspace.yaml"))
    patterns += re.findall(r"""(?m)^\s*-\s*["']?([^\s"'!#]+)""", pnpm)
    return [
        each
        for name in files.below(top)
        if name.endswith("/package.json") and (each := name.rpartition("/")[0]) != top
        if any(matches(posixpath.join(top, str(it), "package.json"), name) for it in patterns)
        if any(
            fnmatchcase(str(manifest(files, each).get("name")), it) or files.name(top, it) == each
            for it in wanted
        )
    ]
