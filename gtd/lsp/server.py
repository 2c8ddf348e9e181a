"""The protocol's requests, answered for whichever format a file has."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import gtd
from gtd import steering
from gtd.errors import GtdError
from gtd.lsp.buffer import Buffer
from gtd.lsp.formats import FORMATS
from gtd.lsp.projects import Projects, Role
from gtd.text import decode

_MAX_DIAGNOSTICS = 200
_CUSTOM_CHECK = "This file is checked by a command from your config, which is not run as you type: use `gtd validate`."


class SteeringServer(LanguageServer):
    """One editor's session."""

    def __init__(self, env: Mapping[str, str]) -> None:
        # Whole texts, because pygls applies a partial change to lines that it also breaks at form feeds.
        super().__init__("gtd", gtd.__version__, types.TextDocumentSyncKind.Full)
        self.projects = Projects(env, self.tell)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        """Show the person a message."""
        self.window_show_message(types.ShowMessageParams(kind, f"gtd: {message}"))

    def folders(self) -> list[Path]:
        """Return the directories that the editor has open, its first one first."""
        uris = [*(folder.uri for folder in self.workspace.folders.values()), self.workspace.root_uri]
        return [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]

    def steering_file(self, uri: str) -> tuple[Buffer, Role] | None:
        """Return a document's text and role, if it has a built-in format."""
        if not (path := to_fs_path(uri)):
            return None
        file = Path(path)
        folders = self.folders()
        folder = next((parent for parent in file.parents if parent in folders), file.parent)
        role = self.projects.role(file, folder)
        return (Buffer(self.workspace.get_text_document(uri)), role) if role else None

    def publish(self, uri: str) -> None:
        """Bring a document's diagnostics up to date."""
        found = self.steering_file(uri)
        version = self.workspace.get_text_document(uri).version
        diagnostics = _diagnostics(*found) if found else []
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))


def create(env: Mapping[str, str]) -> SteeringServer:
    """Return a server that has yet to be started."""
    server = SteeringServer(env)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)(_outline)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION)(_actions)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.command("gtd.openSteeringFile")(_open_steering_file)
    return server


def _diagnostics(buffer: Buffer, role: Role) -> list[types.Diagnostic]:
    severity = types.DiagnosticSeverity.Warning
    if role.own_check:
        try:
            # By way of bytes, so that what `gtd check` would refuse to read is refused here too.
            decode(buffer.text.encode(errors="replace"), "this file")
            findings = steering.check(role.format, buffer.text)[:_MAX_DIAGNOSTICS]
        except GtdError as error:
            findings = [steering.Finding(1, error.message)]
    else:
        severity, findings = types.DiagnosticSeverity.Information, [steering.Finding(1, _CUSTOM_CHECK)]
    return [
        types.Diagnostic(range=buffer.span(line, line), message=message, severity=severity, source="gtd")
        for line, message in findings
    ]


def _opened(ls: SteeringServer, params: types.DidOpenTextDocumentParams) -> None:
    ls.publish(params.text_document.uri)


def _changed(ls: SteeringServer, params: types.DidChangeTextDocumentParams) -> None:
    ls.publish(params.text_document.uri)


def _saved(ls: SteeringServer, params: types.DidSaveTextDocumentParams) -> None:
    # What was saved may be a config, which has a say in every other file.
    for document in ls.workspace.text_documents.values():
        ls.publish(document.uri)


def _closed(ls: SteeringServer, params: types.DidCloseTextDocumentParams) -> None:
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


def _outline(ls: SteeringServer, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    if not (found := ls.steering_file(params.text_document.uri)):
        return []
    buffer, role = found
    return list(FORMATS[role.format].outline(buffer))


def _actions(ls: SteeringServer, params: types.CodeActionParams) -> list[types.CodeAction]:
    # A request for certain kinds, as an editor makes on saving, must never tick a box on a person's behalf.
    if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
        return []
    if not (found := ls.steering_file(params.text_document.uri)):
        return []
    buffer, role = found
    return list(FORMATS[role.format].actions(buffer, params.range.start.line + 1))


def _definition(ls: SteeringServer, params: types.DefinitionParams) -> types.Location | None:
    if not (found := ls.steering_file(params.text_document.uri)):
        return None
    buffer, role = found
    return FORMATS[role.format].definition(buffer, params.position.line + 1, role.root)


async def _open_steering_file(ls: SteeringServer, *uris: object) -> None:
    """Show the current state's file, of the repository around the given document or else of the workspace."""
    given = [Path(path) for uri in uris if isinstance(uri, str) and (path := to_fs_path(uri))]
    try:
        file = ls.projects.steering_file([*given, *ls.folders(), Path.cwd()][0])
    except GtdError as error:
        ls.tell(str(error))
        return
    # Asked whatever the editor says it can do: Helix shows documents, but does not announce it.
    with suppress(JsonRpcException):
        if (await ls.window_show_document_async(types.ShowDocumentParams(file.as_uri(), take_focus=True))).success:
            return
    ls.tell(f"the steering file is {file}", types.MessageType.Info)
