"""The summary and the analysis of a representative, and their conversion to those of another instance."""

from functools import cached_property

from msgspec.structs import replace

from ..sql_tasks import QuerySummary
from ..types.results import OutputColumn, QueryAnalysis, SourceColumn, TextDependencies
from .instances import Instance, list_field_names
from .renaming import Renaming
from .representatives import WORD, Representative


class SharedSummary(Representative):
    def __init__(self, instance: Instance, summary: QuerySummary) -> None:
        super().__init__(instance)
        self.summary = summary

    def get_dependencies(self) -> TextDependencies | None:
        """sqlglot parses the statements that are not queries, and does not record which parts it reads."""
        if self.summary.syntax_error or self.summary.non_query_description:
            return None
        return self.summary.text_dependencies

    def instantiate_result(self, instance: Instance) -> QuerySummary:
        if self.get_dependencies() is None:
            return self.summary
        renaming = Renaming(self.instance, instance)
        return replace(
            self.summary,
            tables=tuple(map(renaming.rename_table, self.summary.tables)),
            text_dependencies=renaming.translate_dependencies(self.summary.text_dependencies),
        )


class SharedAnalysis(Representative):
    def __init__(self, instance: Instance, analysis: QueryAnalysis) -> None:
        super().__init__(instance)
        self._analysis = analysis
        # Only the result for a block has `text_dependencies`, because only those are read again.
        self._result = analysis if analysis.block else replace(analysis, text_dependencies=TextDependencies())

    @cached_property
    def without_lineage(self) -> "SharedAnalysis":
        return SharedAnalysis(self.instance, remove_lineage(self._analysis))

    def get_dependencies(self) -> TextDependencies | None:
        """The message and the suggestion of most errors can depend on any name."""
        if any(error.kind != "unknown_function" for error in self._analysis.errors):
            return None
        if any(gap.kind == "not_a_query" for gap in self._analysis.gaps):
            return None
        return self._analysis.text_dependencies

    @cached_property
    def _column_words(self) -> list[frozenset[str]]:
        return list(map(_collect_words, self._analysis.columns))

    def instantiate_result(self, instance: Instance) -> QueryAnalysis:
        analysis = self._result
        if instance is self.instance:
            return analysis
        renaming = Renaming(self.instance, instance)
        changed_words = renaming.lower_names.keys()
        columns = [
            column if column.span is None and changed_words.isdisjoint(words) else renaming.rename_column(column)
            for column, words in zip(analysis.columns, self._column_words, strict=True)
        ]
        result = replace(analysis, columns=tuple(columns), gaps=tuple(map(renaming.rename_gap, analysis.gaps)))
        if analysis.passthroughs or analysis.indirect_sources:
            passthroughs = tuple(map(renaming.rename_passthrough, analysis.passthroughs))
            indirect_sources = renaming.rename_sources(analysis.indirect_sources)
            result = replace(result, passthroughs=passthroughs, indirect_sources=indirect_sources)
        if analysis.facts or analysis.errors:
            errors = [replace(error, span=renaming.translate_span(error.span)) for error in analysis.errors]
            result = replace(result, facts=tuple(map(renaming.rename_fact, analysis.facts)), errors=tuple(errors))
        if analysis.block:
            origins = [renaming.rename_source(origin) if origin else None for origin in analysis.block.origins]
            dependencies = renaming.translate_dependencies(analysis.text_dependencies)
            block = replace(analysis.block, origins=tuple(origins))
            result = replace(result, text_dependencies=dependencies, block=block)
        return result


def remove_lineage(analysis: QueryAnalysis) -> QueryAnalysis:
    """Return `analysis` without sources and passthroughs. A column that `*` selects keeps its direct sources."""
    no_sources = frozenset[SourceColumn]()
    columns: list[OutputColumn] = []
    for column in analysis.columns:
        direct_sources = no_sources if column.span else column.direct_sources
        columns.append(replace(column, direct_sources=direct_sources, indirect_sources=no_sources))
    return replace(analysis, columns=tuple(columns), passthroughs=(), indirect_sources=no_sources)


def _collect_words(column: OutputColumn) -> frozenset[str]:
    """Return the lower-case words of all the names in `column`."""
    names = [column.name, *list_field_names(column.data_type)]
    for source in column.direct_sources | column.indirect_sources:
        names += source
    return frozenset(WORD.findall(" ".join(names).lower()))
