"""Resolves the relations and joins of a FROM clause to a scope."""

from collections.abc import Sequence

from msgspec.structs import replace

from ....ir import data_types as types
from ....ir.data_types import UNKNOWN_TYPE, StructType
from .checks import check_comparable, check_row_condition, unify_types
from .coercion import find_wider_type, is_collated
from .context import Context, Environment
from .dialect import nodes
from .dialect.nodes import Call, FromClause, Join, Name, Relation
from .pivots import resolve_pivot, resolve_unpivot
from .projections import create_generator_columns
from .results import Passthrough, SourceColumn, TableReference, TextSpan
from .scopes import Scope
from .values import Column, Rows, Value, collect_all_sources, create_column, merge_sources

_CHANGE_FEED_COLUMNS = {
    "_change_type": types.STRING,
    "_commit_version": types.BIGINT,
    "_commit_timestamp": types.TIMESTAMP,
}


def resolve_from_clause(clause: FromClause, environment: Environment) -> Scope:
    scope = _resolve_relation(clause.first, environment)
    for step in clause.steps:
        scope = apply_from_step(step, environment.enter_scope(scope))
    return scope


def apply_from_step(step: Join | nodes.Pivot | nodes.Unpivot, environment: Environment) -> Scope:
    if isinstance(step, Join):
        _apply_join(step, environment)
        return environment.scope
    rows = resolve_pivot(step, environment) if isinstance(step, nodes.Pivot) else resolve_unpivot(step, environment)
    return Scope.from_rows(rows, [step.table_alias.text]) if step.table_alias else Scope.from_output(rows)


def _resolve_relation(relation: Relation, environment: Environment) -> Scope:
    """`environment.scope` holds the relations to the left, which only a lateral relation can refer to."""
    context = environment.context
    source = relation.source
    qualifier = source.name.split(".") if isinstance(source, TableReference) else []
    if isinstance(source, FromClause) and not relation.table_alias:
        return resolve_from_clause(source, environment.enter_scope(Scope()))
    if isinstance(source, Call):
        rows = _resolve_table_function(source, relation, environment)
    else:
        inner = environment.enter_subquery() if relation.is_lateral else environment.enter_scope(Scope())
        rows = rename_columns(_resolve_source(source, inner), relation.column_aliases, context)
    if relation.match_recognize:
        context.add_gap("unknown_columns", relation.match_recognize, "MATCH_RECOGNIZE")
        rows = replace(rows, columns=[], is_complete=False, passthroughs=())
    if relation.table_alias:
        qualifier = [relation.table_alias.text]
    scope = Scope.from_rows(rows, qualifier)
    scope.is_streaming |= relation.is_stream
    if relation.watermark:
        _apply_watermark(relation.watermark, environment.enter_scope(scope))
    return scope


def _resolve_source(source: object, environment: Environment) -> Rows:
    match source:
        case TableReference():
            cte = environment.ctes.get(source.name.lower())
            return cte or read_table(source, environment.context)
        case nodes.NestedQuery():
            return environment.context.resolve_query(source.query, environment)
        case nodes.InlineTable():
            return _resolve_inline_table(source, environment)
        case FromClause():
            return resolve_from_clause(source, environment).create_rows()
        case _:
            return Rows(is_complete=False)


def read_table(table: TableReference, context: Context) -> Rows:
    schema = context.lookup_schema(table)
    key = schema.key or table.name
    rows = Rows(is_complete=schema.is_complete, is_streaming=table.is_stream)
    for column in schema.columns:
        origin = SourceColumn(key, column.name.lower())
        data_type = types.erase_string_lengths(column.data_type or UNKNOWN_TYPE)
        context.uses_collation |= types.contains_type(data_type, is_collated)
        rows.columns.append(Column(column.name, data_type, frozenset([origin]), origin=origin, derivation=(origin,)))
    if schema.cte:
        rows.passthroughs = schema.cte.passthroughs
        rows.indirect_sources = frozenset([SourceColumn(key, "")])
        rows.is_streaming = schema.cte.is_streaming
        rows.has_watermark = schema.cte.has_watermark
        return rows
    if table.reads_change_feed:
        names = {column.name.lower() for column in rows.columns}
        rows.columns += [
            Column(name, column_type, derivation=(name,))
            for name, column_type in _CHANGE_FEED_COLUMNS.items()
            if name not in names
        ]
    if not schema.is_complete:
        rows.passthroughs = (Passthrough(key),)
        context.add_gap("unknown_columns", table.span, table.name)
    if table.has_time_travel:
        context.add_fact("time_travel", table.span, table.name.lower(), rows)
    context.tables.append(table)
    return rows


def rename_columns(rows: Rows, names: Sequence[Name], context: Context) -> Rows:
    """Apply a column alias list by position."""
    if not names:
        return rows
    columns = rows.columns
    if not rows.is_complete or len(names) != len(columns):
        if rows.is_complete:
            span = TextSpan(names[0].span.start, names[-1].span.end)
            context.report_error(
                "column_count", span, f"The alias count must be {len(columns)}, one for each column; got {len(names)}"
            )
        columns = [Column("", UNKNOWN_TYPE)] * len(names)
    renamed = [
        replace(column, name=name.text, origin=None, definition=name.span, span=name.span, is_name_generated=False)
        for column, name in zip(columns, names, strict=True)
    ]
    return replace(rows, columns=renamed, is_complete=True, passthroughs=())


