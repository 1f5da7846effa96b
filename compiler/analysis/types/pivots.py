"""Resolves PIVOT and UNPIVOT."""

from msgspec.structs import replace

from ....ir.data_types import STRING, UNKNOWN_TYPE
from .checks import unify_types
from .context import Context, Environment
from .dialect.nodes import Aliased, Constant, Pivot, SyntaxNode, Unpivot
from .values import Column, Rows, Value, collect_all_sources, create_column, exclude_from_passthroughs, walk_values


def _remove_consumed_columns(values: list[Value], environment: Environment) -> Rows:
    consumed = {value.column for value in walk_values(values) if value.column}
    rows = environment.scope.create_rows()
    rows.columns = [column for column in rows.columns if column not in consumed]
    rows.passthroughs = exclude_from_passthroughs(rows.passthroughs, [column.name for column in consumed])
    return rows


def _get_pivot_name(node: SyntaxNode, context: Context) -> str | None:
    if isinstance(node, Aliased):
        context.read_spans.append(node.names[0].span)
        return node.names[0].text
    context.read_spans.append(node.span)
    return str(node.value) if isinstance(node, Constant) and node.value is not None else None


def resolve_pivot(pivot: Pivot, environment: Environment) -> Rows:
    context = environment.context
    aggregates = [environment.resolve_node(node) for node in pivot.aggregates]
    keys = [environment.resolve_node(node) for node in pivot.keys]
    rows = _remove_consumed_columns([*aggregates, *keys], environment)
    context.add_fact("aggregation", pivot.span, "pivot", rows)
    key_sources = collect_all_sources(keys)
    for value_node in pivot.values:
        for aggregate_node, aggregate in zip(pivot.aggregates, aggregates, strict=True):
            parts = [_get_pivot_name(value_node, context)]
            if len(aggregates) > 1:
                parts.append(_get_pivot_name(aggregate_node, context))
            column = create_column("_".join(part or "" for part in parts), aggregate.data_type, [aggregate], None)
            context.generated_names.add(column.name)
            column.indirect_sources |= key_sources
            if None in parts:
                column = replace(column, name=context.get_text(value_node.span), is_name_generated=True)
            rows.columns.append(column)
    return rows


def resolve_unpivot(unpivot: Unpivot, environment: Environment) -> Rows:
    context = environment.context
    groups = [[environment.resolve_node(node) for node in group] for group in unpivot.column_groups]
    rows = _remove_consumed_columns([value for group in groups for value in group], environment)
    label = unpivot.label_name
    rows.columns.append(Column(label.text, STRING, definition=label.span, span=label.span))
    is_aligned = all(len(group) == len(unpivot.value_names) for group in groups)
    if not is_aligned:
        context.report_error(
            "column_count", unpivot.span, f"Each UNPIVOT group must have {len(unpivot.value_names)} columns"
        )
    for index, name in enumerate(unpivot.value_names):
        values = [group[index] for group in groups] if is_aligned else []
        data_type = unify_types(values, "The columns of UNPIVOT", context, "greatest") if values else UNKNOWN_TYPE
        rows.columns.append(create_column(name.text, data_type, values, name.span))
    return rows
