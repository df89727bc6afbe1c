"""Reading the files of a change."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from veriplan import Change, Document, InputError, Location, UnplannedError, YamlFile, unreadable
from veriplan.layout import Tree, looks_like_settings, settings_name, stray_settings
from veriplan.wording import listing, nearest
from veriplan.yaml_reader import load_yaml
from veriplan_plans.openspec.config import DEFAULT_SCHEMA, named_schema, project_config, user_folder
from veriplan_plans.sentences.patterns import lazy

METADATA = ".openspec.yaml"
MARKERS = ("tasks.md", "proposal.md", "design.md", METADATA)
"""Any of these makes a folder a change."""
CHANGE_FILES = (*MARKERS, "veriplan.yaml", "veriplan.yml")
_PROSE = ("proposal.md", "design.md")
_TASK = lazy(r"^[ \t>]*(?:[-*+]|\d+[.)])[ \t]+\[.?\]", re.MULTILINE)
_REQUIREMENT = lazy(r"^#+ *(?:Requirement:|(?:ADDED|MODIFIED) Req)", re.MULTILINE | re.IGNORECASE)
_NESTING = 3
"""How far down OpenSpec looks for changes in a folder that wraps them."""
_MAX_PATTERNS = 256
_MAX_STARS = 4
_UNSUPPORTED = lazy(r"^!|[!*+?@]\(|\{\w+\.\.")


class WrapperError(InputError):
    """A folder among the changes holds nothing but other changes."""


class _Specs(NamedTuple):
    read: tuple[tuple[str, Document], ...]
    unseen: tuple[Document, ...]


class Reader:
    """Reads one change, and keeps what cannot be read as its errors."""

    def __init__(self, tree: Tree, folder: Path) -> None:
        self._tree = tree
        self._folder = folder
        self._shown = tree.shown(folder)
        self._errors: list[InputError] = []

    def change(self) -> Change:
        folder, root = self._folder, self._tree.root
        try:
            names = self._tree.names(folder)
        except OSError as error:
            return Change(folder.name, self._shown, root, errors=(unreadable(error, self._shown),))
        metadata = self._read(folder / METADATA) if METADATA in names else None
        tasks = self._tasks(metadata)
        specs = self._specs(folder / "specs")
        settings = self._settings(names)
        # No verdict rests on these two, so one that cannot be read is no reason to stop.
        prose = [self._read(folder / name, needed=False) for name in _PROSE if name in names]
        skip_specs = self._skips_specs(metadata)
        written = {"tasks": tasks, "specs": specs.read or specs.unseen or skip_specs}
        missing = tuple(part for part in written if not written[part])
        begun = folder.parent.name != "archive" and (specs.read or names & {*_PROSE, METADATA})
        return Change(
            name=folder.name,
            folder=self._shown,
            root=root,
            tasks=tasks[0] if tasks else None,
            more_tasks=tuple(tasks[1:]),
            specs=specs.read,
            unseen=specs.unseen,
            others=tuple(filter(None, (*prose, metadata, settings))),
            skip_specs=skip_specs,
            unwritten=missing if begun and not any(map(self._misplaced, missing)) else (),
            errors=tuple({str(error): error for error in self._errors}.values()),
        )

    def standing(self) -> Change:
        specs = self._specs(self._folder)
        return Change(
            name="specs",
            folder=self._shown,
            root=self._tree.root,
            specs=specs.read,
            unseen=specs.unseen,
            errors=tuple(self._errors),
            standing=True,
        )

    def _read(self, path: Path, *, needed: bool = True) -> Document | None:
        try:
            return self._tree.read(path)
        except InputError as error:
            if needed:
                self._errors.append(error)
            return None

    def _settings(self, names: set[str]) -> Document | None:
        try:
            name = settings_name(names, self._shown)
        except InputError as error:
            self._errors.append(error)
            return None
        return self._read(self._folder / name) if name else None

    def _misplaced(self, part: str) -> bool:
        """Whether the tasks or the specs may be written already, in a file that is not read."""
        for path in self._tree.files_below(self._folder, [], "spec.md"):
            if path.stem.lower() in (part, part.removesuffix("s")):
                return True
            if path.suffix.lower() in (".md", ".markdown", ".txt", ""):
                document = self._read(path, needed=False)
                if part == "specs" and (not document or _REQUIREMENT.search(document.text)):
                    return True
                # A proposal's checkboxes are its criteria or questions, and not its tasks.
                listed = not document or _TASK.search(document.text)
                if part == "tasks" and listed and path.name not in (*_PROSE, "spec.md"):
                    return True
        return False

    def _tasks(self, metadata: Document | None) -> list[Document]:
        try:
            paths = _task_files(self._tree, self._folder, metadata)
        except InputError as error:
            self._errors.append(error)
            return []
        return list(filter(None, map(self._read, paths)))

    def _skips_specs(self, metadata: Document | None) -> bool:
        try:
            return metadata is not None and load_yaml(metadata).values.get("skip_specs") is True
        except InputError as error:
            self._errors.append(error)
            return False

    def _specs(self, top: Path) -> _Specs:
        specs, unseen = [], []
        for path in self._tree.files_below(top, self._errors, "spec.md"):
            if looks_like_settings(path.name):
                home = "openspec" if top == self._folder else self._shown
                self._errors.append(stray_settings(self._tree.shown(path), f"{home}/veriplan.yaml"))
            is_spec = path.name.lower() == "spec.md"
            if path.suffix.lower() != ".md" or not (document := self._read(path, needed=is_spec)):
                continue
            folders = path.relative_to(top).parts[:-1]
            if is_spec:
                specs.append(("/".join(folders) or self._folder.name, document))
            linked = any(map(os.path.islink, path.parents[: len(folders)]))
            if path.name != "spec.md" or not folders or (linked and top != self._folder):
                unseen.append(document)
        return _Specs(tuple(specs), tuple(unseen))


def _task_files(tree: Tree, folder: Path, metadata: Document | None) -> list[Path]:
    """List the files that the schema tracks or else `tasks.md`, or raise `InputError`."""
    patterns = _tracked_patterns(tree.root, metadata)
    if paths := _tracked(tree, folder, patterns):
        return paths
    if "tasks.md" in tree.names(folder):
        return [folder / "tasks.md"]
    raise _wrapper(tree, folder, patterns) or _missing(tree, folder, patterns)


def _tracked(tree: Tree, folder: Path, patterns: list[str]) -> list[Path]:
    once: dict[str, Path] = {}
    for path in sorted(_matches(tree, folder, patterns), key=Path.as_posix):
        once.setdefault(os.path.realpath(path), path)
    return list(once.values())


def _missing(tree: Tree, folder: Path, patterns: list[str]) -> InputError:
    message = f"this change has no {' or '.join(sorted(patterns)) or 'tasks.md'}"
    location = Location(tree.shown(folder / "tasks.md"))
    if misnamed := nearest("tasks.md", sorted(tree.names(folder)), cutoff=0.7):
        return InputError(message, f"If the plan is in `{misnamed}`, rename that.", location)
    fix = "Write the plan there, one `- [ ] 1.1 Task` on each line."
    return UnplannedError(message, fix, location)


def _wrapper(tree: Tree, folder: Path, patterns: list[str]) -> InputError | None:
    """Explain a folder that holds nothing but other changes."""

    def is_change(each: Path) -> bool:
        return (
            any(os.path.isfile(each / name) for name in MARKERS)
            or any(files for _, _, files in os.walk(each / "specs"))
            or bool(_tracked(tree, each, patterns))
        )

    def changes_in(parent: Path, depth: int) -> Iterator[Path]:
        for child in filter(os.path.isdir, _visible(parent)):
            if is_change(child):
                yield child
            elif depth > 1:
                yield from changes_in(child, depth - 1)

    if any(map(os.path.isfile, _visible(folder))) or is_change(folder):
        return None
    if not (nested := sorted(changes_in(folder, _NESTING))):
        return None
    places = listing([f"{tree.shown(each)}/" for each in nested])
    flat = "-".join(nested[0].relative_to(folder.parent).parts)
    return WrapperError(
        f"`{folder.name}` is not a change: it is a folder wrapping {places}",
        "OpenSpec sees only the changes directly under openspec/changes/. "
        f"Rename each nested change to a flat name, such as `{flat}`.",
        Location(tree.shown(folder)),
    )


def _visible(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return []


def _tracked_patterns(root: Path, metadata: Document | None) -> list[str]:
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
    import bracex  # noqa: PLC0415

    try:
        patterns = bracex.expand(generates.replace("\\", "/"), limit=_MAX_PATTERNS)
    except bracex.ExpansionLimitException:
        raise refusal(f"passes the limit of {_MAX_PATTERNS} alternatives") from None
    if any(it.startswith("/") or it[1:2] == ":" or ".." in it.split("/") for it in patterns):
        raise refusal("leads out of the change's folder")
    # The matcher backtracks, so its time grows as a power of the number of stars.
    if any(len(re.findall(r"\*+", part)) > _MAX_STARS for it in patterns for part in it.split("/")):
        raise refusal(f"has more than {_MAX_STARS} stars in one name")
    return patterns


def _matches(tree: Tree, top: Path, patterns: list[str]) -> Iterator[Path]:
    """Find the files below `top` that fit a glob. As in OpenSpec, wildcards skip hidden names."""
    if not patterns:
        return
    from wcmatch import glob  # noqa: PLC0415

    flags = glob.GLOBSTAR | glob.FORCEUNIX
    split = [PurePosixPath(each).parts for each in patterns]
    files = glob.compile(["/".join(parts) for parts in split], flags=flags)
    # Only the folders that may lead to a match are opened, so no other can fail the check.
    above = ["/".join(it[:end]) for it in split for end in range(1, len(it) + (it[-1:] == ("**",)))]
    folders = glob.compile(above, flags=flags, limit=0)
    pending = [(top, frozenset[str]())]
    while pending:
        folder, visited = pending.pop()
        if (real := os.path.realpath(folder)) in visited:
            continue
        try:
            paths = [folder / name for name in tree.names(folder)]
        except OSError as error:
            raise unreadable(error, tree.shown(folder)) from error
        for path in paths:
            name = path.relative_to(top).as_posix()
            if not os.path.isdir(path):
                yield from [path] if files.match(name) else ()
            elif folders.match(f"{name}/"):
                pending.append((path, visited | {real}))
