"""Checks a call against the function's signature, and infers its result type."""

from collections.abc import Sequence

from .....ir import data_types as types
from .....ir.data_types import UNKNOWN_TYPE, ArrayType, DataType, StringType
from ..coercion import get_type_kind, is_collated
from ..context import Context
from ..dialect.nodes import Name
from ..values import Value
from . import collection_rules, scalar_rules
from .call_site import CallSite
from .catalog import Function, Overload, load_functions

_CHECKING_RULES = scalar_rules.CHECKING_RULES | collection_rules.CHECKING_RULES
_RESULT_RULES = scalar_rules.RESULT_RULES | collection_rules.RESULT_RULES
_KIND_DESCRIPTIONS = {
    "tinyint smallint int bigint float double decimal": "a number",
    "tinyint smallint int bigint": "an integer",
    "date timestamp timestamp_ntz": "a date or timestamp",
    "interval_day interval_time interval_month": "an interval",
}


def check_argument_count(function: Function, call: CallSite) -> bool:
    if function.accepts_count(len(call.arguments)):
        return True
    expected = f"at least {function.counts[0]}" if function.variadic else " or ".join(map(str, function.counts))
    call.report_count(f"{expected} argument" if expected.split()[-1] == "1" else f"{expected} arguments")
    return False


def infer_call_type(name: str, written_name: Name, arguments: Sequence[Value], context: Context) -> DataType:
    """`name` is the lower-case name of a built-in function, and `written_name` is the call's function or operator."""
    function = load_functions().get(name) or Function()
    call = CallSite(written_name, arguments, context)
    if not check_argument_count(function, call):
        return UNKNOWN_TYPE
    overload = function.find_overload(len(arguments), call.ansi)
    if overload and name not in _CHECKING_RULES:
        _check_arguments(overload, call)
    rule = _CHECKING_RULES.get(name) or _RESULT_RULES.get(name)
    data_type = rule(call) if rule else None
    if data_type is None and overload:
        data_type = _infer_overload_type(overload, call)
    if data_type is None:
        data_type = types.parse_type(function.result) if function.result else UNKNOWN_TYPE
    return UNKNOWN_TYPE if name != "collate" and _can_inherit_collation(data_type, call) else data_type


def get_fixed_result_type(name: str, function: Function) -> DataType:
    """Return the result type if it is the same for all arguments."""
    results = {overload.result for overload in (*function.overloads, *function.legacy_overloads)}
    if len(results) != 1 or name in _CHECKING_RULES or name in _RESULT_RULES:
        return UNKNOWN_TYPE
    return _parse_result_type(results.pop())


def _can_inherit_collation(result: DataType, call: CallSite) -> bool:
    """Which functions pass the collation of an argument to their result is not modelled."""
    if not call.context.uses_collation or not types.contains_type(
        result, lambda nested: isinstance(nested, StringType)
    ):
        return False
    return any(
        types.contains_type(argument.data_type, lambda nested: is_collated(nested) or nested == UNKNOWN_TYPE)
        for argument in call.arguments
    )


def _check_arguments(overload: Overload, call: CallSite) -> None:
    for index, argument in enumerate(call.arguments):
        accepted_kinds = overload.parameters[min(index, len(overload.parameters) - 1)]
        kind = get_type_kind(argument.data_type)
        if accepted_kinds and kind and kind != "void" and kind not in accepted_kinds.split():
            call.report_argument(index, _describe_kinds(accepted_kinds))


def _describe_kinds(kinds: str) -> str:
    if "string" in kinds and "boolean" in kinds and "date" in kinds and "array" not in kinds:
        return "a string or another atomic type"
    descriptions: list[str] = []
    for group, description in _KIND_DESCRIPTIONS.items():
        if group in kinds:
            kinds = kinds.replace(group, "")
            descriptions.append(description)
    descriptions += [kind for kind in kinds.split() if kind != "void"]
    return " or ".join(descriptions)


def _infer_overload_type(overload: Overload, call: CallSite) -> DataType:
    result = overload.result
    argument_type: DataType = UNKNOWN_TYPE
    if overload.result_argument is not None:
        argument_type = call.get_type(overload.result_argument)
        result = overload.result_by_kind.get(get_type_kind(argument_type) or "")
    if result == "$same":
        return argument_type
    if result == "$array":
        return ArrayType(argument_type)
    if result == "$element":
        return argument_type.element_type if isinstance(argument_type, ArrayType) else UNKNOWN_TYPE
    return _parse_result_type(result)


def _parse_result_type(result: str | None) -> DataType:
    try:
        return types.parse_type(result) if result else UNKNOWN_TYPE
    except types.DataTypeError:
        # Spark has preview types, such as nanosecond timestamps, that the IR does not model.
        return UNKNOWN_TYPE
