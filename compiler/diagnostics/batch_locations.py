"""Resolves the locations of the many diagnostics of the graph."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Raw, json

from ...ir.diagnostics import Diagnostic
from ...ir.origin import NodeReference, Span
from ..passes.origin_map import OriginMap
from ..session.queries import TaskResult
from ..session.serialization import decode_value
from ..session.session import CompilationSession
from .locations import resolve_diagnostic_locations, resolve_locations_with
from .origin_summary import OriginSummary


def locate_from_summaries(
    session: CompilationSession, diagnostics: Iterable[Diagnostic], summaries: Mapping[str, Raw]
) -> list[Diagnostic]:
    """Locate `diagnostics`, except those of a file for which one refers to a value that no summary has.

    `summaries` has an encoded list of `OriginSummary` for some source files.
    """
    index = _SummaryIndex(summaries)
    results: list[Diagnostic] = []
    for group in _group_by_file(diagnostics):
        if all(map(index.can_locate, group)):
            results += resolve_locations_with(session, group, index.find_origin_map)
        else:
            results += group
        index.discard_file(group[0].location.file)
    return results


def locate_by_recompiling(session: CompilationSession, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Locate the rest of `diagnostics`. That expands their files again, which is slow, so it is cached and parallel."""
    results = [diagnostic for diagnostic in diagnostics if diagnostic.is_located]
    groups = _group_by_file(diagnostic for diagnostic in diagnostics if not diagnostic.is_located)
    keys = [json.encode(group, enc_hook=str).decode() for group in groups]
    for entry in session.cache.get_or_compute_batch("locations", _resolve_location_batch, keys):
        results += session.queries.merge_result(entry.to_result(list[Diagnostic]))
    return results


def _group_by_file(diagnostics: Iterable[Diagnostic]) -> Iterable[list[Diagnostic]]:
    diagnostics_by_file: dict[str, list[Diagnostic]] = defaultdict(list)
    for diagnostic in diagnostics:
        diagnostics_by_file[diagnostic.location.file].append(diagnostic)
    return diagnostics_by_file.values()


class _SummaryIndex:
    """Decodes the summaries of a file on first use."""

    def __init__(self, encoded_summaries: Mapping[str, Raw]) -> None:
        self._encoded_summaries = encoded_summaries
        self._summaries: dict[str, dict[int, OriginSummary]] = {}
        self._origin_maps: dict[tuple[str, int], OriginMap] = {}

    def discard_file(self, file: str) -> None:
        """Free the summaries of `file`. Reusing their memory for the next file is faster than allocating more."""
        self._summaries.pop(file, None)
        self._origin_maps.clear()

    def can_locate(self, diagnostic: Diagnostic) -> bool:
        for location in [diagnostic.location, *[note.location for note in diagnostic.notes]]:
            if type(location) is NodeReference:
                summary = self._load_summaries(location.file).get(location.flowgroup_index)
                if summary is None or not summary.has_mark(location):
                    return False
        return True

    def find_origin_map(self, location: Span | NodeReference) -> OriginMap | None:
        """`location` belongs to a diagnostic for which `can_locate` is true."""
        if isinstance(location, Span):
            return None
        key = (location.file, location.flowgroup_index)
        if key not in self._origin_maps:
            summary = self._summaries[location.file][location.flowgroup_index]
            self._origin_maps[key] = summary.create_origin_map(location.file)
        return self._origin_maps[key]

    def _load_summaries(self, file: str) -> dict[int, OriginSummary]:
        if file not in self._summaries:
            encoded = self._encoded_summaries.get(file)
            summaries = decode_value(encoded, list[OriginSummary]) if encoded else []
            self._summaries[file] = {summary.index: summary for summary in summaries}
        return self._summaries[file]


def _resolve_location_batch(session: CompilationSession, keys: Sequence[str]) -> list[TaskResult[list[Diagnostic]]]:
    return [
        session.queries.run_isolated(resolve_diagnostic_locations, session, json.decode(key, type=list[Diagnostic]))
        for key in keys
    ]
