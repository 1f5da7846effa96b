"""One project with the editor's unsaved buffers, and its diagnostics.

Three stages follow an edit, and the next edit cancels those that remain:

1. The edited files are compiled and type-checked against a snapshot of the other files' schemas.
2. The project is compiled for one environment, without type checks. Its units are reused, but it is linked again.
3. `lhpc check` runs in a subprocess. Its result is final, and a new snapshot follows it.
"""

import asyncio
import functools
import gc
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, TypeVar

from msgspec.structs import replace

from ...compiler import Compilation
from ...compiler.credentials.collection import IncrementalCollector, list_scanned_files
from ...compiler.credentials.redaction import Redactor
from ...compiler.driver.compilation import create_session, pause_garbage_collection, run_compilation
from ...compiler.inspection.compilation_steps import prepare_compilation
from ...compiler.inspection.partial_analysis import PartialAnalysis, analyze_files, list_dependent_files
from ...compiler.inspection.snapshot import ProjectSnapshot
from ...compiler.inspection.workspace import open_workspace
from ...compiler.session.session import CompilationSession
from ...ir.diagnostics import Diagnostic
from .background import BackgroundRequest, run_in_subprocess
from .retained_diagnostics import RetainedDiagnostics, exclude_diagnostics, merge_diagnostics

T = TypeVar("T")
DEBOUNCE_SECONDS = 0.015
"""The delay that lets queued edits, and the completion request after a key press, be handled first."""
STEP_DELAY_SECONDS = 0.003
"""The delay that lets the server read a queued message between two blocking steps."""
IDLE_DELAY_SECONDS = 0.4
MAX_IMMEDIATE_FLOWGROUP_COUNT = 500
"""A larger project is linked only after the idle delay, because that blocks the server."""
MAX_PARTIAL_FLOWGROUP_COUNT = 100
"""The first stage omits the files that would take it over this count."""


