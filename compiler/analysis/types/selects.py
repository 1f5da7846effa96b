"""Resolves one SELECT, and the clauses that order and limit a query."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from ....ir.data_types import BOOLEAN, StructType
from .checks import (
    check_boolean,
    check_deduplicable,
    check_orderable,
    check_row_condition,
    reject_aggregates,
    reject_windows,
)
from .coercion import can_cast
from .context import Environment
from .dialect import nodes
from .dialect.nodes import Call, GroupBy, NamePath, SyntaxNode
from .grouping import Grouping, check_grouped, get_ordinal, resolve_grouping
from .projections import Projection, resolve_projection
from .relations import resolve_from_clause
from .results import CompletionScope, InputColumn, TextSpan
from .scopes import Scope
from .values import Rows, Value, collect_all_sources, create_column

SORT_CLAUSES = {"order": "ORDER BY", "sort": "SORT BY", "cluster": "CLUSTER BY", "distribute": "DISTRIBUTE BY"}
_TIME_WINDOW_FUNCTIONS = ("window", "session_window")


def resolve_select_input(select: exp.Expr, environment: Environment) -> Scope:
    """Resolve FROM and WHERE."""
    from_clause = select.args.get("from_")
    scope = resolve_from_clause(from_clause.this, environment) if from_clause else Scope()
    where = select.args.get("where")
    if where:
        apply_filter(where.this, environment.enter_scope(scope))
    return scope


def apply_filter(node: SyntaxNode, environment: Environment) -> None:
    condition = environment.resolve_node(node)
    check_row_condition(condition, "WHERE", environment.context)
    environment.context.add_fact("filter", node.span, "where", environment.scope)
    environment.scope.indirect_sources.append(collect_all_sources([condition]))


def index_windows(select: exp.Expr) -> dict[str, exp.Window]:
    windows: list[exp.Window] = select.args.get("windows") or []
    return {window.this.name.lower(): window for window in windows}


def resolve_select(select: exp.Select, environment: Environment) -> Rows:
    context = environment.context
    if select.args.get("windows"):
        environment = replace(environment, windows={**environment.windows, **index_windows(select)})
    scope = resolve_select_input(select, environment)
    span: TextSpan = select.meta["span"]
    if context.options.is_for_editor:
        _record_completion_scope(span, scope, environment)
    environment = environment.enter_scope(scope)
    group_by: GroupBy | None = select.args.get("group")
    time_windows = _add_time_window_columns(group_by, environment) if group_by else []
    projection = resolve_projection(select.expressions or [nodes.Wildcard(span, [], [])], environment)
    item_environment = replace(
        environment,
        aliases={name: columns[:1] for name, columns in projection.aliases.items()},
        has_unknown_aliases=projection.has_unknown_aliases,
    )
    grouping = Grouping()
    if group_by:
        grouping = resolve_grouping(group_by, projection.items, projection.is_complete, item_environment)
        grouping.values += time_windows
    output_environment = replace(item_environment, aliases=projection.index_outputs(), are_aliases_outputs=True)
    having = _resolve_output_filter(select, "having", output_environment)
    qualify = _resolve_output_filter(select, "qualify", output_environment)
    for condition in having:
        reject_windows(condition, "HAVING", context)
    sort_keys = resolve_sort_clauses(select, projection, output_environment)
    values = projection.list_values()
    aggregate = next((value for value in values if value.has_aggregate), None)
    if group_by or having or aggregate:
        context.add_fact("aggregation", (group_by or aggregate or having[0]).span, "", scope)
        check_grouped([*values, *having, *sort_keys], grouping, context)
    else:
        for key in sort_keys:
            reject_aggregates(key, "the ORDER BY of a query without aggregation", context)
    if select.args.get("distinct"):
        _check_distinct(select, projection, sort_keys, environment)
    row_selectors = [*grouping.values, *having, *qualify]
    if select.args.get("limit"):
        row_selectors += sort_keys
    return projection.create_rows(scope, collect_all_sources(row_selectors))


def _check_distinct(
    select: exp.Select, projection: Projection, sort_keys: list[Value], environment: Environment
) -> None:
    context = environment.context
    span: TextSpan = select.meta["span"]
    context.add_fact("distinct", span, "", environment.scope)
    for column, value in projection.items:
        check_deduplicable([column.data_type], value.span, "SELECT DISTINCT", context)
    scope = environment.scope
    # Spark can still sort by the key columns that a USING join hides.
    has_hidden_columns = len(scope.columns) != sum(len(binding.rows.columns) for binding in scope.bindings)
    grouping = Grouping(projection.list_values(), is_known=projection.is_complete and not has_hidden_columns)
    check_grouped(sort_keys, grouping, context, "the select list of SELECT DISTINCT")


def _record_completion_scope(span: TextSpan, scope: Scope, environment: Environment) -> None:
    relations: list[tuple[str, tuple[InputColumn, ...]]] = []
    for binding in scope.bindings:
        columns = [column for column in binding.rows.columns if not column.is_name_generated]
        inputs = tuple(
            InputColumn(column.name, environment.context.get_exact_type(column.data_type)) for column in columns
        )
        relations.append((binding.label, inputs))
    environment.context.scopes.append(CompletionScope(span, tuple(relations)))


def _add_time_window_columns(group_by: GroupBy, environment: Environment) -> list[Value]:
    """Grouping by `window(...)` or `session_window(...)` defines a grouped column with the function's name."""
    references: list[Value] = []
    for key in group_by.keys:
        if isinstance(key, Call) and key.function.text.lower() in _TIME_WINDOW_FUNCTIONS:
            name = key.function.text.lower()
            value = environment.resolve_node(key)
            # A window over the previous aggregation's window has the same type, and replaces that column.
            if name in environment.scope.columns_by_name and isinstance(value.data_type, StructType):
                column = environment.scope.columns_by_name[name][0]
            else:
                column = create_column(name, value.data_type, [value], None)
            environment.scope.columns_by_name[name] = [column]
            references.append(environment.context.create_reference(column, key.span, is_local=True))
    return references


