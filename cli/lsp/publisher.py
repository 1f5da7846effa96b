"""Sends a project's diagnostics to the client, and shows progress for as long as they are not final."""

import asyncio
import uuid

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from ...ir.diagnostics import Diagnostic
from ...ir.origin import Span
from .protocol import ProtocolConverter, group_diagnostics_by_file
from .workspace import Workspace

PROGRESS_TITLE = "lhpc: checking the project"


class DiagnosticPublisher:
    def __init__(self, server: LanguageServer, workspace: Workspace) -> None:
        self.workspace = workspace
        self._server = server
        self._published: dict[str, list[tuple[Diagnostic, Span]]] = {}
        self._completion: asyncio.Event | None = None
        """Ends the progress that the client shows. None if there is none."""
        self._progress_task: asyncio.Task[None] | None = None

    def refresh_diagnostics(self, changed_files: list[str]) -> None:
        for file in changed_files:
            if file in self.workspace.buffers:
                # Always republish: an edit can shift a diagnostic in the editor without changing it here.
                self._published.pop(file, None)
        task = self.workspace.schedule_refresh(self._publish_diagnostics, changed_files)
        task.add_done_callback(self._report_internal_error)
        window = self._server.client_capabilities.window
        if window and window.work_done_progress and self._completion is None:
            self._completion = asyncio.Event()
            self._progress_task = asyncio.create_task(self._show_progress(self._completion))

    def _publish_diagnostics(self) -> None:
        """Publish the diagnostics of each file for which they changed."""
        converter = ProtocolConverter(self.workspace, self._server.workspace.position_codec)
        previous = self._published
        current = group_diagnostics_by_file(self.workspace)
        self._published = {file: current.get(file, []) for file in (*self.workspace.buffers, *current)}
        for file in self._published | previous:
            if current.get(file, []) != previous.get(file):
                diagnostics = [converter.convert_diagnostic(*entry) for entry in current.get(file, ())]
                params = lsp.PublishDiagnosticsParams(converter.get_uri(file), diagnostics)
                self._server.text_document_publish_diagnostics(params)
        if self.workspace.is_checked:
            self._end_progress()

    async def _show_progress(self, completion: asyncio.Event) -> None:
        progress = self._server.work_done_progress
        token = str(uuid.uuid4())
        await progress.create_async(token)
        progress.begin(token, lsp.WorkDoneProgressBegin(PROGRESS_TITLE))
        await completion.wait()
        progress.end(token, lsp.WorkDoneProgressEnd())
        progress.tokens.pop(token, None)

    def _end_progress(self) -> None:
        if self._completion:
            self._completion.set()
            self._completion = None

    def _report_internal_error(self, task: asyncio.Task[None]) -> None:
        exception = None if task.cancelled() else task.exception()
        if exception:
            self._end_progress()
            message = f"LHP-GEN-902: lhpc failed unexpectedly, so its diagnostics may be out of date: {exception!r}"
            self._server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, message))
