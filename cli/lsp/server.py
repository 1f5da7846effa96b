"""The requests and notifications that the server handles."""

from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from ...compiler.driver.compilation import pause_garbage_collection
from ...ir.columns import quote_name_part
from . import completion, navigation, outline, sql_columns
from .extension.requests import register_requests
from .protocol import ProtocolConverter, format_code_block
from .publisher import DiagnosticPublisher
from .rename_targets import RenameTarget, find_rename_target
from .text_edits import create_text_edits
from .workspace import Workspace

DocumentNotification = (
    lsp.DidOpenTextDocumentParams
    | lsp.DidChangeTextDocumentParams
    | lsp.DidSaveTextDocumentParams
    | lsp.DidCloseTextDocumentParams
)
ITEM_KINDS = {"key": lsp.CompletionItemKind.Property, "value": lsp.CompletionItemKind.EnumMember}
MAX_RENAME_WARNINGS = 3


class Server(LanguageServer):
    """Serves any number of projects: each file belongs to the nearest `lhp.yaml` above it."""

    def __init__(self) -> None:
        super().__init__("lhpc", version("lhpc"), lsp.TextDocumentSyncKind.Full)
        self.env: str | None = None
        self.initialization_options: object = None
        self.publishers: dict[Path, DiagnosticPublisher] = {}
        """By project root."""

    def resolve_document(self, uri: str) -> tuple[ProtocolConverter, str] | None:
        # Do not resolve symbolic links: responses must use the editor's paths.
        path = Path(to_fs_path(uri) or "")
        root = next((directory for directory in path.parents if (directory / "lhp.yaml").is_file()), None)
        if root is None:
            return None
        if root not in self.publishers:
            self.publishers[root] = DiagnosticPublisher(self, Workspace(root, self.env))
        converter = ProtocolConverter(self.publishers[root].workspace, self.workspace.position_codec)
        return converter, path.relative_to(root).as_posix()

    def refresh_diagnostics(self, workspace: Workspace, changed_files: list[str]) -> None:
        self.publishers[workspace.root].refresh_diagnostics(changed_files)
        options = self.initialization_options
        if isinstance(options, dict) and options.get("notifyChanges"):
            self.protocol.notify("lhpc/didChange")

    def list_workspaces(self) -> list[Workspace]:
        return [publisher.workspace for publisher in self.publishers.values()]


server = Server()
register_requests(server, server.resolve_document)


@server.feature(lsp.INITIALIZE)
def store_initialization_options(params: lsp.InitializeParams) -> None:
    server.initialization_options = params.initialization_options


@server.feature(lsp.INITIALIZED)
def register_file_watcher(_: lsp.InitializedParams) -> None:
    capabilities = server.client_capabilities.workspace
    watch_capability = capabilities.did_change_watched_files if capabilities else None
    if watch_capability and watch_capability.dynamic_registration:
        options = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher("**/*")])
        registration = lsp.Registration("sources", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(lsp.RegistrationParams([registration]))


@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def handle_file_changes(params: lsp.DidChangeWatchedFilesParams) -> None:
    paths = [Path(to_fs_path(change.uri) or "") for change in params.changes]
    deleted_paths = [path for path in paths if not path.exists()]
    for workspace in server.list_workspaces():
        root = workspace.root
        # VS Code can keep the document of a deleted file open for minutes after its tab closes.
        for file in list(workspace.buffers):
            if any((root / file).is_relative_to(path) for path in deleted_paths):
                del workspace.buffers[file]
        relative_paths = [path.relative_to(root) for path in paths if root in path.parents]
        changed_files = [path.as_posix() for path in relative_paths if navigation.is_source_entry(path.parts[0])]
        if changed_files:
            server.refresh_diagnostics(workspace, changed_files)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def handle_buffer_change(params: DocumentNotification) -> None:
    uri = params.text_document.uri
    project_document = server.resolve_document(uri)
    if project_document:
        converter, file = project_document
        workspace = converter.workspace
        workspace.buffers.pop(file, None)
        document = server.workspace.get_text_document(uri)
        if document.version is not None:
            workspace.buffers[file] = document.source.encode(errors="replace")
        server.refresh_diagnostics(workspace, [file])


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["{"]))
async def handle_completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    document = server.resolve_document(params.text_document.uri)
    if document is None:
        return []
    converter, file = document
    line, column = converter.decode_position(file, params.position)
    span, candidates = completion.list_completions(converter.workspace, file, line, column)
    items = [
        lsp.CompletionItem(
            candidate.label,
            kind=ITEM_KINDS.get(candidate.kind, lsp.CompletionItemKind.Variable),
            detail=candidate.kind,
            documentation=converter.workspace.redactor(candidate.documentation) or None,
            text_edit=lsp.TextEdit(converter.convert_span(span), candidate.label + candidate.suffix),
        )
        for candidate in dict.fromkeys(candidates)
    ]
    if any(candidate.kind != "view" for candidate in candidates):  # the cursor is in a token, or outside SQL
        return items
    span, columns = await sql_columns.list_column_completions(converter.workspace, file, line, column)
    return items + [
        lsp.CompletionItem(
            info.name,
            kind=lsp.CompletionItemKind.Field,
            detail=sql_columns.describe_column(info),
            text_edit=lsp.TextEdit(converter.convert_span(span), quote_name_part(info.name)),
        )
        for info in columns
    ]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def handle_hover(params: lsp.HoverParams) -> lsp.Hover | None:
    document = server.resolve_document(params.text_document.uri)
    if document is None:
        return None
    converter, file = document
    line, column = converter.decode_position(file, params.position)
    hover_result = completion.find_hover_text(converter.workspace.session, file, line, column)
    if hover_result is None:
        hover_result = await sql_columns.find_column_hover(converter.workspace, file, line, column)
    if hover_result is None:
        return None
    span, text = hover_result
    return (
        lsp.Hover(format_code_block(converter.workspace.redactor(text)), converter.convert_span(span)) if text else None
    )


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def handle_definition(params: lsp.DefinitionParams) -> list[lsp.Location]:
    return _find_locations(params, with_definitions=True, with_references=False)


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def handle_references(params: lsp.ReferenceParams) -> list[lsp.Location]:
    return _find_locations(params, with_definitions=params.context.include_declaration, with_references=True)


