"""The editor's open files, and what veriplan makes of the changes that they belong to."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path

from veriplan import (
    Change,
    ChangeReport,
    InputError,
    Location,
    Passage,
    Plan,
    Plugins,
    Project,
    Requirement,
    Settings,
    Target,
    Verifier,
    decoded,
)
from veriplan.cli import edit_warnings
from veriplan.layout import target_of
from veriplan_plans.fix.mentions import Mention, mentions
from veriplan_plans.fix.safe import SafeFix, safe_fixes
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.text_edits import TextEdit, apply_edits

_SECONDS_A_CLAIM = 0.25
_MOST_BYTES = 1 << 25
"""More than veriplan reads of a file. A larger one gets its error at the top."""
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(os.path.abspath(path)) if path else None


class Workspace:
    def __init__(self) -> None:
        self.buffers: dict[Path, Buffer] = {}
        self.plugins = Plugins()
        self._latest: tuple[object, Snapshot] | None = None

    @property
    def targets(self) -> set[Target]:
        """The changes with an open file."""
        return set(filter(None, map(target_of, self.buffers)))

    def open_in(self, target: Target) -> dict[Path, Buffer]:
        return {
            path: each for path, each in self.buffers.items() if path.is_relative_to(target.folder)
        }

    def forget(self) -> None:
        """Drop the last snapshot. Its warnings also rest on files outside its change."""
        self._latest = None

    def snapshot(self, target: Target, path: Path, encoding: str) -> Snapshot:
        """Read the disk every time, for not every editor says when a file changes there."""
        buffers = self.open_in(target)
        change = target.read({each: buffer.text for each, buffer in buffers.items()})
        if target.standing:
            change = _narrowed(change, {target.shown(each) for each in (path, *buffers)})
        tests = None
        try:
            project = Project(target.root, {"checker": "bfs"}, self.plugins)
            settings, tests = project.settings_of(target), project.tests
        except InputError as error:
            settings = Settings(
                checker="bfs", profile="lax" if target.standing else target.layout.profile
            )
            change = replace(change, errors=(*change.errors, error))
        key = change, settings, buffers
        if not self._latest or self._latest[0] != key:
            quick = replace(settings, timeout=min(settings.timeout, _SECONDS_A_CLAIM))
            verifier = Verifier(change, quick, self.plugins, tests)
            self._latest = key, Snapshot(target, verifier, buffers, encoding, self.plugins)
        return self._latest[1]


def _narrowed(standing: Change, files: set[str]) -> Change:
    """Keep some standing specs. Each stands alone, and all are too many to check at each key."""
    specs = tuple((name, spec) for name, spec in standing.specs if spec.path in files)
    unseen = tuple(each for each in standing.unseen if each.path in files)
    errors = tuple(
        each for each in standing.errors if each.location and each.location.file in files
    )
    return replace(standing, specs=specs, unseen=unseen, errors=errors)


class Buffer(NamedTuple):
    uri: str
    text: str
    version: int


class Snapshot:
    """One change at one moment.

    Each part is worked out when it is first needed: completion never waits for a verdict.
    """

    def __init__(
        self,
        target: Target,
        verifier: Verifier,
        buffers: Mapping[Path, Buffer],
        encoding: str,
        plugins: Plugins,
    ) -> None:
        self.target = target
        self._verifier = verifier
        self._buffers = buffers
        self._encoding = encoding
        self._plugins = plugins
        self._texts: dict[str, Text] = {}

    @property
    def plan(self) -> Plan:
        return self._verifier.plan

    @cached_property
    def report(self) -> ChangeReport:
        return self._verifier.report()

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions(self.plan)

    @cached_property
    def safe_fixes(self) -> list[SafeFix]:
        return safe_fixes(self.report)

    def mention_at(self, place: Location) -> Mention | None:
        """Find the id under the cursor, which may be on its `T` or just past its end."""
        ahead = Location(place.file, place.line, place.column + 1)
        under = (each for each in self.mentions if each.start <= ahead and place <= each.end)
        return next(under, None)

    def text(self, file: str) -> Text:
        if file not in self._texts:
            path = self.target.root / file
            buffer = self._buffers.get(path) or Buffer(path.as_uri(), self._saved(file), 0)
            self._texts[file] = Text(file, buffer.uri, buffer.text, self._encoding)
        return self._texts[file]

    def _saved(self, file: str) -> str:
        """Prefer the file to its document, whose plain spaces are narrower in UTF-8."""
        path = self.target.root / file
        with suppress(OSError, UnicodeError):
            if path.is_file() and path.stat().st_size <= _MOST_BYTES:
                return decoded(path.read_bytes())[1]
        return next((each.text for each in self.plan.change.documents if each.path == file), "")

    def link(self, start: Location, end: Location | None = None) -> types.Location:
        text = self.text(start.file)
        return types.Location(text.uri, text.range(start, end))

    def warnings(self, edits: Sequence[TextEdit]) -> list[str]:
        """Ask the plugins what these edits would break, such as a seal."""
        contents = {
            each.path: apply_edits(each.text, own).encode(errors="replace")
            for each in self.plan.change.documents
            if (own := [edit for edit in edits if edit.start.file == each.path])
        }
        try:
            return edit_warnings(self.target.root, contents, self._plugins)
        except InputError as error:
            return [str(error)]

    def edit(self, edits: Sequence[TextEdit], *, versioned: bool) -> types.WorkspaceEdit:
        """With each open file's version, an editor refuses the edit once that text has changed."""
        changes: dict[str, list[types.TextEdit]] = {}
        for edit in edits:
            link = self.link(edit.start, edit.end)
            changes.setdefault(link.uri, []).append(types.TextEdit(link.range, edit.text))
        if not versioned:
            return types.WorkspaceEdit(changes=changes)
        versions = {each.uri: each.version for each in self._buffers.values()}
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(uri, versions.get(uri)), own
                )
                for uri, own in changes.items()
            ]
        )


def sentences_of(requirement: Requirement) -> dict[Location, Passage]:
    return {each.location: each for paragraph in requirement.body for each in sentences(paragraph)}


def end_of(passage: Passage | None) -> Location | None:
    return passage.locate(len(passage.text)) if passage else None


class Text:
    """One file as the editor has it.

    veriplan's locations count code points from 1, and the editor's positions code units from 0.
    """

    def __init__(self, file: str, uri: str, text: str, encoding: str) -> None:
        self.file = file
        self.uri = uri
        self._codec, self._size = _UNITS[encoding]
        self._mark = self._units("\ufeff") if text.startswith("\ufeff") else 0
        # Not `splitlines`, which also splits at characters that end no line in an editor.
        self._lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._size

    def _lead(self, line: int) -> int:
        """Count the units before a line's first column: those of a byte-order mark."""
        return self._mark if line == 1 else 0

    def line(self, number: int) -> str:
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def position(self, location: Location) -> types.Position:
        line = min(max(location.line, 1), len(self._lines))
        units = self._units(self.line(line)[: max(location.column - 1, 0)])
        return types.Position(line - 1, units + self._lead(line))

    def location(self, position: types.Position) -> Location:
        ends = list(accumulate(map(self._units, self.line(position.line + 1))))
        units = position.character - self._lead(position.line + 1)
        return Location(self.file, position.line + 1, bisect_right(ends, units) + 1)

    def range(self, start: Location, end: Location | None = None) -> types.Range:
        """With no `end`, reach to the end of the line."""
        last = Location(self.file, start.line, len(self.line(start.line).rstrip()) + 1)
        return types.Range(self.position(start), self.position(max(start, end or last)))
