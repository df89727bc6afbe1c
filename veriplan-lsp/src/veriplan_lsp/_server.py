"""The protocol's methods, and the process that serves them."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from veriplan import InputError, Location, Requirement, __version__
from veriplan.layout import layouts, target_of
from veriplan_lsp._actions import actions
from veriplan_lsp._completion import complete
from veriplan_lsp._describe import describe, flattened, requirement_at, symbols
from veriplan_lsp._diagnostics import Publisher, encoding_of
from veriplan_lsp._tests import Tests
from veriplan_lsp._workspace import Buffer, Snapshot, Workspace, path_of
from veriplan_plans.fix.mentions import Mention, rename

_TOP = types.Position(0, 0)


class _Protocol(LanguageServerProtocol):
    """Keeps the protocol's life cycle. pygls would serve too early, and be silent too late."""

    _initialized = False

    @property
    def exit_code(self) -> int:
        return 0 if self._shutdown else 1

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method and method != types.EXIT and (refusal := self._refusal(method)):
            if hasattr(message, "id"):  # A notification is dropped.
                self._send_response(message.id, None, refusal)
            return
        super().handle_message(message)
        self._initialized = self._workspace is not None

    def _refusal(self, method: str) -> types.ResponseError | None:
        codes = types.ErrorCodes
        if self._shutdown:
            return types.ResponseError(codes.InvalidRequest, "The server has shut down.")
        if method == types.INITIALIZE and self._initialized:
            return types.ResponseError(codes.InvalidRequest, "Send `initialize` only once.")
        if method != types.INITIALIZE and not self._initialized:
            return types.ResponseError(codes.ServerNotInitialized, "Send `initialize` first.")
        return None


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls would apply a partial edit by lines that are not the editor's.
        super().__init__(
            "veriplan", __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
        )
        self.files = Workspace()
        self.publisher = Publisher(self, self.files)

    @property
    def takes_versions(self) -> bool:
        """Whether the editor accepts an edit that names the version it was computed from."""
        workspace = self.client_capabilities.workspace
        return bool(workspace and (able := workspace.workspace_edit) and able.document_changes)

    def report_server_error(self, error: Exception, source: object) -> None:
        """Leave a refusal to the response that carries it."""
        if not isinstance(error, JsonRpcException):
            super().report_server_error(error, source)  # type: ignore[arg-type]

    def track(self, uri: str, buffer: Buffer | None) -> None:
        path = path_of(uri)
        if not (path and (target := target_of(path))):
            self.publisher.send(uri)
            return
        if buffer:
            self.files.buffers[path] = buffer
        else:
            self.files.buffers.pop(path, None)
        self.publisher.refresh([target])

    def at(self, uri: str, position: types.Position) -> tuple[Snapshot, Location] | None:
        path = path_of(uri)
        if not (path and (target := target_of(path))):
            return None
        snapshot = self.files.snapshot(target, path, encoding_of(self))
        return snapshot, snapshot.text(target.shown(path)).location(position)

    def mention(self, uri: str, position: types.Position) -> tuple[Snapshot, Mention] | None:
        if (found := self.at(uri, position)) and (mention := found[0].mention_at(found[1])):
            return found[0], mention
        return None

    def tested(self, uri: str, position: types.Position) -> tuple[Tests, list[Requirement]] | None:
        """Find the requirement here in a plan, or those of the test here in any other file."""
        if not (path := path_of(uri)):
            return None
        own = requirement_at(*found) if (found := self.at(uri, position)) else None
        if (found and not own) or not (tests := Tests.around(path, self.files.plugins)):
            return None
        return tests, [own] if own else tests.requirements_at(path, position.line + 1)


server = Server()


def serve() -> int:
    """Keep the real standard output for the protocol. What a plugin prints goes to the log."""
    sys.stdout.flush()
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # A command that soon exits all but turns the collector off. This one may run for days.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    server.start_io(sys.stdin.buffer, protocol)
    assert isinstance(server.protocol, _Protocol)
    return server.protocol.exit_code


