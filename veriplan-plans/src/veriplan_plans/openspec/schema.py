"""Which files a custom OpenSpec schema tracks as tasks."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from veriplan._data.source import Document, InputError
from veriplan._files.text import unreadable
from veriplan._files.yaml import YamlFile, load_yaml
from veriplan_plans.openspec.config import DEFAULT_SCHEMA, named_schema, project_config, user_folder

_MAX_PATTERNS = 256
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_UNSUPPORTED = re.compile(r"^!|[!*+?@]\(|\{\w+\.\.")


def tracked_patterns(root: Path, metadata: Document | None) -> list[str]:
    """List the globs for a change's task files; none if no custom schema names any."""
    schema = _schema(root, metadata)
    if schema is None:
        return []
    apply, artifacts = schema.values.get("apply"), schema.values.get("artifacts")
    if not (isinstance(artifacts, list) and all(isinstance(each, dict) for each in artifacts)):
        fix = "List them under `artifacts`, each with `id` and `generates`."
        raise InputError("this schema has no list of artifacts", fix, schema.locate("artifacts"))
    tracks = apply.get("tracks") if isinstance(apply, dict) else None
    key, wanted = ("id", "tasks") if tracks is None else ("generates", tracks)
    tracked = next((each for each in artifacts if each.get(key) == wanted), None)
    return _patterns(tracked.get("generates"), schema) if tracked else []


def _schema(root: Path, metadata: Document | None) -> YamlFile | None:
    if not any(os.path.isdir(each / "schemas") for each in (root / "openspec", user_folder())):
        return None
    name = load_yaml(metadata).values.get("schema") if metadata else None
    if not name:
        config = project_config(root)
        name = (config and config.values.get("schema")) or DEFAULT_SCHEMA
    return named_schema(root, name)


def _patterns(generates: object, schema: YamlFile) -> list[str]:
    def refusal(problem: str) -> InputError:
        fix = "Give a path inside the change, which may use *, **, ?, [a-z] and {a,b}."
        place = schema.locate(
            *(("apply", "tracks") if "apply" in schema.values else ("artifacts",))
        )
        return InputError(f"the tracked artifact's `generates` {problem}", fix, place)

    if not isinstance(generates, str) or not 0 < len(generates) <= 1000:
        raise refusal("is not a path")
    if _UNSUPPORTED.search(generates):
        raise refusal("is a kind of glob that veriplan does not read")
    done: list[str] = []
    pending = [generates.replace("\\", "/")]
    while pending:
        pattern = pending.pop()
        if found := _BRACES.search(pattern):
            before, after = pattern[: found.start()], pattern[found.end() :]
            pending += [before + choice + after for choice in found[1].split(",")]
        elif pattern.startswith("/") or pattern[1:2] == ":" or ".." in pattern.split("/"):
            raise refusal("leads out of the change's folder")
        else:
            done.append(pattern)
        if len(done) + len(pending) > _MAX_PATTERNS:
            raise refusal(f"passes the limit of {_MAX_PATTERNS} alternatives")
    return done


def matches(
    root: Path, top: Path, pattern: str, names_in: Callable[[Path], Iterable[str]]
) -> Iterator[Path]:
    """Find the files below `top` that fit a glob. As in OpenSpec, wildcards skip hidden names."""
    parts = [part.replace("[^", "[!") for part in pattern.split("/") if part not in ("", ".")]
    if parts[-1:] == ["**"]:
        parts.append("*")
    pending = [(top, 0)] if parts else []
    seen = set()
    while pending:
        folder, at = pending.pop()
        if (visit := (os.path.realpath(folder), at)) in seen:
            continue
        seen.add(visit)
        try:
            names = sorted(names_in(folder), reverse=True)
        except OSError as error:
            raise unreadable(error, folder.relative_to(root).as_posix()) from error
        part = parts[at]
        if part == "**":
            pending.append((folder, at + 1))
        for name in names:
            if fnmatchcase(name, part) and (part.startswith(".") or not name.startswith(".")):
                last = at == len(parts) - 1
                if os.path.isdir(folder / name):
                    pending += [] if last else [(folder / name, at + (part != "**"))]
                elif last:
                    yield folder / name
