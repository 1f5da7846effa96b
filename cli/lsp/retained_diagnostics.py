"""The diagnostics of an earlier text, which are shown until their stage runs again, to avoid flicker."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from ...compiler.inspection.partial_analysis import PartialAnalysis, analyze_files
from ...compiler.inspection.snapshot import ProjectSnapshot
from ...compiler.session.session import CompilationSession
from ...compiler.session.sources import SourceDatabase
from ...ir.diagnostics import Diagnostic


class RetainedDiagnostics:
    def __init__(
        self, session: CompilationSession, buffers: Mapping[str, bytes], diagnostics: Iterable[Diagnostic]
    ) -> None:
        self._options = replace(session.options, file_overlays=dict(buffers), cache=False, workers=1)
        self._sources = session.sources
        self._diagnostics = list(diagnostics)
        self._rechecked_files: set[str] = set()
        for diagnostic in self._diagnostics:
            self._sources.read_optional_bytes(diagnostic.span.file)  # keep the text from before any later save

    def discard_rechecked(self, snapshot: ProjectSnapshot, files: Sequence[str], current: PartialAnalysis) -> None:
        """Discard what the analysis of `files` reports for the earlier text, because `current` supersedes it."""
        if self._rechecked_files.issuperset(files):
            return
        self._rechecked_files.update(files)
        names = {(flowgroup.pipeline, flowgroup.name) for flowgroup in current.program.flowgroups()}
        if not any(item.span.file in files or names.intersection(item.flowgroups) for item in self._diagnostics):
            return
        previous = analyze_files(CompilationSession(self._options), snapshot, files)
        if previous:
            self._diagnostics = exclude_diagnostics(
                self._diagnostics, previous.unit_diagnostics + previous.analysis_diagnostics
            )

    def list_unchanged(self, sources: SourceDatabase, edited_files: Collection[str]) -> list[Diagnostic]:
        """Return the diagnostics, except those in `edited_files` whose line has another text in `sources`."""
        files = {diagnostic.span.file for diagnostic in self._diagnostics}.intersection(edited_files)
        versions_by_file = {file: (self._sources.read_lines(file), sources.read_lines(file)) for file in files}

        def is_unchanged(diagnostic: Diagnostic) -> bool:
            if diagnostic.span.file not in files:
                return True
            old_lines, new_lines = versions_by_file[diagnostic.span.file]
            line = diagnostic.span.line
            return old_lines[line - 1 : line] == new_lines[line - 1 : line]

        return list(filter(is_unchanged, self._diagnostics))


def exclude_diagnostics(diagnostics: list[Diagnostic], excluded: list[Diagnostic]) -> list[Diagnostic]:
    """Return the `diagnostics` whose code and location are not those of one in `excluded`."""
    keys = {(diagnostic.code, diagnostic.location) for diagnostic in excluded}
    return [diagnostic for diagnostic in diagnostics if (diagnostic.code, diagnostic.location) not in keys]


def merge_diagnostics(*groups: list[Diagnostic]) -> list[Diagnostic]:
    """Concatenate `groups`. For one code and location, the earliest group takes precedence."""
    merged: list[Diagnostic] = []
    for group in groups:
        merged += exclude_diagnostics(group, merged)
    return merged
