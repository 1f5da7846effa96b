"""Resolves a function call: its arguments, its window, and where it may occur."""

from sqlglot import exp

from .....ir.data_types import DOUBLE, INT, UNKNOWN_TYPE, DataType, IntervalType, UnknownType
from ..checks import check_boolean, check_orderable, reject_aggregates, reject_windows
from ..context import Environment
from ..dialect import nodes
from ..dialect.nodes import Call, SyntaxNode
from ..values import Role, Value, walk_values
from ..wildcards import expand_wildcard
from .call_site import CallSite
from .catalog import Function, find_function, list_function_names
from .generators import GENERATOR_NAMES, infer_generated_fields
from .lambdas import HIGHER_ORDER_FUNCTIONS, infer_higher_order_type, resolve_lambda
from .signatures import check_argument_count, get_fixed_result_type, infer_call_type

_CURRENT_TIME_FUNCTIONS = frozenset(
    {"now", "getdate", "curdate", "current_date", "current_time", "current_timestamp", "localtimestamp"}
)
_TIME_WINDOW_FUNCTIONS = ("window", "session_window")
_CAST_FUNCTIONS = frozenset(
    {"tinyint", "smallint", "int", "bigint", "float", "double", "decimal"}
    | {"boolean", "string", "binary", "date", "timestamp"}
)
_NON_POSITIONAL_NODES = (nodes.NamedArgument, nodes.Placeholder)
_ORDERED_SET_FUNCTIONS = ("percentile_cont", "percentile_disc", "mode")


def resolve_call(node: Call, environment: Environment) -> Value:
    context = environment.context
    context.read_spans.append(node.function.span)
    name = node.function.text.lower().removeprefix("system.").removeprefix("builtin.")
    function = None if name in context.options.functions else find_function(name)
    call, is_positional = _resolve_arguments(node, name, environment)
    ordering = [environment.resolve_node(key) for key in node.within_group]
    is_generator = function is not None and (function.kind in ("generator", "table") or name in GENERATOR_NAMES)
    data_type: DataType = UNKNOWN_TYPE
    fields = None
    if function is None:
        data_type = _resolve_user_function(node, environment)
    elif is_generator:
        if is_positional and check_argument_count(function, call):
            fields = infer_generated_fields(name, call)
    elif ordering and name in _ORDERED_SET_FUNCTIONS:
        data_type = _infer_ordered_set_type(name, call, ordering[0].data_type)
    elif is_positional:
        data_type = _infer_result_type(name, function, call)
    else:
        data_type = get_fixed_result_type(name, function)
    operands = [*call.arguments, *ordering]
    role: Role = "generator" if is_generator else "scalar"
    value = context.create_value(
        data_type, node.span, (name, node.is_distinct), operands, role if function else "opaque"
    )
    value.generated_fields = fields
    value.label = name
    if name in _TIME_WINDOW_FUNCTIONS:
        value.name = name
    elif name in _CAST_FUNCTIONS and len(operands) == 1:
        value.is_cast = True
        value.name = operands[0].name if operands[0].column else None
    if node.condition:
        condition = environment.resolve_node(node.condition)
        check_boolean(condition, "The condition of FILTER", context)
        value.control_operands = [condition]
    if node.window:
        _apply_window(node, node.window, function, value, environment)
    elif function and function.kind == "aggregate":
        _apply_aggregate(value, environment)
    elif function and function.kind == "window":
        context.report_error("misplaced_window", node.function.span, f"`{node.function.text}` requires an OVER clause")
    _record_facts(node, name, function, environment)
    return value


def _resolve_arguments(node: Call, name: str, environment: Environment) -> tuple[CallSite, bool]:
    """Return the call with its arguments, and whether the position of each argument is known."""
    arguments: list[Value] = []
    call = CallSite(node.function, arguments, environment.context)
    is_positional = True
    for argument in node.arguments:
        if isinstance(argument, nodes.Lambda):
            arguments.append(resolve_lambda(argument, name, call, environment))
        elif isinstance(argument, nodes.Wildcard) and (name != "count" or argument.qualifier):
            rows, values = expand_wildcard(argument, environment)
            arguments.extend(values)
            is_positional &= rows.is_complete
        elif isinstance(argument, nodes.Wildcard):
            arguments.append(call.context.create_value(INT, argument.span, "*", ()))
        else:
            arguments.append(environment.resolve_node(argument))
            is_positional &= not isinstance(argument, _NON_POSITIONAL_NODES)
    return call, is_positional