class Workspace:
    def __init__(self, root: Path, env: str | None) -> None:
        self.root = root
        self.env = env
        self.buffers: dict[str, bytes] = {}
        """The contents of the open files, by path from `root`."""
        self.snapshot = ProjectSnapshot()
        self.is_checked = False
        """Whether the diagnostics are the final ones for the current text."""
        self._edited_files: dict[str, None] = {}
        """The files that were edited since the last snapshot, the most recent last."""
        self._check_diagnostics: list[Diagnostic] = []
        self._retained: dict[Literal["compilation", "check"], RetainedDiagnostics] = {}
        self._credential_collector = IncrementalCollector()
        self._refresh_task: asyncio.Task[None] | None = None
        self._snapshot_task: asyncio.Task[None] | None = None
        self._previous_compilation: Compilation | None = None

    @functools.cached_property
    def session(self) -> CompilationSession:
        """The current source files and settings, not compiled."""
        return open_workspace(self.root, self.env, self.buffers)

    @functools.cached_property
    def _compilation_session(self) -> CompilationSession:
        previous = self._previous_compilation
        # On Windows, a new process can hang at startup while its parent is blocked on standard input.
        workers = None if previous is None and sys.platform != "win32" else 1
        options = replace(self.session.options, cache=True, workers=workers)
        return create_session(options, previous_session=previous.session if previous else None)

    @functools.cached_property
    def compilation(self) -> Compilation:
        with pause_garbage_collection():
            self._previous_compilation = run_compilation(self._compilation_session)
        return self._previous_compilation

    @functools.cached_property
    def redactor(self) -> Redactor:
        files = {*self.buffers, *self._edited_files}
        session = self.session
        if self._is_compilation_available():
            session = self.compilation.session  # it has read all files
            files |= list_scanned_files(session)
        return Redactor(self._credential_collector.iterate_credentials(session, files))

    @functools.cached_property
    def _partial_analysis(self) -> PartialAnalysis | None:
        files = self.list_edited_pipeline_files()
        analysis = analyze_files(self.session, self.snapshot, files) if files else None
        if analysis:
            for retained in self._retained.values():
                retained.discard_rechecked(self.snapshot, files, analysis)
        return analysis

    def list_edited_pipeline_files(self) -> list[str]:
        """Return the files under `pipelines/` that the first stage compiles."""
        counts_by_file: dict[str, int] = {}
        for edited_file in reversed(self._edited_files):
            for file in list_dependent_files(self.snapshot, edited_file):
                flowgroup_count = self.snapshot.flowgroup_counts.get(file, 1)
                if sum(counts_by_file.values()) + flowgroup_count <= MAX_PARTIAL_FLOWGROUP_COUNT:
                    counts_by_file[file] = flowgroup_count
        return list(counts_by_file)

    def list_diagnostics(self) -> list[Diagnostic]:
        """Return the diagnostics of the stages that have run on the current text, and those retained from others."""
        if self.is_checked:
            return merge_diagnostics(self.compilation.diagnostics, self._check_diagnostics)
        partial = self._partial_analysis
        retained = {
            stage: entry.list_unchanged(self.session.sources, self._edited_files)
            for stage, entry in self._retained.items()
        }
        if self._is_compilation_available():
            structural = self.compilation.diagnostics
        else:
            structural = merge_diagnostics(partial.unit_diagnostics if partial else [], retained.get("compilation", []))
        return merge_diagnostics(structural, partial.analysis_diagnostics if partial else [], retained.get("check", []))

    def schedule_refresh(self, publish: Callable[[], None], files: Iterable[str]) -> asyncio.Task[None]:
        """Start the stages after a change to `files`. Each calls `publish`."""
        for property_name in ("session", "_compilation_session", "compilation", "redactor", "_partial_analysis"):
            vars(self).pop(property_name, None)
        for file in files:
            self._edited_files.pop(file, None)
            self._edited_files[file] = None
        self.is_checked = False
        if self._refresh_task:
            self._refresh_task.cancel()
        self._refresh_task = asyncio.create_task(self._refresh_diagnostics(publish))
        return self._refresh_task

    async def update_snapshot(self) -> None:
        """Wait for a new snapshot. An edit does not cancel it, because it remains valid for the unchanged files."""
        if self._snapshot_task is None or self._snapshot_task.done():
            self._snapshot_task = asyncio.create_task(self._replace_snapshot())
        await asyncio.shield(self._snapshot_task)

    async def _replace_snapshot(self) -> None:
        self.snapshot = await self._run_background_task("snapshot", ProjectSnapshot)
        vars(self).pop("_partial_analysis", None)

    def _is_compilation_available(self) -> bool:
        previous = self._previous_compilation
        if previous is None or "compilation" in vars(self):
            return True
        return sum(previous.pipelines.values()) <= MAX_IMMEDIATE_FLOWGROUP_COUNT

    async def _refresh_diagnostics(self, publish: Callable[[], None]) -> None:
        await asyncio.sleep(DEBOUNCE_SECONDS)
        if self._previous_compilation is None:
            self._retain_compilation_diagnostics()
            await asyncio.sleep(DEBOUNCE_SECONDS)  # the editor's request for its tree needs no SQL parser
        publish()
        await asyncio.sleep(IDLE_DELAY_SECONDS)
        # An edit that arrives during one of the following steps cancels the others.
        if "compilation" not in vars(self):
            for _ in prepare_compilation(self._compilation_session):
                await asyncio.sleep(STEP_DELAY_SECONDS)
        self._retain_compilation_diagnostics()
        await asyncio.sleep(STEP_DELAY_SECONDS)
        publish()
        await asyncio.sleep(STEP_DELAY_SECONDS)
        gc.collect()  # the last compilation is large and has reference cycles
        self.redactor("")  # scan the files now, instead of at the first diagnostic after an edit
        self._check_diagnostics, _ = await asyncio.gather(
            self._run_background_task("check", list[Diagnostic]), self._ensure_snapshot(publish)
        )
        if "check" not in self._retained:
            gc.freeze()  # most of the IR and of the snapshot outlives an edit, so later collections can skip them
        additions = exclude_diagnostics(self._check_diagnostics, self.compilation.diagnostics)
        self._retained["check"] = RetainedDiagnostics(self.compilation.session, self.buffers, additions)
        self.is_checked = True
        publish()
        sources = self.compilation.session.sources
        if not self.snapshot.is_current(sources):
            await self.update_snapshot()
        if self.snapshot.is_current(sources):
            self._edited_files.clear()

    async def _ensure_snapshot(self, publish: Callable[[], None]) -> None:
        if not self.snapshot.file_inputs:
            await self.update_snapshot()
            publish()

    def _retain_compilation_diagnostics(self) -> None:
        self._retained["compilation"] = RetainedDiagnostics(
            self.compilation.session, self.buffers, self.compilation.diagnostics
        )
        vars(self).pop("redactor", None)  # the next one scans all files

    async def _run_background_task(self, task: Literal["check", "snapshot"], result_type: type[T]) -> T:
        request = BackgroundRequest(task, str(self.root), self.env, dict(self.session.options.file_overlays))
        return await run_in_subprocess(request, result_type)
