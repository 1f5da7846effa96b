"""Result types of the functions that build or take arrays, maps and structs."""

import re

from .....ir import data_types as types
from .....ir.data_types import UNKNOWN_TYPE, ArrayType, DataType, MapType, StructField, StructType, UnknownType
from ..coercion import INTEGRAL_PRECISIONS, find_wider_type
from ..context import describe_type
from ..dialect.nodes import Name
from ..results import TextSpan
from .call_site import CallSite, TypeRule


def infer_struct_type(call: CallSite) -> DataType:
    fields: list[StructField] = []
    for number, argument in enumerate(call.arguments, 1):
        name = argument.field_name or call.context.generate_name("col", number)
        fields.append(StructField(name, argument.data_type))
    return StructType(tuple(fields))


def infer_named_struct_type(call: CallSite) -> DataType:
    if len(call.arguments) % 2:
        call.report_count("an even number of arguments")
        return UNKNOWN_TYPE
    fields: list[StructField] = []
    for name, value in zip(call.arguments[::2], call.arguments[1::2], strict=True):
        if not isinstance(name.constant, str):
            return UNKNOWN_TYPE
        fields.append(StructField(name.constant, value.data_type))
    return StructType(tuple(fields))


def infer_map_type(call: CallSite) -> DataType:
    if len(call.arguments) % 2:
        call.report_count("an even number of arguments")
        return UNKNOWN_TYPE
    return MapType(call.unify_arguments(call.arguments[::2]), call.unify_arguments(call.arguments[1::2]))


def infer_map_from_entries_type(call: CallSite) -> DataType:
    entry = call.get_element_type(0)
    if isinstance(entry, StructType) and len(entry.fields) == 2:
        return MapType(entry.fields[0].data_type, entry.fields[1].data_type)
    return UNKNOWN_TYPE


def infer_map_entries_type(call: CallSite) -> DataType:
    map_type = call.get_map_type(0)
    return ArrayType(StructType((StructField("key", map_type.key_type), StructField("value", map_type.value_type))))


def infer_element_type(call: CallSite) -> DataType:
    container = call.get_type(0)
    if isinstance(container, ArrayType) and isinstance(call.get_type(1), ArrayType | MapType | StructType):
        call.report_argument(1, "an integer")
    return container.value_type if isinstance(container, MapType) else call.get_element_type(0)


def _widen_element_type(call: CallSite, index: int, other_type: DataType) -> DataType:
    """Spark widens only losslessly here, so other pairs that have a common type are left unknown."""
    element_type = call.get_element_type(0)
    if find_wider_type(element_type, other_type, call.ansi, "greatest") is None:
        call.report_argument(index, f"compatible with {describe_type(call.get_type(0))}")
    if other_type in (element_type, types.VOID):
        return element_type
    if element_type in INTEGRAL_PRECISIONS and other_type in INTEGRAL_PRECISIONS:
        return max(element_type, other_type, key=INTEGRAL_PRECISIONS.__getitem__)
    return UNKNOWN_TYPE


def infer_insertion_type(call: CallSite) -> DataType:
    index = len(call.arguments) - 1
    return ArrayType(_widen_element_type(call, index, call.get_type(index)))


def infer_array_pair_type(call: CallSite) -> DataType:
    return ArrayType(_widen_element_type(call, 1, call.get_element_type(1)))


def check_searched_element(call: CallSite) -> None:
    _widen_element_type(call, 1, call.get_type(1))


def infer_flatten_type(call: CallSite) -> DataType:
    element_type = call.get_element_type(0)
    if isinstance(call.get_type(0), ArrayType) and not isinstance(element_type, ArrayType | UnknownType):
        call.report_argument(0, "an array of arrays")
    return element_type


def infer_arrays_zip_type(call: CallSite) -> DataType:
    fields: list[StructField] = []
    for index, argument in enumerate(call.arguments):
        if argument.field_name and not argument.column:
            return UNKNOWN_TYPE
        fields.append(StructField(argument.field_name or str(index), call.get_element_type(index)))
    return ArrayType(StructType(tuple(fields)))


