"""Higher-order functions: the types of their lambda parameters, and their result types."""

from collections.abc import Sequence

from msgspec.structs import replace

from .....ir.data_types import (
    BOOLEAN,
    INT,
    UNKNOWN_TYPE,
    VOID,
    ArrayType,
    AtomicType,
    DataType,
    DecimalType,
    MapType,
    UnknownType,
    is_exact,
)
from ..checks import check_boolean
from ..context import Environment, describe_type
from ..dialect.nodes import Lambda
from ..values import Column, Value
from .call_site import CallSite

_ARRAY_FUNCTIONS = ("transform", "filter", "exists", "forall", "aggregate", "reduce", "zip_with", "array_sort")
_MAP_FUNCTIONS = ("transform_keys", "transform_values", "map_filter", "map_zip_with")
_PREDICATE_FUNCTIONS = ("filter", "exists", "forall", "map_filter")
HIGHER_ORDER_FUNCTIONS = frozenset({*_ARRAY_FUNCTIONS, *_MAP_FUNCTIONS})


def _list_parameter_types(name: str, call: CallSite) -> list[DataType]:
    """`call.arguments` are the arguments before the lambda."""
    element_type = call.get_element_type(0)
    first_map = call.get_map_type(0)
    if name in ("transform", "filter"):
        return [element_type, INT]
    if name in ("exists", "forall"):
        return [element_type]
    if name in ("aggregate", "reduce"):
        return [call.get_type(1), element_type] if len(call.arguments) == 2 else [call.get_type(1)]
    if name == "zip_with":
        return [element_type, call.get_element_type(1)]
    if name == "array_sort":
        return [element_type, element_type]
    if name == "map_zip_with":
        second_map = call.get_map_type(1)
        key_type = first_map.key_type if first_map.key_type == second_map.key_type else UNKNOWN_TYPE
        return [key_type, first_map.value_type, second_map.value_type]
    return [first_map.key_type, first_map.value_type] if name in _MAP_FUNCTIONS else []


def resolve_lambda(node: Lambda, name: str, call: CallSite, environment: Environment) -> Value:
    """Return the value of the lambda's body."""
    parameter_types = _list_parameter_types(name, call)
    count = len(node.parameters)
    if parameter_types and count != len(parameter_types) and (count != 1 or name not in ("transform", "filter")):
        message = f"The lambda of `{name}` has {count} parameters; expected {len(parameter_types)}"
        call.context.report_error("argument_count", node.parameters[0].span, message)
    padded_types: Sequence[DataType] = [*parameter_types, *[UNKNOWN_TYPE] * count]
    variables = dict(environment.variables)
    for parameter, data_type in zip(node.parameters, padded_types, strict=False):
        variables[parameter.text.lower()] = Column(parameter.text, data_type, derivation=(parameter.text.lower(),))
    return replace(environment, variables=variables).resolve_node(node.body)


def _check_accumulator(call: CallSite) -> None:
    """Spark does not coerce the result of the merge lambda to the type of the initial value."""
    initial_type = call.get_type(1)
    merged_type = call.get_type(2)
    is_comparable = is_exact(initial_type) and is_exact(merged_type)
    if is_comparable and isinstance(initial_type, AtomicType | DecimalType) and merged_type not in (initial_type, VOID):
        call.report_argument(2, f"a lambda that returns {describe_type(initial_type)}, as the initial value is")


def infer_higher_order_type(name: str, call: CallSite) -> DataType:
    container = call.get_type(0)
    expected_class = ArrayType if name in _ARRAY_FUNCTIONS else MapType
    if not isinstance(container, expected_class | UnknownType):
        if container != VOID:
            call.report_argument(0, "an array" if name in _ARRAY_FUNCTIONS else "a map")
        return UNKNOWN_TYPE
    body = call.arguments[-1]
    if name in _PREDICATE_FUNCTIONS:
        check_boolean(body, f"The lambda of `{name}`", call.context)
    if name in ("exists", "forall"):
        return BOOLEAN
    if name in ("transform", "zip_with"):
        return ArrayType(body.data_type)
    if name in ("aggregate", "reduce"):
        _check_accumulator(call)
        return call.get_type(3 if len(call.arguments) == 4 else 1)
    if name == "transform_keys":
        return MapType(body.data_type, call.get_map_type(0).value_type)
    if name in ("transform_values", "map_zip_with"):
        return MapType(_list_parameter_types(name, call)[0], body.data_type)
    return container
