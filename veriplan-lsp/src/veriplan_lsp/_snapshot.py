"""One change at one moment: its texts, and what veriplan makes of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from veriplan import (
    ChangeReport,
    InputError,
    Location,
    Passage,
    Plan,
    Plugins,
    Requirement,
    Target,
    Verifier,
    decoded,
)
from veriplan.cli import edit_warnings
from veriplan_lsp._positions import Text
from veriplan_plans.fix.mentions import Mention, mentions
from veriplan_plans.fix.safe import SafeFix, safe_fixes
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.text_edits import TextEdit, apply_edits

_MOST_BYTES = 1 << 25
"""More than veriplan reads of a file. A larger one gets its error at the top."""


class Buffer(NamedTuple):
    uri: str
    text: str
    version: int


class Snapshot:
    """Each part is worked out when it is first needed: completion never waits for a verdict."""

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