@server.feature(types.INITIALIZED)
def _watch(ls: Server, _: types.InitializedParams) -> None:
    workspace = ls.client_capabilities.workspace
    if workspace and (able := workspace.did_change_watched_files) and able.dynamic_registration:
        globs = [f"**/{each.home}/**" for each in layouts()]
        globs += {f"**/{it.settings}" for it in layouts() if not it.settings.startswith(it.home)}
        watchers = list(map(types.FileSystemWatcher, globs))
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watch]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.track(document.uri, Buffer(document.uri, document.text, document.version))


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri, version = params.text_document.uri, params.text_document.version
    ls.track(uri, Buffer(uri, ls.workspace.get_text_document(uri).source, version))


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.track(params.text_document.uri, None)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(ls: Server, _: types.DidSaveTextDocumentParams) -> None:
    ls.publisher.refresh(ls.files.targets)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(ls: Server, _: types.DidChangeWatchedFilesParams) -> None:
    ls.publisher.refresh(ls.files.targets)


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(["T", "(", "["]))
def _completion(ls: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    found = ls.at(params.text_document.uri, params.position)
    return complete(*found) if found else []


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    """Answer in plain text, so that no plan can put markup in the editor."""
    found = ls.at(params.text_document.uri, params.position)
    parts = describe(*found) if found else []
    with suppress(InputError):  # A damaged file has a diagnostic of its own.
        if linked := ls.tested(params.text_document.uri, params.position):
            for each in linked[1]:
                parts += [f"Requirement: {each.id}"] * (not found) + linked[0].describe(each)
    content = types.MarkupContent(types.MarkupKind.PlainText, "\n\n".join(parts))
    return types.Hover(content) if parts else None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(ls: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    """Go from an id to its task, from a requirement to its tests, or from a test to those."""
    uri = params.text_document.uri
    if not (found := ls.mention(uri, params.position)):
        with suppress(InputError):
            if linked := ls.tested(uri, params.position):
                tests, requirements = linked
                if ls.at(uri, params.position):
                    return tests.places(requirements[0]) or None
                return list(map(tests.place_of, requirements)) or None
        return None
    snapshot, mention = found
    own = (each for each in snapshot.mentions if each.id == mention.id and each.defines)
    return [snapshot.link(each.start, each.end) for each in own]


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def _references(ls: Server, params: types.ReferenceParams) -> list[types.Location] | None:
    if not (found := ls.mention(params.text_document.uri, params.position)):
        return None
    snapshot, mention = found
    return [
        snapshot.link(each.start, each.end)
        for each in snapshot.mentions
        if each.id == mention.id and (params.context.include_declaration or not each.defines)
    ]


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(
    ls: Server, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder | None:
    if not (found := ls.mention(params.text_document.uri, params.position)):
        return None
    snapshot, mention = found
    return types.PrepareRenamePlaceholder(
        snapshot.link(mention.start, mention.end).range, mention.id
    )


@server.feature(types.TEXT_DOCUMENT_RENAME)
def _rename(ls: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    if not (found := ls.mention(params.text_document.uri, params.position)):
        return None
    snapshot, mention = found
    try:
        edits = rename(snapshot.plan, mention.id, params.new_name)
    except InputError as error:
        place = f" ({error.location})" if error.location else ""
        message = f"Cannot rename: {error.message}{place}. {error.fix}"
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed.value) from None
    for warning in snapshot.warnings(edits):
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Warning, warning))
    return snapshot.edit(edits, versioned=ls.takes_versions)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(
    ls: Server, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    found = ls.at(params.text_document.uri, _TOP)
    tree = symbols(found[0], found[1].file) if found else []
    able = ls.client_capabilities.text_document
    if able and able.document_symbol and able.document_symbol.hierarchical_document_symbol_support:
        return tree
    return list(flattened(tree, params.text_document.uri))


@server.feature(
    types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix])
)
def _actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    if not (found := ls.at(params.text_document.uri, params.range.start)):
        return []
    snapshot, start = found
    end = snapshot.text(start.file).location(params.range.end)
    return actions(snapshot, start, end, params.context.diagnostics, versioned=ls.takes_versions)
