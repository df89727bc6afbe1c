"""`veriplan init`: guidance for OpenSpec's prompts, and a coding agent's files."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from veriplan import (
    AgentFile,
    InputError,
    Location,
    as_document,
    decoded,
    edit_files,
    printable,
    read_document,
)
from veriplan.cli import complain, write_output
from veriplan.layout import find_root, layouts_of, no_project, projects_below
from veriplan_plans.bulk.adopt import Adoption, adoption
from veriplan_plans.openspec.config import DEFAULT_SCHEMA, follow_store, named_schema
from veriplan_plans.openspec.guidance import CONTEXT, RULES, merge
from veriplan_plans.openspec.yaml_edit import ConfigError, extend, fill, parse
from veriplan_plans.text_edits import patch

if TYPE_CHECKING:
    from veriplan import Finding, Plugins


@dataclass(frozen=True, slots=True)
class Update:
    """A file as it is, which is empty if there is none, and as it should be."""

    name: str
    before: str
    after: str
    mark: str
    encoding: str

    @property
    def versions(self) -> tuple[bytes, bytes]:
        """The file's bytes, before and after."""
        old, new = ((self.mark + text).encode(self.encoding) for text in (self.before, self.after))
        return old, new


def _as_it_is(root: Path, name: str) -> Update:
    """Read a file, as an update that changes nothing yet."""
    data = b""
    if os.path.lexists(root / name):
        read_document(root / name, name)  # Explains a file that is not text.
        data = (root / name).read_bytes()
    mark, text, encoding = decoded(data)
    return Update(name, text, text, mark, encoding)


_NAMES = ("openspec/config.yaml", "openspec/config.yml")  # In OpenSpec's order.


def _config_update(root: Path) -> Update:
    """Work out the new config, writing nothing. Raise `InputError` if it must be left alone."""
    name = next((each for each in _NAMES if os.path.lexists(root / each)), _NAMES[0])
    old = _as_it_is(root, name)
    text = old.before or f"schema: {DEFAULT_SCHEMA}\n"
    try:
        config = parse(text).value
        artifacts = _artifacts(root, config.get("schema") if isinstance(config, dict) else None)
        homeless = [rule for key in RULES if key not in artifacts for rule in RULES[key]]
        rules = {key: lines for key, lines in RULES.items() if key in artifacts}
        after = merge(text, " ".join((CONTEXT, *homeless)), rules)
    except ConfigError as error:
        line = as_document(text[: error.offset], name).text.count("\n") + 1
        fix = f"{error.fix}\nThe file was left as it is."
        raise InputError(str(error), fix, Location(name, line)) from error
    return replace(old, after=after)


def _artifacts(root: Path, schema: object) -> set[str]:
    """List the artifacts of the project's schema, if it can be found."""
    schema = schema if isinstance(schema, str) and schema else DEFAULT_SCHEMA
    with suppress(InputError, ValueError):
        file = named_schema(root, schema)
        listed = file and file.values.get("artifacts")
        if isinstance(listed, list):
            return {str(each.get("id")) for each in listed if isinstance(each, dict)}
    return set(RULES) if schema == DEFAULT_SCHEMA else set()


def _edited_agent_files(root: Path, files: Iterable[AgentFile]) -> list[Update]:
    """Write nothing. Plugins that name the same file each see what the one before made of it."""
    real = Path(os.path.realpath(root))
    if real == Path(os.path.realpath(os.path.expanduser("~"))):
        message = "this is your home folder, where an agent's settings apply to every project"
        raise InputError(message, "Give the project's folder.")
    updates: dict[str, Update] = {}
    for file in files:
        name = file.path
        if real not in Path(os.path.realpath(root / name)).parents:
            fix = "If it is a symbolic link, or in one, put a copy in its place."
            raise InputError(f"{name} leads outside the project", fix)
        old = updates.get(name) or _as_it_is(root, name)
        updates[name] = replace(old, after=file.update(old.after))
    if not updates:
        fix = "Install the `veriplan` bundle. `veriplan plugins` shows any that failed to load."
        raise InputError("no plugin has files for a coding agent", fix)
    return list(updates.values())


