"""Keeping the editor's diagnostics up to date."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterable

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from veriplan import Location, Target
from veriplan_lsp._diagnostics import diagnostics
from veriplan_lsp._workspace import Workspace, path_of

_ByUri = dict[str, list[types.Diagnostic]]

_PAUSE = 0.003
"""Long enough to take in the edits that came during a check, so that only the last is checked."""


def encoding_of(server: LanguageServer) -> str:
    return types.PositionEncodingKind(server.workspace.position_encoding or "utf-16").value


class Publisher:
    def __init__(self, server: LanguageServer, workspace: Workspace) -> None:
        self._server = server
        self._workspace = workspace
        self._stale: set[Target] = set()
        self._found: dict[Target, _ByUri] = {}
        self._timer: asyncio.TimerHandle | None = None

    def refresh(self, targets: Iterable[Target]) -> None:
        self._workspace.forget()
        self._stale.update(targets)
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_PAUSE, self._flush)

    def send(self, uri: str) -> None:
        """Send all that is known of a file. Several changes may speak of one, as of settings."""
        distinct = {
            (each.range.start.line, each.range.start.character, each.code, each.message): each
            for found in self._found.values()
            for each in found.get(uri, ())
        }
        path = path_of(uri)
        buffer = self._workspace.buffers.get(path) if path else None
        version = buffer.version if buffer else None
        params = types.PublishDiagnosticsParams(uri, list(distinct.values()), version)
        self._server.text_document_publish_diagnostics(params)

    def _flush(self) -> None:
        outdated: set[str] = set()
        fresh: set[str] = set()
        while self._stale:
            target = self._stale.pop()
            outdated.update(self._found.pop(target, ()))
            if found := self._check(target):
                self._found[target] = found
                fresh.update(found)
        # Clear first: a file that has just been opened may go by a new spelling of its URI.
        for uri in (*sorted(outdated - fresh), *sorted(fresh)):
            self.send(uri)

    def _check(self, target: Target) -> _ByUri:
        """Answer for every open file of a change, so that silence never has to mean sound."""
        buffers = self._workspace.open_in(target)
        found: _ByUri = {buffer.uri: [] for buffer in buffers.values()}
        if not buffers or target.archived:
            return found
        home = max(buffers)
        try:
            snapshot = self._workspace.snapshot(target, home, encoding_of(self._server))
            return found | diagnostics(snapshot, Location(target.shown(home)))
        except Exception as error:
            logging.getLogger(__name__).exception("cannot check %s", target.folder)
            top = types.Range(types.Position(0, 0), types.Position(0, 0))
            message = f"internal error, so nothing was verified: {type(error).__name__}: {error}"
            fault = types.Diagnostic(
                top, message, types.DiagnosticSeverity.Error, source="veriplan"
            )
            return {uri: [fault] for uri in found}