def _find_locations(
    params: lsp.DefinitionParams | lsp.ReferenceParams, with_definitions: bool, with_references: bool
) -> list[lsp.Location]:
    document = server.resolve_document(params.text_document.uri)
    if document is None:
        return []
    converter, file = document
    occurrence = navigation.find_occurrence(
        converter.workspace.session, file, *converter.decode_position(file, params.position)
    )
    if occurrence is None:
        return []
    spans = navigation.find_definitions(converter.workspace, file, occurrence.symbol) if with_definitions else []
    if with_references:
        with pause_garbage_collection():
            spans += navigation.find_references(converter.workspace, occurrence.symbol)
    return [converter.create_location(span) for span in spans]


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
def handle_code_action(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    """Compute fixes from the current text, because the diagnostics in `params` can be stale."""
    uri = params.text_document.uri
    document = server.resolve_document(uri)
    if document is None:
        return []
    converter, file = document
    lines = range(params.range.start.line + 1, params.range.end.line + 2)
    return [
        lsp.CodeAction(
            f"Change to `{diagnostic.suggestion}`",
            lsp.CodeActionKind.QuickFix,
            [converter.convert_diagnostic(diagnostic, diagnostic.span)],
            is_preferred=True,
            edit=lsp.WorkspaceEdit(
                {uri: [lsp.TextEdit(converter.convert_span(diagnostic.span), diagnostic.suggestion)]}
            ),
        )
        for diagnostic in map(converter.workspace.redactor.redact_diagnostic, converter.workspace.list_diagnostics())
        if diagnostic.suggestion and diagnostic.span.file == file and diagnostic.span.line in lines
    ]


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def handle_document_symbols(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    document = server.resolve_document(params.text_document.uri)
    return outline.list_document_symbols(*document) if document else []


@server.feature(lsp.WORKSPACE_SYMBOL)
def handle_workspace_symbols(params: lsp.WorkspaceSymbolParams) -> list[lsp.WorkspaceSymbol]:
    """Search each project of which the editor has opened a file."""
    converters = [ProtocolConverter(item, server.workspace.position_codec) for item in server.list_workspaces()]
    return [symbol for converter in converters for symbol in outline.list_workspace_symbols(converter, params.query)]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def handle_prepare_rename(params: lsp.PrepareRenameParams) -> lsp.Range:
    converter, target = _require_rename_target(params)
    return converter.convert_span(target.cursor_span)


@server.feature(lsp.TEXT_DOCUMENT_RENAME, lsp.RenameOptions(prepare_provider=True))
def handle_rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    from .rename import RenameError, rename_target  # the review is slow to import

    converter, target = _require_rename_target(params)
    workspace = converter.workspace
    try:
        result = rename_target(workspace, target, params.new_name)
    except RenameError as rejection:
        raise JsonRpcException(workspace.redactor(str(rejection)), lsp.LSPErrorCodes.RequestFailed) from None
    for change in result.risky_changes[:MAX_RENAME_WARNINGS]:
        message = f"`lhpc diff` rates this rename `{change.risk}`. {change.summary}. {change.advice}"
        server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, message))
    return lsp.WorkspaceEdit(
        {converter.get_uri(file): create_text_edits(converter, file, text) for file, text in result.texts.items()}
    )


def _require_rename_target(
    params: lsp.PrepareRenameParams | lsp.RenameParams,
) -> tuple[ProtocolConverter, RenameTarget]:
    document = server.resolve_document(params.text_document.uri)
    if document:
        converter, file = document
        target = find_rename_target(converter.workspace, file, *converter.decode_position(file, params.position))
        if target:
            return converter, target
    message = "Only a token, parameter, variable, action, or a view or table that this project writes can be renamed."
    raise JsonRpcException(message, lsp.LSPErrorCodes.RequestFailed)
