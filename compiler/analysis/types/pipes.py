"""Resolves the operators of pipe syntax."""

from msgspec.structs import replace

from .context import Environment
from .dialect import nodes
from .dialect.nodes import Aliased, GroupBy, NamePath, PipeOperator
from .grouping import Grouping, check_grouped, get_ordinal
from .projections import Projection, resolve_projection
from .relations import apply_from_step
from .scopes import Scope
from .selects import apply_filter, apply_modifiers, index_windows
from .set_operations import SetOperationBuilder
from .values import NO_SOURCES, Column, collect_all_sources
from .wildcards import exclude_columns


def apply_pipe_operator(operator: PipeOperator, environment: Environment) -> Scope:
    scope = environment.scope
    clause = operator.clause
    match operator.keyword:
        case "select" | "extend" | "set":
            windows = index_windows(clause) if clause else {}
            return _apply_projection(operator, replace(environment, windows=windows))
        case "aggregate":
            return _apply_aggregate(operator, environment)
        case "where":
            apply_filter(operator.items[0], environment)
        case "as" | "drop":
            paths = [item for item in operator.items if isinstance(item, NamePath)]
            if operator.keyword == "as":
                return Scope.from_rows(scope.create_rows(), [paths[0].names[0].text])
            rows = exclude_columns(scope.create_rows(), paths, environment)
            scope.replace_columns(rows.columns)
            scope.passthroughs = list(rows.passthroughs)
        case "modifiers" if clause:
            apply_modifiers(clause, environment)
        case _ if isinstance(clause, nodes.Join | nodes.Pivot | nodes.Unpivot):
            return apply_from_step(clause, environment)
        case _ if clause:
            builder = SetOperationBuilder(scope.create_rows(), environment.context)
            operand = environment.context.resolve_query(clause, environment.enter_scope(Scope()))
            builder.add_operand(operator.keyword, operator.span, operand)
            return Scope.from_output(builder.build_rows())
        case _:
            pass
    return scope


def _apply_projection(operator: PipeOperator, environment: Environment) -> Scope:
    scope = environment.scope
    if operator.keyword == "set":
        for item in operator.items:
            if isinstance(item, Aliased):
                _apply_assignment(item, environment)
        return scope
    projection = resolve_projection(operator.items, environment)
    if operator.is_distinct:
        environment.context.add_fact("distinct", operator.span, "", scope)
    if operator.keyword == "select":
        return Scope.from_output(projection.create_rows(scope, NO_SOURCES))
    scope.add_columns([column for column, _ in projection.items])
    if not projection.is_complete:
        return Scope.from_output(replace(scope.create_rows(), is_complete=False))
    return scope


def _apply_assignment(item: Aliased, environment: Environment) -> None:
    scope = environment.scope
    name = item.names[0]
    previous = environment.resolve_node(NamePath(name.span, [name])).column
    replacements: list[Column] = [column for column, _ in resolve_projection([item], environment).items[:1]]
    if previous in scope.columns_by_name.get(name.text.lower(), ()) and replacements:
        scope.replace_columns([replacements[0] if column is previous else column for column in scope.columns])
    else:
        scope.add_columns(replacements)


def _apply_aggregate(operator: PipeOperator, environment: Environment) -> Scope:
    """The output has the grouping keys first, then the aggregates."""
    context = environment.context
    scope = environment.scope
    keys = Projection()
    for node in operator.clause.keys if isinstance(operator.clause, GroupBy) else []:
        index = get_ordinal(node, None if scope.incomplete_bindings else len(scope.columns), "GROUP BY", context)
        if index is not None:
            column = scope.columns[index]
            keys.items.append((column, context.create_reference(column, node.span, is_local=True)))
        elif isinstance(node, nodes.Constant):
            keys.is_complete = False
        else:
            keys.items += resolve_projection([node], environment).items
    projection = resolve_projection(operator.items, environment)
    check_grouped(projection.list_values(), Grouping(keys.list_values(), keys.is_complete), context)
    context.add_fact("aggregation", operator.span, "", scope)
    projection.items = keys.items + projection.items
    projection.is_complete &= keys.is_complete
    return Scope.from_output(projection.create_rows(scope, collect_all_sources(keys.list_values())))