def _root(folder: Path | None) -> Path:
    if folder is None:
        root = find_root(Path.cwd())
        # A new, empty project at the top of a monorepo would pass every check.
        if root is None and (below := projects_below(Path.cwd())):
            fix = f"Give one of the projects below it: {below}. To start one here, give `.`."
            raise InputError("this folder is not an OpenSpec project", fix)
        return root or Path.cwd()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder", "Give the project's folder.")
    folder = folder.resolve()
    inside = folder.name == "openspec" and not (folder / "openspec").is_dir()
    return follow_store(folder.parent if inside else folder)


def _agent_updates(root: Path, plugins: Plugins) -> list[Update]:
    faults: list[Finding] = []
    files = [file for _, file in plugins.gather("veriplan_agent_files", AgentFile, faults)]
    if faults:
        raise InputError(faults[0].message, faults[0].fix or "", faults[0].location)
    return _edited_agent_files(root, files)


def _show(updates: list[Update]) -> None:
    for update in updates:
        if update.after == update.before:
            complain(f"{update.name} is up to date")
        else:
            write_output(patch(update.name, update.before, update.after), None)


def _write(root: Path, updates: list[Update], config: Update | None) -> None:
    changed = [update for update in updates if update.after != update.before]
    edit_files(root, {update.name: update.versions for update in changed})
    for update in updates:
        path = root / update.name
        if update in changed:
            print(printable(f"Wrote {'the guidance to ' if update is config else ''}{path}."))
        else:
            print(printable(f"{path} is up to date."))
    if config in changed:
        print("Add the claims that matter to a change, then run `veriplan check --moderate`.")


def _other_project(folder: Path) -> Path | None:
    """Find a project of another format, which an `openspec/` would hide from every check."""
    root = folder if layouts_of(folder) else find_root(folder)
    held = layouts_of(root) if root else []
    return root if held and not held[0].default else None


def _run_elsewhere(root: Path, args: Namespace) -> int:
    updates = _agent_updates(root, args.plugins) if args.agent else []
    if args.dry_run:
        _show(updates)
    else:
        _write(root, updates, None)
    names = " and ".join(each.name for each in layouts_of(root))
    complain(f"this is a {names} project, which needs no guidance", "Run `veriplan check`.")
    return 0


def _adopt(root: Path, args: Namespace) -> int:
    if not layouts_of(root):
        raise no_project(root)
    more = {key: value for settings in args.adopted for key, value in settings(root).items()}
    found = adoption(root, args.plugins, more)
    updates = [_settings_update(root, found)]
    if found.baseline:
        updates.append(replace(_as_it_is(root, found.baseline[0]), after=found.baseline[1]))
    updates += _agent_updates(root, args.plugins) if args.agent else ()
    if args.dry_run:
        _show(updates)
        return 0
    _write(root, updates, None)
    if "tests:" not in updates[0].after:
        found.said.append("No test command was found. Set `tests` to one that writes JUnit XML.")
    there = () if find_root(Path.cwd()) == root else (str(args.dir or args.project_root),)
    found.said.append(f"Commit these files. Next: {shlex.join(('veriplan', 'link', *there))}")
    print(*map(printable, found.said), sep="\n")
    return 0


def _settings_update(root: Path, found: Adoption) -> Update:
    """Add the missing settings."""
    old = _as_it_is(root, found.file)
    text, end = old.before, "\r\n" if "\r\n" in old.before else "\n"
    try:
        for key, value in found.settings.items():
            top = parse(text)
            written = next((it for it in top.value or () if str(it).lower() == key), None)
            if written and key == "severity" and (node := top.get(written)):
                text = extend(text, node, value) if node.value else fill(text, top, node, value)
            elif top.style and not written:
                text = extend(text, top, {key: value})
            elif not written:
                text += end * (text[-1:] not in ("", "\n")) + found.block(key).replace("\n", end)
        parse(text)
    except ConfigError as error:
        raise InputError(str(error), "Add the settings by hand.", Location(found.file)) from error
    return replace(old, after=text)


def run(args: Namespace) -> int:
    root = _root(args.dir or args.project_root)
    if args.adopt:
        return _adopt(_other_project(root) or root, args)
    if other := _other_project(root):
        return _run_elsewhere(other, args)
    config = _config_update(root)
    updates = [config, *(_agent_updates(root, args.plugins) if args.agent else ())]
    if config.encoding != "utf-8":
        complain(f"{config.name}: OpenSpec cannot read {config.encoding}", "Save it as UTF-8.")
    if args.dry_run:
        _show(updates)
    else:
        _write(root, updates, config)
    return 0
