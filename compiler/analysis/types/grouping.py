"""Resolves GROUP BY, and finds columns that are neither grouped nor aggregated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ....ir.data_types import INT, is_exact
from .checks import reject_aggregates, reject_windows
from .context import Context, Environment
from .dialect.nodes import Constant, GroupBy, SyntaxNode
from .values import Column, Value, walk_values

_DATE_PART_FUNCTIONS = ("year", "quarter", "month", "weekofyear", "day", "dayofweek", "hour", "minute")
_FORMAT_FUNCTIONS = ("date_trunc", "trunc", "date_format", "substr", "substring", "left", "round")


@dataclass
class Grouping:
    values: list[Value] = field(default_factory=list[Value])
    is_known: bool = True
    """False if a key could not be determined, so that no column is proven to be ungrouped."""


def get_ordinal(node: SyntaxNode, item_count: int | None, clause: str, context: Context) -> int | None:
    """Return the index of the select item that an integer literal refers to. `item_count` is None if unknown."""
    if not isinstance(node, Constant) or node.data_type != INT or not isinstance(node.value, int) or item_count is None:
        return None
    context.read_spans.append(node.span)
    if 1 <= node.value <= item_count:
        return node.value - 1
    context.report_error(
        "invalid_ordinal", node.span, f"{clause} position must be from 1 to {item_count}; got {node.value}"
    )
    return None


def resolve_grouping(
    clause: GroupBy, items: Sequence[tuple[Column, Value]], is_complete: bool, environment: Environment
) -> Grouping:
    context = environment.context
    grouping = Grouping()
    if clause.is_all:
        grouping.values = [value for _, value in items if not value.has_aggregate]
        return grouping
    values_by_alias = {column.name.lower(): value for column, value in reversed(items)}
    for node in clause.keys:
        if isinstance(node, Constant) and node.data_type == INT:
            index = get_ordinal(node, len(items) if is_complete else None, "GROUP BY", context)
            if index is None:
                grouping.is_known = False
                continue
            reject_aggregates(items[index][1], "GROUP BY", context)
            grouping.values.append(items[index][1])
            continue
        error_count = len(context.errors)
        value = environment.resolve_node(node)
        grouping.is_known &= len(context.errors) == error_count
        reject_aggregates(value, "GROUP BY", context)
        reject_windows(value, "GROUP BY", context)
        grouping.values.append(value)
        for leaf in walk_values([value]):
            if not leaf.column or leaf.is_local:
                continue
            aliased_value = values_by_alias.get(leaf.column.name.lower())
            if aliased_value:
                grouping.values.append(aliased_value)
            if environment.scope.incomplete_bindings:
                # The name can also be a column that is not listed.
                for binding in environment.scope.incomplete_bindings:
                    assumed = binding.assume_column(leaf.column.name)
                    grouping.values.append(context.create_reference(assumed, leaf.span, is_local=True))
            elif aliased_value:
                reject_aggregates(aliased_value, "GROUP BY", context)
    return grouping


def check_grouped(
    values: Iterable[Value],
    grouping: Grouping,
    context: Context,
    requirement: str = "GROUP BY or inside an aggregate function",
) -> None:
    """Report each column of `values` that is outside every aggregate function and grouping expression."""
    if not grouping.is_known:
        return
    groups_by_key = {value.key: value for value in grouping.values}
    groups_by_column: dict[int, list[Value]] = {}
    for value in grouping.values:
        for key in {leaf.key for leaf in walk_values(value.operands) if leaf.column}:
            groups_by_column.setdefault(key, []).append(value)
    parents: dict[Value, Value] = {}
    stack = list(values)
    while stack:
        value = stack.pop()
        if value.role in ("aggregate", "opaque"):
            continue
        if value.key in groups_by_key:
            _record_equality(value, groups_by_key[value.key])
            continue
        if value.column and value.is_local and not _has_equivalent_ancestor(value, parents, groups_by_column):
            context.report_error(
                "ungrouped_column", value.span, f"Column `{value.column.name}` must be in {requirement}"
            )
        for operand in (*value.operands, *value.control_operands):
            parents[operand] = value
            stack.append(operand)


def _record_equality(value: Value, group: Value) -> None:
    """Record that the verdict depends on the literals of two expressions that have the same key."""
    if value is not group:
        for nested in walk_values([value, group]):
            if nested.literal:
                nested.literal.read_value()


def _has_equivalent_ancestor(leaf: Value, parents: dict[Value, Value], groups: dict[int, list[Value]]) -> bool:
    for group in groups.get(leaf.key, ()):
        ancestor = parents.get(leaf)
        while ancestor:
            if _can_be_equivalent(ancestor, group):
                return True
            ancestor = parents.get(ancestor)
    return False


def _can_be_equivalent(value: Value, group: Value) -> bool:
    """Spark compares expressions after it has coerced, reordered and rewritten them, so this assumes equivalence."""
    # A grouping cast can equal a cast that Spark inserts in any enclosing expression.
    if group.is_cast:
        return True
    if value.label in _DATE_PART_FUNCTIONS and group.label in _DATE_PART_FUNCTIONS and value.label != group.label:
        return False
    if value.label == group.label and value.label in _FORMAT_FUNCTIONS:
        pairs = zip(value.operands, group.operands, strict=False)
        if any(left.constant and right.constant and left.constant != right.constant for left, right in pairs):
            return False
    return value.data_type == group.data_type or not (is_exact(value.data_type) and is_exact(group.data_type))
