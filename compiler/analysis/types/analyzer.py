"""The entry points of SQL analysis. Importing this module loads sqlglot."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from ....ir.data_types import UNKNOWN_TYPE
from . import results
from .checks import check_row_condition
from .context import Context, Environment
from .dialect.nodes import SyntaxNode
from .expressions import resolve_expression
from .parsing import ParsedText, parse_text, raise_recursion_limit
from .projections import resolve_projection
from .queries import resolve_query
from .relations import read_table
from .results import AnalysisOptions, QueryAnalysis, RelationSchema, SchemaLookup, TableReference, TextSpan
from .scopes import Scope
from .values import NO_SOURCES, Rows, merge_sources

T = TypeVar("T")

_DEFAULT_OPTIONS = AnalysisOptions()
# A placeholder can expand to several list items, which changes these verdicts.
_STRUCTURAL_ERRORS = ("ungrouped_column", "column_count", "argument_count", "invalid_ordinal")


def lookup_unknown_schema(table: TableReference) -> RelationSchema:
    return results.UNKNOWN_RELATION


def analyze_query(
    text: str, lookup_schema: SchemaLookup = lookup_unknown_schema, options: AnalysisOptions = _DEFAULT_OPTIONS
) -> QueryAnalysis:
    """Resolve and type-check the query `text`. `lookup_schema` is called for each table or view reference.

    The tables, and the facts other than types, do not depend on `lookup_schema`. For a text that is not one query,
    the result has only `tables` and a gap of the kind `not_a_query`.
    """
    parsed = parse_text(text)
    if parsed.root is None:
        return _create_unparsed_result(text, parsed)
    context = Context(text, lookup_schema, options, resolve_expression, resolve_query)
    with raise_recursion_limit():
        return _add_untyped_column_gaps(
            _create_result(resolve_query(parsed.root, Environment(context)), parsed, context)
        )


def analyze_block(text: str, lookup_schema: SchemaLookup, options: AnalysisOptions) -> QueryAnalysis:
    """Analyze one CTE or the main query of a WITH clause. `lookup_schema` also serves the preceding CTEs."""
    parsed = parse_text(text)
    if parsed.root is None:
        return _create_unparsed_result(text, parsed)
    context = Context(text, lookup_schema, options, resolve_expression, resolve_query)
    with raise_recursion_limit():
        rows = resolve_query(parsed.root, Environment(context))
    origins = tuple(column.origin for column in rows.columns)
    reads_stream = any(table.is_stream for table in context.tables)
    is_representable = _is_representable(rows, context)
    block = results.BlockOutput(origins, rows.is_streaming, rows.has_watermark, reads_stream, is_representable)
    return replace(_create_result(rows, parsed, context), block=block)


def _is_representable(rows: Rows, context: Context) -> bool:
    if context.uses_collation or len({column.name.lower() for column in rows.columns}) < len(rows.columns):
        return False
    for column in rows.columns:
        is_partly_typed = column.data_type != UNKNOWN_TYPE and not context.get_exact_type(column.data_type)
        if column.is_name_generated or is_partly_typed:
            return False
    return True


def analyze_expression(
    text: str,
    schema: RelationSchema,
    lookup_schema: SchemaLookup = lookup_unknown_schema,
    options: AnalysisOptions = _DEFAULT_OPTIONS,
    is_condition: bool = False,
) -> QueryAnalysis:
    """Resolve `text` as one select item over the rows of `schema`. `lookup_schema` serves its subqueries.

    With `is_condition`, the expression must be boolean and have no aggregate or window function, as in WHERE.
    """
    parsed = parse_text(text, is_expression=True)
    if not isinstance(parsed.root, SyntaxNode):
        return _create_unparsed_result(text, parsed)
    context = Context(text, lambda _: schema, options, resolve_expression, resolve_query)
    scope = Scope.from_rows(read_table(TableReference(schema.key, TextSpan(0, 0)), context), schema.key.split("."))
    context.tables.clear()
    context.lookup_schema = lookup_schema
    with raise_recursion_limit():
        projection = resolve_projection([parsed.root], Environment(context, scope))
        if is_condition:
            for value in projection.list_values():
                check_row_condition(value, "a row filter", context)
        return _add_untyped_column_gaps(_create_result(projection.create_rows(scope, NO_SOURCES), parsed, context))


def _create_unparsed_result(text: str, parsed: ParsedText) -> QueryAnalysis:
    if parsed.error:
        return QueryAnalysis(errors=(parsed.error,), gaps=(results.CoverageGap("syntax", parsed.error.span, ""),))
    gap = results.CoverageGap("not_a_query", TextSpan(0, len(text)), parsed.non_query_description)
    is_streaming = any(table.is_stream for table in parsed.tables)
    return QueryAnalysis(tables=parsed.tables, is_streaming=is_streaming, gaps=(gap,))


def _remove_duplicates(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def _add_untyped_column_gaps(analysis: QueryAnalysis) -> QueryAnalysis:
    return analysis if analysis.gaps else replace(analysis, gaps=results.list_untyped_column_gaps(analysis.columns))


def _create_result(rows: Rows, parsed: ParsedText, context: Context) -> QueryAnalysis:
    errors = list(context.errors.values())
    if parsed.placeholders:
        table_offsets = {offset for table in context.tables for offset in range(*table.span)}
        for span in parsed.placeholders:
            if span.start not in table_offsets:
                context.add_gap("placeholder", span, context.get_text(span))
    if errors and any(gap.kind == "placeholder" for gap in context.gaps):
        # A removed error can have hidden another at its span, so this result is not shared.
        context.read_spans.append(TextSpan(0, len(context.text)))
        errors = [error for error in errors if error.kind not in _STRUCTURAL_ERRORS]
    columns = [
        results.OutputColumn(
            column.name,
            context.get_exact_type(column.data_type),
            column.direct_sources,
            merge_sources([column.indirect_sources, rows.indirect_sources]),
            column.span,
            column.is_name_generated,
        )
        for column in rows.columns
    ]
    return QueryAnalysis(
        columns=tuple(columns),
        is_complete=rows.is_complete,
        passthroughs=rows.passthroughs,
        indirect_sources=rows.indirect_sources,
        is_streaming=rows.is_streaming or any(table.is_stream for table in context.tables),
        tables=tuple(sorted(_remove_duplicates(context.tables), key=lambda table: table.span)),
        references=tuple(sorted(_remove_duplicates(context.references), key=lambda reference: reference.span)),
        scopes=tuple(context.scopes),
        facts=tuple(sorted(_remove_duplicates(context.facts), key=lambda fact: fact.span)),
        errors=tuple(sorted(errors, key=lambda error: error.span)),
        gaps=tuple(_remove_duplicates(context.gaps)),
        text_dependencies=_collect_text_dependencies(parsed, context),
    )


def _collect_text_dependencies(parsed: ParsedText, context: Context) -> results.TextDependencies:
    value_spans = [literal.span for literal in context.literals if literal.is_value_read]
    return results.TextDependencies(
        tuple(_remove_duplicates([*parsed.read_spans, *context.read_spans, *value_spans])),
        tuple(literal.span for literal in context.literals if literal.is_digit_count_read),
        tuple(sorted(context.generated_names)),
    )
