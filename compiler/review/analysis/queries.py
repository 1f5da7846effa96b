"""The parts of a query that a checkpoint or a snapshot depends on."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import cast

from sqlglot import exp

from ...analysis.types.analyzer import lookup_unknown_schema
from ...analysis.types.dialect import nodes
from ...analysis.types.functions.generators import GENERATOR_NAMES
from ...analysis.types.parsing import parse_text
from ...analysis.types.results import TextSpan
from ..model.sql_text import normalize_sql, tokenize_sql
from .query_results import QuerySummary
from .resolution import ResolvedQuery, resolve_sql


def summarize_query(sql: str) -> QuerySummary:
    query = resolve_sql(sql, lookup_unknown_schema)
    if query is None:
        return QuerySummary((normalize_sql(sql),), is_stateful=True)
    return _summarize_resolved_query(query)


def _summarize_resolved_query(query: ResolvedQuery) -> QuerySummary:
    context = query.context

    def format_span(span: TextSpan) -> str:
        return normalize_sql(context.get_text(span))

    stateful_operators = [format_span(value.span) for value in context.values if value.role in ("aggregate", "window")]
    operators: list[str] = []
    row_filters: list[str] = []
    conditions: list[str] = []
    table_functions: list[str] = []
    nondeterministic_functions: list[str] = []
    for fact in context.facts:
        if fact.kind == "distinct" or (fact.kind == "set_operation" and fact.detail != "union all"):
            stateful_operators.append(fact.detail.upper() or "DISTINCT")
            if fact.detail.startswith(("except", "intersect", "minus")):
                row_filters.append(fact.detail.upper())
        elif fact.kind == "set_operation":
            operators.append("UNION ALL")
        elif fact.kind == "aggregation" and fact.detail:
            stateful_operators.append(format_span(fact.span))
        elif fact.kind == "watermark":
            operators.append(f"WATERMARK {format_span(fact.span)}")
        elif fact.kind == "limit":
            row_filters.append(f"LIMIT {format_span(fact.span)}")
            stateful_operators.append(row_filters[-1])
        elif fact.kind == "filter":
            row_filters.append(f"{fact.detail.upper()} {format_span(fact.span)}")
            if fact.detail == "where":
                conditions.append(format_span(fact.span))
        elif fact.kind == "table_function" and fact.detail not in GENERATOR_NAMES:
            table_functions.append(format_span(fact.span))
        elif fact.kind == "nondeterministic_function":
            nondeterministic_functions.append(fact.detail)
    projections: list[str] = []
    joins: list[str] = []
    for node in _walk_syntax(query.root):
        if isinstance(node, exp.Select):
            projections += [context.get_text(item.span) for item in node.expressions]
        elif isinstance(node, nodes.PipeOperator) and node.keyword.lower() != "where":
            projections += [context.get_text(item.span) for item in node.items]
        elif isinstance(node, nodes.GroupBy):
            keys = ", ".join(format_span(key.span) for key in node.keys)
            stateful_operators.append(f"GROUP BY {keys or 'ALL'}")
        elif isinstance(node, nodes.Join) and node.join_type != "lateral view":
            joins.append(_format_join(node, context.text))
            if node.join_type != "left":
                row_filters.append(joins[-1])
    if "TABLESAMPLE" in context.text.upper() and "TABLESAMPLE" in tokenize_sql(context.text):
        row_filters.append("TABLESAMPLE")
    return QuerySummary(
        operators=(*joins, *operators, *dict.fromkeys(stateful_operators)),
        is_stateful=bool(stateful_operators),
        has_join=bool(joins),
        projections=tuple(projections),
        table_functions=tuple(table_functions),
        row_filters=tuple(row_filters),
        conditions=tuple(conditions) if len(context.tables) == 1 else (),
        read_options=tuple(option for table in context.tables for option in table.options),
        nondeterministic_functions=tuple(nondeterministic_functions),
    )


def _format_join(join: nodes.Join, sql: str) -> str:
    join_type = f"NATURAL {join.join_type}" if join.is_natural else join.join_type
    text = f"{join_type.upper()} JOIN {sql[join.relation.span.start : join.relation.span.end]}"
    if join.condition:
        text += f" ON {sql[join.condition.span.start : join.condition.span.end]}"
    elif join.using:
        text += f" USING ({', '.join(name.text for name in join.using)})"
    return normalize_sql(text)


def _walk_syntax(root: exp.Expr | None) -> Iterator[exp.Expr]:
    """Yield `root` and its descendants in pre-order. The dialect's nodes keep their children in dataclass fields."""
    stack: list[object] = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack += reversed(cast(list[object], node))
        elif isinstance(node, exp.Expr):
            yield node
            stack.append(list(node.args.values()))
            if isinstance(node, nodes.SyntaxNode):
                stack.append([getattr(node, name) for name in _list_field_names(type(node))])


@functools.cache
def _list_field_names(node_class: type[nodes.SyntaxNode]) -> list[str]:
    return [field.name for field in dataclasses.fields(node_class)]


def find_column_names(expression: str) -> list[str]:
    """Return the top-level columns that `expression` uses. Text that does not parse is taken to be one name."""
    if not expression:
        return []
    root = parse_text(expression, is_expression=True).root
    names = [node.names[0].text for node in _walk_syntax(root) if isinstance(node, nodes.NamePath)]
    return names or [expression]


def find_required_constants(condition: str) -> dict[str, str]:
    """Return the SQL literal that `condition` requires each column to equal, by lower-case column name."""
    constants: dict[str, str] = {}
    stack = [parse_text(condition, is_expression=True).root]
    while stack:
        match stack.pop():
            case nodes.Operation(operator=nodes.Name(text="and"), operands=operands):
                stack += operands
            case nodes.Operation(
                operator=nodes.Name(text="=" | "=="),
                operands=[nodes.NamePath() as column, nodes.Constant() as constant],
            ) if constant.value is not None:
                constants[column.names[-1].text.lower()] = condition[constant.span.start : constant.span.end]
            case _:
                pass
    return constants
