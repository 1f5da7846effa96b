"""Builds the analysis of a query from those of its blocks. A block reads a preceding CTE as it would read a table."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ..sql_tasks import AnalysisRequest
from ..types.results import (
    CoverageGap,
    CteProperties,
    InputColumn,
    OutputColumn,
    QueryAnalysis,
    QueryFact,
    RelationSchema,
    SourceColumn,
    list_untyped_column_gaps,
)
from .blocks import Block

_CTE_KEY_PREFIX = "\0"
"""No table has such a key."""


class _Cte(NamedTuple):
    """The output of a block, with the sources and offsets of the whole query."""

    schema: RelationSchema
    columns: dict[str, OutputColumn]
    """By lower-case name."""
    origins: dict[str, SourceColumn | None]
    indirect_sources: frozenset[SourceColumn]


class BlockComposer:
    """Call `create_request` and then `add_analysis` for each block in order."""

    def __init__(self, request: AnalysisRequest) -> None:
        self._request = request
        self._ctes: dict[str, _Cte] = {}
        self._inputs: dict[str, _Cte] = {}
        """The CTEs that the current block reads, by their keys in its request."""
        self._facts: list[QueryFact] = []
        self._gaps: tuple[CoverageGap, ...] = ()
        self._reads_stream = False
        self.result = QueryAnalysis()
        """Complete after the main query, except for `text_dependencies`."""

    def create_request(self, block: Block, table_names: Iterable[str]) -> AnalysisRequest:
        """`table_names` are the tables and CTEs that `block` reads."""
        self._inputs = {}
        schemas: dict[str, RelationSchema] = {}
        for name in dict.fromkeys(map(str.lower, table_names)):
            if name in self._ctes:
                key = _CTE_KEY_PREFIX + "#" * len(self._inputs)
                self._inputs[key] = self._ctes[name]
                schemas[name] = replace(self._ctes[name].schema, key=key)
            elif name in self._request.schemas:
                schemas[name] = self._request.schemas[name]
        return replace(self._request, text=block.shape.text, schemas=schemas, mode="block")

    def add_analysis(self, block: Block, analysis: QueryAnalysis) -> bool:
        """Return False if the result could differ from that of analyzing the query as a whole."""
        output = analysis.block
        if not output or analysis.errors or (block.name and not output.is_representable):
            return False
        if analysis.gaps and not self._gaps:
            gap = analysis.gaps[0]
            # A placeholder's gap follows the gaps of later blocks.
            if gap.kind in ("placeholder", "not_a_query"):
                return False
            self._gaps = (replace(gap, span=block.shift_span(gap.span)),)
        self._facts += [replace(fact, span=block.shift_span(fact.span)) for fact in analysis.facts]
        self._reads_stream |= output.reads_stream
        indirect_sources = self._expand_all_sources(analysis.indirect_sources)
        columns: list[OutputColumn] = []
        origins: list[SourceColumn | None] = []
        for column, origin in zip(analysis.columns, output.origins, strict=True):
            span = block.shift_span(column.span) if column.span else None
            if origin and origin.relation in self._inputs:
                cte = self._inputs[origin.relation]
                span = span or cte.columns[origin.column].span
                origin = cte.origins[origin.column]
            # A reference to an untyped column is a gap only if it has an origin, as every column of a schema has.
            if block.name and not (column.data_type or origin or self._gaps):
                return False
            columns.append(replace(self._expand_column(column, indirect_sources), span=span))
            origins.append(origin)
        if block.name:
            names = [column.name.lower() for column in columns]
            inputs = tuple([InputColumn(column.name, column.data_type) for column in columns])
            properties = CteProperties(analysis.passthroughs, output.is_streaming, output.has_watermark)
            self._ctes[block.name] = _Cte(
                RelationSchema(inputs, analysis.is_complete, cte=properties),
                dict(zip(names, columns, strict=True)),
                dict(zip(names, origins, strict=True)),
                indirect_sources,
            )
        else:
            self.result = QueryAnalysis(
                columns=tuple(columns),
                is_complete=analysis.is_complete,
                passthroughs=analysis.passthroughs,
                indirect_sources=indirect_sources,
                is_streaming=output.is_streaming or self._reads_stream,
                facts=tuple(self._facts),
                gaps=self._gaps or list_untyped_column_gaps(columns)[:1],
            )
        return True

    def _expand_column(self, column: OutputColumn, row_sources: frozenset[SourceColumn]) -> OutputColumn:
        """Replace the sources that are columns of CTEs with their own sources."""
        direct_sources: set[SourceColumn] = set()
        indirect_sources = set(self._expand_all_sources(column.indirect_sources))
        for source in column.direct_sources:
            if source.relation in self._inputs:
                cte_column = self._inputs[source.relation].columns[source.column]
                direct_sources |= cte_column.direct_sources
                indirect_sources |= cte_column.indirect_sources
            else:
                direct_sources.add(source)
        indirect_sources -= row_sources
        return replace(column, direct_sources=frozenset(direct_sources), indirect_sources=frozenset(indirect_sources))

    def _expand_all_sources(self, sources: frozenset[SourceColumn]) -> frozenset[SourceColumn]:
        expanded: set[SourceColumn] = set()
        for source in sources:
            cte = self._inputs.get(source.relation)
            if cte is None:
                expanded.add(source)
            elif source.column:
                expanded |= cte.columns[source.column].direct_sources
                expanded |= cte.columns[source.column].indirect_sources
            else:
                expanded |= cte.indirect_sources
        return frozenset(expanded)