def infer_sequence_type(call: CallSite) -> DataType:
    bounds = [call.get_type(0), call.get_type(1)]
    if bounds[0] == bounds[1] and bounds[0] in (types.DATE, types.TIMESTAMP, types.TIMESTAMP_NTZ):
        return ArrayType(bounds[0])
    if all(argument.data_type in INTEGRAL_PRECISIONS for argument in call.arguments):
        return ArrayType(call.unify_arguments(call.arguments))
    return ArrayType(UNKNOWN_TYPE)


def infer_map_concat_type(call: CallSite) -> DataType | None:
    if call.arguments and all(isinstance(argument.data_type, MapType) for argument in call.arguments):
        return call.unify_arguments(call.arguments)
    return UNKNOWN_TYPE


def _parse_schema_argument(call: CallSite, index: int) -> DataType:
    """Parse a constant that is a type or a field list. A schema in Spark's JSON form is left unknown."""
    text = call.get_constant(index)
    if not isinstance(text, str) or not text.strip() or "{" in text or '"' in text:
        return UNKNOWN_TYPE
    errors: list[types.DataTypeError] = []
    for parse in (types.parse_type, types.parse_fields):
        try:
            data_type = types.erase_string_lengths(parse(text))
        except types.DataTypeError as error:
            # The traceback would be a reference cycle through this frame.
            errors.append(error.with_traceback(None))
        else:
            call.context.uses_collation |= bool(re.search("(?i)collate", text))
            return data_type
    furthest = max(errors, key=lambda error: error.start)
    span = call.arguments[index].span
    if furthest.unknown_name:
        if call.context.get_text(span)[1:-1] == text:
            span = TextSpan(span.start + 1 + furthest.start, span.start + 1 + furthest.end)
        name = Name(furthest.unknown_name, span)
        call.context.report_unknown_name("unknown_type", name, str(furthest), map(str.upper, types.TYPE_NAMES))
    return UNKNOWN_TYPE


def infer_parsed_type(call: CallSite) -> DataType:
    options = call.context.get_text(call.arguments[2].span).lower() if len(call.arguments) > 2 else ""
    # On Databricks, these options add fields to the schema.
    if "rescueddatacolumn" in options or "schemalocationkey" in options:
        return UNKNOWN_TYPE
    return _parse_schema_argument(call, 1)


def infer_variant_get_type(call: CallSite) -> DataType:
    return _parse_schema_argument(call, 2) if len(call.arguments) > 2 else types.VARIANT


CHECKING_RULES: dict[str, TypeRule] = {
    "array": lambda call: ArrayType(call.unify_arguments(call.arguments)),
    "struct": infer_struct_type,
    "named_struct": infer_named_struct_type,
    "map": infer_map_type,
    "sequence": infer_sequence_type,
}

RESULT_RULES: dict[str, TypeRule] = {
    **dict.fromkeys(("element_at", "try_element_at", "get"), infer_element_type),
    **dict.fromkeys(("array_append", "array_prepend", "array_insert", "array_remove"), infer_insertion_type),
    **dict.fromkeys(("array_union", "array_except", "array_intersect"), infer_array_pair_type),
    **dict.fromkeys(("array_contains", "array_position"), check_searched_element),
    **dict.fromkeys(("from_json", "from_csv", "from_xml"), infer_parsed_type),
    **dict.fromkeys(("variant_get", "try_variant_get"), infer_variant_get_type),
    "flatten": infer_flatten_type,
    "arrays_zip": infer_arrays_zip_type,
    "map_concat": infer_map_concat_type,
    "map_entries": infer_map_entries_type,
    "map_from_entries": infer_map_from_entries_type,
    "map_from_arrays": lambda call: MapType(call.get_element_type(0), call.get_element_type(1)),
    "map_keys": lambda call: ArrayType(call.get_map_type(0).key_type),
    "map_values": lambda call: ArrayType(call.get_map_type(0).value_type),
    **dict.fromkeys(
        (
            f"kll_sketch_get_{statistic}_{kind}"
            for statistic in ("quantile", "rank")
            for kind in ("bigint", "double", "float")
        ),
        lambda _: UNKNOWN_TYPE,
    ),
}
