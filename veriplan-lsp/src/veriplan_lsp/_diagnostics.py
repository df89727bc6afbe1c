"""Findings and verdicts as diagnostics, kept up to date in the editor."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterable, Iterator
from functools import cache

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Level
from pygls.lsp.server import LanguageServer

from veriplan import (
    ClaimResult,
    Finding,
    Location,
    Passage,
    RequirementResult,
    Target,
)
from veriplan_lsp._workspace import Snapshot, Workspace, end_of, path_of, sentences_of
from veriplan_plans.checks.usual import merged_findings, unusual_findings

_ByUri = dict[str, list[types.Diagnostic]]

_PAUSE = 0.003
"""Long enough to take in the edits that came during a check, so that only the last is checked."""
_LEVELS = {"blocker": Level.Error, "warning": Level.Warning, "info": Level.Information}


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
            return found | _diagnostics(snapshot, Location(target.shown(home)))
        except Exception as error:
            logging.getLogger(__name__).exception("cannot check %s", target.folder)
            top = types.Range(types.Position(0, 0), types.Position(0, 0))
            message = f"internal error, so nothing was verified: {type(error).__name__}: {error}"
            fault = types.Diagnostic(
                top, message, types.DiagnosticSeverity.Error, source="veriplan"
            )
            return {uri: [fault] for uri in found}


def _diagnostics(snapshot: Snapshot, home: Location) -> dict[str, list[types.Diagnostic]]:
    """List the diagnostics of a change by URI. Those that have no file go to `home`."""
    report = snapshot.report
    requirements = {each.id: each for each in report.plan.requirements}
    found: dict[str, list[types.Diagnostic]] = {}
    known = {each.path for each in report.plan.change.documents}

    @cache
    def sentences(name: str | None) -> dict[Location, Passage]:
        return sentences_of(requirements[name]) if name in requirements else {}

    def add(
        place: Location | None, owner: str | None, code: str, level: Level, text: str
    ) -> types.Diagnostic:
        if place and place.file not in known and not (snapshot.target.root / place.file).is_file():
            text = f"{place.file}: {text}"
            place = None
        place = place or home
        link = snapshot.link(place, end_of(sentences(owner).get(place)))
        diagnostic = types.Diagnostic(link.range, text, level, code, source="veriplan")
        found.setdefault(link.uri, []).append(diagnostic)
        return diagnostic

    for finding in merged_findings(unusual_findings(report)):
        message = "\n".join(filter(None, (finding.message, finding.fix)))
        add(finding.location, finding.requirement, finding.code, _level_of(finding), message)
    for item in report.requirements:
        for result in item.claims:
            if level := _level(item, result, tests_owed=report.lacks_tests):
                message = "\n".join(f"{name}: {text}" for name, text in verdict_lines(result))
                added = add(result.claim.location, item.id, result.verdict, level, message)
                added.related_information = [
                    types.DiagnosticRelatedInformation(snapshot.link(each.location), each.text)
                    for each in (result.cause, result.fix)
                    if each
                ]
    return found


def verdict_lines(result: ClaimResult) -> Iterator[tuple[str, str]]:
    """Explain a verdict, in labelled lines."""
    if result.claim.reading:
        yield "Read as", result.claim.reading
    if result.reason:
        yield "But" if result.verdict == "violated" else "Why", result.reason
    if result.cause:
        yield "Because", result.cause.text
    if result.fix:
        yield "Fix", result.fix.text


def _level(item: RequirementResult, result: ClaimResult, *, tests_owed: bool) -> Level | None:
    """Rate a verdict, unless it is sound or a finding tells it, as one does a violated SHOULD."""
    claim = result.claim
    if claim.category == "history":
        return None
    if result.verdict == "unchecked":
        told = claim.problem and any(claim.problem in each.message for each in item.findings)
        return None if told else Level.Warning
    failed = result.verdict == "violated" or (tests_owed and result.verdict == "needs-test")
    return Level.Error if failed and claim.binding else None


def _level_of(finding: Finding) -> Level:
    return Level.Error if finding.fails else _LEVELS[finding.severity]