def _resolve_table_function(call: Call, relation: Relation, environment: Environment) -> Rows:
    context = environment.context
    argument_scope = environment.scope
    value = environment.resolve_node(call)
    columns = create_generator_columns(value, relation.column_aliases, context)
    rows = Rows(columns or [], is_complete=columns is not None)
    rows.is_streaming = relation.is_stream or argument_scope.is_streaming
    context.add_fact("table_function", call.span, call.function.text.lower(), rows)
    if columns is None:
        context.unlisted_origins.append(value)
        context.add_gap("unknown_columns", call.function.span, call.function.text)
    return rows


def _resolve_inline_table(table: nodes.InlineTable, environment: Environment) -> Rows:
    context = environment.context
    rows: list[Sequence[Value]] = []
    for node in table.rows:
        value = environment.resolve_node(node)
        if not isinstance(value.data_type, StructType):
            rows.append([value])
        elif isinstance(node, Call) and node.function.text.lower() == "struct":
            rows.append(value.operands)
        else:
            return Rows(is_complete=False)
        if len(rows[-1]) != len(rows[0]):
            context.report_error(
                "column_count", node.span, f"Each row must have {len(rows[0])} values; got {len(rows[-1])}"
            )
            return Rows(is_complete=False)
    columns: list[Column] = []
    for number, values in enumerate(zip(*rows, strict=True), 1):
        data_type = unify_types(values, "The values of a column", context, "greatest")
        columns.append(create_column(context.generate_name("col", number), data_type, values, None))
    return Rows(columns)


def _apply_watermark(node: nodes.SyntaxNode, environment: Environment) -> None:
    scope = environment.scope
    value = environment.resolve_node(node)
    scope.has_watermark = True
    environment.context.add_fact("watermark", node.span, (value.field_name or "").lower(), scope)
    if isinstance(node, nodes.Aliased):
        name = node.names[0]
        column = create_column(name.text, value.data_type, [value], name.span)
        scope.add_columns([column])
        for binding in scope.bindings:
            binding.rows.columns.append(column)
            binding.columns_by_name[name.text.lower()] = [column]


def _apply_join(join: Join, environment: Environment) -> None:
    context = environment.context
    left = environment.scope
    right = _resolve_relation(join.relation, environment)
    if join.join_type != "lateral view":
        context.add_join_fact(join.span, join.join_type, left, right)
    left.add_row_properties(right)
    is_filter = join.join_type in ("semi", "anti")
    if join.using or join.is_natural:
        columns = _merge_join_columns(join, right, environment)
        if is_filter:
            right_columns = set(right.columns)
            columns = [column for column in columns if column not in right_columns]
        else:
            left.add_visible_names(right)
        left.replace_columns(columns)
        return
    condition_scope = left
    if is_filter:
        condition_scope = Scope()
        condition_scope.add_visible_names(left)
    condition_scope.add_visible_names(right)
    if join.condition:
        condition = environment.enter_scope(condition_scope).resolve_node(join.condition)
        check_row_condition(condition, "ON", context)
        left.indirect_sources.append(collect_all_sources([condition]))


def _merge_join_columns(join: Join, right: Scope, environment: Environment) -> list[Column]:
    """Return the output of a USING or NATURAL join, which has the shared columns once, and first."""
    context = environment.context
    left = environment.scope
    names = join.using
    if join.is_natural:
        names = [Name(name, join.span) for name in left.columns_by_name if name in right.columns_by_name]
    merged_columns: list[Column] = []
    key_columns: set[Column] = set()
    for name in names:
        keys = [_resolve_join_key(name, scope, context) for scope in (left, right)]
        left_key, right_key = (value.column or Column(name.text, UNKNOWN_TYPE) for value in keys)
        check_comparable(left_key.data_type, right_key.data_type, name.span, context)
        left.indirect_sources.append(collect_all_sources(keys))
        key_columns.update((left_key, right_key))
        merged = right_key if join.join_type == "right" else left_key
        if join.join_type == "full":
            data_type = find_wider_type(left_key.data_type, right_key.data_type, context.options.ansi)
            sources = merge_sources([left_key.direct_sources, right_key.direct_sources])
            merged = Column(left_key.name, data_type or UNKNOWN_TYPE, sources, derivation=(left_key, right_key))
        merged_columns.append(merged)
    for binding in (*left.bindings, *right.bindings):
        binding.rows.columns.sort(key=lambda column: column not in key_columns)
    other_columns = [column for column in (*left.columns, *right.columns) if column not in key_columns]
    if join.is_natural and (left.incomplete_bindings or right.incomplete_bindings):
        # Any of these columns can be shared with an unknown one, which can change its type.
        other_columns = [replace(column, data_type=UNKNOWN_TYPE) for column in other_columns]
    return merged_columns + other_columns


def _resolve_join_key(name: Name, scope: Scope, context: Context) -> Value:
    columns = scope.columns_by_name.get(name.text.lower(), [])
    # Spark takes the first of several columns with the name.
    environment = Environment(context, scope, aliases={name.text.lower(): columns[:1]} if columns else {})
    return environment.resolve_node(nodes.NamePath(name.span, [name]))