def _resolve_user_function(node: Call, environment: Environment) -> DataType:
    context = environment.context
    function = node.function
    declared_functions = context.options.functions
    if function.text.lower() not in declared_functions and function.text.isidentifier():
        candidates = [*list_function_names(), *declared_functions]
        message = f"Function `{function.text}` is not built in, and the project does not declare it"
        context.report_unknown_name("unknown_function", function, message, candidates, is_proven=False)
    data_type = declared_functions.get(function.text.lower())
    if data_type is None:
        context.add_gap("unknown_function", function.span, function.text)
    return data_type or UNKNOWN_TYPE


def _infer_result_type(name: str, function: Function, call: CallSite) -> DataType:
    if name not in HIGHER_ORDER_FUNCTIONS:
        return infer_call_type(name, call.function, call.arguments, call.context)
    return infer_higher_order_type(name, call) if check_argument_count(function, call) else UNKNOWN_TYPE


def _infer_ordered_set_type(name: str, call: CallSite, ordering_type: DataType) -> DataType:
    if name == "mode":
        return ordering_type
    is_scalar = not isinstance(call.get_type(0), UnknownType) and not call.arguments[0].operands
    return DOUBLE if is_scalar and not isinstance(ordering_type, IntervalType | UnknownType) else UNKNOWN_TYPE


def _apply_aggregate(value: Value, environment: Environment) -> None:
    context = environment.context
    for operand in value.operands:
        reject_aggregates(operand, "the arguments of another aggregate function", context)
        reject_windows(operand, "the arguments of an aggregate function", context)
    value.role = "aggregate"
    value.has_aggregate = True
    if environment.outer:
        # An aggregate of only outer columns belongs to the enclosing query.
        leaves = [nested for nested in walk_values(value.operands) if nested.column]
        value.has_aggregate = not leaves or any(leaf.is_local for leaf in leaves)


def _apply_window(
    node: Call, window: exp.Window, function: Function | None, value: Value, environment: Environment
) -> None:
    context = environment.context
    if function and function.kind == "scalar" and function.overloads:
        message = f"OVER requires a window or aggregate function; got `{node.function.text}`"
        context.report_error("misplaced_window", node.function.span, message)
    specification = _find_window_specification(window, environment)
    partition_nodes: list[SyntaxNode] = specification.args.get("partition_by") or []
    partition_keys = [environment.resolve_node(key) for key in partition_nodes]
    sort_keys = [environment.resolve_node(key) for key in nodes.list_sort_keys(specification.args.get("order"))]
    for key in sort_keys:
        check_orderable(key, "ORDER BY", context)
    if function and function.kind == "window" and not sort_keys and not specification.args.get("alias"):
        context.report_error(
            "misplaced_window", node.function.span, f"`{node.function.text}` requires ORDER BY in OVER"
        )
    value.control_operands = [*value.control_operands, *partition_keys, *sort_keys]
    value.key = context.create_unknown(node.span).key
    value.role = "window"
    if not partition_keys and not specification.args.get("alias"):
        context.add_fact("unpartitioned_window", node.function.span, node.function.text.lower(), environment.scope)
    value.has_window = True
    value.has_aggregate |= any(key.has_aggregate for key in value.control_operands)
    context.add_fact("window_function", node.function.span, node.function.text.lower(), environment.scope)


def _find_window_specification(window: exp.Window, environment: Environment) -> exp.Window:
    reference = window.args.get("alias")
    if not reference:
        return window
    name = nodes.get_identifier_name(reference)
    if name.text.lower() not in environment.windows:
        message = f"Window `{name.text}` is not defined in a WINDOW clause"
        environment.context.report_unknown_name("unknown_window", name, message, environment.windows)
    return environment.windows.get(name.text.lower(), window)


def _record_facts(node: Call, name: str, function: Function | None, environment: Environment) -> None:
    context = environment.context
    span = node.function.span
    context.add_fact("function", span, name, environment.scope)
    if function and not function.deterministic:
        context.add_fact("nondeterministic_function", span, name, environment.scope)
    if name in _CURRENT_TIME_FUNCTIONS or (name == "unix_timestamp" and not node.arguments):
        context.add_fact("current_time_function", span, name, environment.scope)
    if name in _TIME_WINDOW_FUNCTIONS:
        context.add_fact("time_window", span, name, environment.scope)
