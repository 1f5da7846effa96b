"""The two SQL computations that the graph needs, for one text and without any sharing."""

from typing import Literal

from msgspec import field
from msgspec.structs import replace

from ...ir.data_types import DataType
from ...ir.values import Node
from .types.results import (
    UNKNOWN_RELATION,
    AnalysisError,
    AnalysisOptions,
    QueryAnalysis,
    QueryFact,
    RelationSchema,
    TableReference,
    TextDependencies,
)

AnalysisMode = Literal["query", "select_item", "condition", "block"]
_CHECKED_FACT_KINDS = frozenset(
    {"aggregation", "watermark", "window_function", "unpartitioned_window", "nondeterministic_function", "time_travel"}
)


class QuerySummary(Node, frozen=True):
    """The properties of a text that do not depend on any schema."""

    tables: tuple[TableReference, ...] = ()
    is_streaming: bool = False
    non_query_description: str = ""
    """What the text contains, if that is not one query."""
    syntax_error: AnalysisError | None = None
    text_dependencies: TextDependencies = TextDependencies()


class AnalysisRequest(Node, frozen=True):
    text: str
    schemas: dict[str, RelationSchema]
    """By lower-case table name. For an expression, the one schema is that of its input rows."""
    mode: AnalysisMode = "query"
    ansi: bool = True
    functions: dict[str, DataType | None] = field(default_factory=dict[str, DataType | None])


def summarize_text(text: str) -> QuerySummary:
    from .types.parsing import parse_text  # sqlglot is slow to import, and a cached run does not need it

    parsed = parse_text(text)
    is_streaming = any(table.is_stream for table in parsed.tables)
    if parsed.has_other_streams and not is_streaming:
        from .types.analyzer import analyze_query  # Only the resolver knows whether such a stream reaches the output.

        is_streaming = analyze_query(text).is_streaming
    dependencies = TextDependencies(parsed.read_spans)
    return QuerySummary(parsed.tables, is_streaming, parsed.non_query_description, parsed.error, dependencies)


def analyze_request(request: AnalysisRequest) -> QueryAnalysis:
    """Return only what the graph's checks read, to keep the cache small.

    The result has no tables, no data for the editor, only the first gap, and only some facts. Each column omits the
    indirect sources that apply to all columns.
    """
    from .types.analyzer import analyze_block, analyze_expression, analyze_query  # slow to import, as above

    options = AnalysisOptions(request.ansi, request.functions, is_for_editor=False)
    if request.mode in ("query", "block"):
        analyze = analyze_query if request.mode == "query" else analyze_block
        analysis = analyze(
            request.text, lambda table: request.schemas.get(table.name.lower(), UNKNOWN_RELATION), options
        )
    else:
        (schema,) = request.schemas.values()
        analysis = analyze_expression(request.text, schema, options=options, is_condition=request.mode == "condition")
    columns = tuple(
        replace(column, indirect_sources=column.indirect_sources - analysis.indirect_sources)
        for column in analysis.columns
    )
    facts = tuple(filter(_is_checked_fact, analysis.facts))
    return replace(analysis, columns=columns, facts=facts, gaps=analysis.gaps[:1], tables=())


def _is_checked_fact(fact: QueryFact) -> bool:
    return fact.kind in _CHECKED_FACT_KINDS or (fact.kind == "function" and fact.detail.startswith("input_file_"))
