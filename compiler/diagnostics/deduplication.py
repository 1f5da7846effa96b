"""Applies severity overrides to located diagnostics, merges duplicates and sorts the result."""

from collections.abc import Iterable

from msgspec.structs import replace

from ...ir.diagnostics import Diagnostic
from ...ir.documents.config import SeverityOverrides


def deduplicate_diagnostics(diagnostics: Iterable[Diagnostic], overrides: SeverityOverrides) -> list[Diagnostic]:
    ignored_codes = _normalize_codes(overrides.ignore)
    promoted_codes = _normalize_codes(overrides.error)
    groups: dict[tuple[str, str], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        if diagnostic.code in promoted_codes:
            diagnostic = replace(diagnostic, severity="error")
        if diagnostic.severity == "error" or diagnostic.code not in ignored_codes:
            groups.setdefault((diagnostic.code, diagnostic.deduplication_key), []).append(diagnostic)
    return sorted(map(_merge_duplicates, groups.values()), key=get_sort_key)


def get_sort_key(diagnostic: Diagnostic) -> tuple[object, ...]:
    """Return a key that sorts by location, with errors last so that they stay visible in a terminal."""
    span = diagnostic.span
    return diagnostic.severity == "error", span.file, span.line, span.column, diagnostic.code, diagnostic.message


def _normalize_codes(codes: Iterable[str]) -> set[str]:
    return {f"LHP-{code.removeprefix('LHP-')}" for code in codes}


def _merge_duplicates(duplicates: list[Diagnostic]) -> Diagnostic:
    if len(duplicates) == 1 and duplicates[0].count == 1 and len(duplicates[0].flowgroups) < 2:
        return duplicates[0]
    first = min(duplicates, key=lambda diagnostic: (diagnostic.severity != "error", get_sort_key(diagnostic)))
    flowgroups = sorted({pair for diagnostic in duplicates for pair in diagnostic.flowgroups})
    return replace(first, flowgroups=tuple(flowgroups), count=len({diagnostic.location for diagnostic in duplicates}))