def _resolve_output_filter(select: exp.Select, clause: str, environment: Environment) -> list[Value]:
    node = select.args.get(clause)
    if not node:
        return []
    condition = environment.resolve_node(node.this)
    # Spark casts the condition to BOOLEAN, so `HAVING count(*)` is valid.
    if not can_cast(condition.data_type, BOOLEAN, environment.context.options.ansi):
        check_boolean(condition, f"The condition of {clause.upper()}", environment.context)
    environment.context.add_fact("filter", condition.span, clause, environment.scope)
    return [condition]


def resolve_sort_clauses(query: exp.Expr, projection: Projection, environment: Environment) -> list[Value]:
    context = environment.context
    item_count = len(projection.items) if projection.is_complete else None
    keys: list[Value] = []
    for key, clause in SORT_CLAUSES.items():
        key_nodes = nodes.list_sort_keys(query.args.get(key))
        if key_nodes and key == "order":
            context.add_fact("sort", key_nodes[0].span, "", environment.scope)
        if _is_all_keyword(key_nodes):
            continue
        for node in key_nodes:
            index = get_ordinal(node, item_count, clause, context) if key in ("order", "sort") else None
            value = environment.resolve_node(node) if index is None else projection.items[index][1]
            if key in ("order", "sort") and value.role != "generator":
                check_orderable(replace(value, span=node.span), clause, context)
            keys.append(value)
    limit = query.args.get("limit")
    if limit:
        context.add_fact("limit", limit.expression.span, "", environment.scope)
    return keys


def _is_all_keyword(keys: Sequence[SyntaxNode]) -> bool:
    return len(keys) == 1 and isinstance(keys[0], NamePath) and keys[0].names[0].text.lower() == "all"


def apply_modifiers(query: exp.Expr, environment: Environment, sees_hidden_columns: bool = False) -> None:
    """Resolve the ORDER BY and LIMIT of a query that is not a SELECT, over the columns of `environment.scope`."""
    context = environment.context
    scope = environment.scope
    items = [(column, context.create_reference(column, TextSpan(0, 0), is_local=False)) for column in scope.columns]
    projection = Projection(items, is_complete=not scope.incomplete_bindings)
    keys = resolve_sort_clauses(query, projection, replace(environment, has_unknown_aliases=sees_hidden_columns))
    if query.args.get("limit"):
        scope.indirect_sources.append(collect_all_sources(keys))
