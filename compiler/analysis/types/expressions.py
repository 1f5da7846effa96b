"""Resolves an expression to a typed value."""

from ....ir import data_types as types
from ....ir.data_types import UNKNOWN_TYPE, DataType, DataTypeError, StringType, UnknownType
from .coercion import can_cast, is_collated
from .context import Context, Environment, describe_type
from .dialect import nodes
from .dialect.nodes import Name, SyntaxNode
from .functions.calls import resolve_call
from .names import extract_field, resolve_name_path
from .operators import infer_operation_type
from .results import TextSpan
from .values import Column, TrackedLiteral, Value, merge_sources


def resolve_expression(node: SyntaxNode, environment: Environment) -> Value:
    context = environment.context
    match node:
        case nodes.NamePath():
            return resolve_name_path(node, environment)
        case nodes.Constant():
            return _resolve_constant(node, context)
        case nodes.Operation():
            return _resolve_operation(node, environment)
        case nodes.Call():
            return resolve_call(node, environment)
        case nodes.Conversion():
            return _resolve_conversion(node, environment)
        case nodes.FieldAccess():
            value = extract_field(resolve_expression(node.operand, environment), node.field_name, context)
            if not isinstance(node.operand, nodes.NamePath):
                # Spark names the field of a computed value after the whole expression.
                value.name = None
            return value
        case nodes.JsonPath():
            return _resolve_json_path(node, environment)
        case nodes.NestedQuery():
            return _resolve_subquery(node, environment)
        case nodes.Aliased():
            value = resolve_expression(node.operand, environment)
            value.field_name = node.names[0].text
            return value
        case nodes.NamedArgument():
            return resolve_expression(node.operand, environment)
        case _:
            return context.create_unknown(node.span)


def _resolve_constant(node: nodes.Constant, context: Context) -> Value:
    # The readers of `key` and `name` record their dependency on the literal: `check_grouped` and `_create_columns`.
    label = node.value if node.value is not None else context.text[node.span.start : node.span.end].lower()
    value = context.create_value(node.data_type, node.span, (node.data_type, label), ())
    value.name = node.value if isinstance(node.value, str) else None
    value.literal = TrackedLiteral(node.span, node.value)
    context.literals.append(value.literal)
    return value


def _resolve_operation(node: nodes.Operation, environment: Environment) -> Value:
    """Iterate over the left operands, because a chain such as `a + b + ...` is as deep as it is long."""
    context = environment.context
    chain = [node]
    while isinstance(chain[-1].operands[0], nodes.Operation):
        chain.append(chain[-1].operands[0])
    value = resolve_expression(chain[-1].operands[0], environment)
    for operation in reversed(chain):
        operands = [value]
        for operand in operation.operands[1:]:
            operands.append(resolve_expression(operand, environment))
        if operation.operator.text == "in":
            _check_in_column_count(operation, operands, environment)
        data_type = infer_operation_type(operation.operator, operands, context)
        value = context.create_value(data_type, operation.span, operation.operator.text, operands)
        if operation.operator.text == "[]" and isinstance(operands[1].constant, str):
            value.field_name = operands[1].constant
    return value


def _check_in_column_count(node: nodes.Operation, operands: list[Value], environment: Environment) -> None:
    query = node.operands[-1]
    if not isinstance(query, nodes.NestedQuery) or query.usage != "in":
        return
    fields = operands[1].generated_fields
    if fields and len(fields) > 1 and not isinstance(operands[0].data_type, types.StructType | UnknownType):
        message = f"The subquery of IN must return 1 column; got {len(fields)}"
        environment.context.report_error("column_count", node.operator.span, message)


def _resolve_conversion(node: nodes.Conversion, environment: Environment) -> Value:
    context = environment.context
    operand = resolve_expression(node.operand, environment)
    target: DataType = UNKNOWN_TYPE
    if not isinstance(node.target, DataTypeError):
        target = types.erase_string_lengths(node.target)
    elif node.target.unknown_name:
        name = Name(node.target.unknown_name, TextSpan(node.target.start, node.target.end))
        context.report_unknown_name("unknown_type", name, str(node.target), map(str.upper, types.TYPE_NAMES))
    else:
        context.report_error("unknown_type", node.target_span, f"Invalid type: {node.target}")
    context.uses_collation |= types.contains_type(target, is_collated)
    operator = "try_cast" if node.is_try else "cast"
    if not can_cast(operand.data_type, target, context.options.ansi, operator):
        message = f"Cannot cast {describe_type(operand.data_type)} to {describe_type(target)}"
        context.report_error("invalid_cast", node.target_span, message)
    value = context.create_value(target, node.span, (operator, target), [operand])
    value.is_cast = True
    if operand.column or isinstance(node.operand, nodes.JsonPath):
        value.name = operand.name
    return value


def _resolve_json_path(node: nodes.JsonPath, environment: Environment) -> Value:
    """Databricks extracts a string from a string, and a variant from a variant."""
    context = environment.context
    operand = resolve_expression(node.operand, environment)
    data_type = operand.data_type
    if not isinstance(data_type, StringType | UnknownType) and data_type != types.VARIANT:
        if data_type != types.VOID:
            message = f"A JSON path requires a string or a variant; got {describe_type(data_type)}"
            context.report_error("type_mismatch", operand.span, message)
        data_type = UNKNOWN_TYPE
    path = context.get_text(TextSpan(node.operand.span.end, node.span.end))
    value = context.create_value(data_type, node.span, (":", "".join(path.split())), [operand])
    value.name = node.last_key or None
    value.field_name = value.name
    return value


def _resolve_subquery(node: nodes.NestedQuery, environment: Environment) -> Value:
    context = environment.context
    rows = context.resolve_query(node.query, environment.enter_subquery())
    context.add_fact("subquery", node.span, node.usage, rows)
    data_type: DataType = UNKNOWN_TYPE
    if node.usage == "exists":
        data_type = types.BOOLEAN
    elif rows.is_complete and len(rows.columns) == 1:
        data_type = rows.columns[0].data_type
    elif node.usage == "scalar" and len(rows.columns) > 1:
        context.report_error(
            "column_count", node.span, f"A scalar subquery must return 1 column; got {len(rows.columns)}"
        )
    value = context.create_value(data_type, node.span, node.span, ())
    value.role = "opaque"
    columns = [] if node.usage == "exists" else rows.columns
    direct_sources = merge_sources(column.direct_sources for column in columns)
    indirect_sources = merge_sources([rows.indirect_sources, *(column.indirect_sources for column in columns)])
    value.column = Column("", data_type, direct_sources, indirect_sources)
    value.generated_fields = [types.StructField(column.name, column.data_type) for column in columns]
    if node.usage == "table":
        environment.scope.is_streaming |= rows.is_streaming
    return value
