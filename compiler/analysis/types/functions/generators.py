"""The output columns of generator and table functions."""

import math

from .....ir import data_types as types
from .....ir.data_types import UNKNOWN_TYPE, ArrayType, MapType, StructField, StructType, UnknownType
from .call_site import CallSite

GENERATOR_NAMES = frozenset({"json_tuple", "range", "variant_explode", "variant_explode_outer"})
"""The functions with known columns that Spark's registry does not list as generators."""


def infer_generated_fields(name: str, call: CallSite) -> list[StructField] | None:
    """Return None if the columns are unknown."""
    name = name.removesuffix("_outer")
    if name == "explode":
        return _infer_exploded_fields(call)
    if name == "posexplode":
        fields = _infer_exploded_fields(call)
        return [StructField("pos", types.INT), *fields] if fields else None
    if name == "inline":
        element_type = call.get_element_type(0)
        if isinstance(element_type, StructType):
            return list(element_type.fields)
        if not types.contains_type(call.get_type(0), lambda nested: nested in (UNKNOWN_TYPE, types.VOID)):
            call.report_argument(0, "an array of structs")
    if name == "json_tuple":
        names = [call.context.generate_name("c", index) for index in range(len(call.arguments) - 1)]
        return [StructField(field_name, types.STRING) for field_name in names]
    if name == "range":
        return [StructField("id", types.BIGINT)]
    if name == "variant_explode":
        return [StructField("pos", types.INT), StructField("key", types.STRING), StructField("value", types.VARIANT)]
    return _infer_stacked_fields(call) if name == "stack" else None


def _infer_exploded_fields(call: CallSite) -> list[StructField] | None:
    container = call.get_type(0)
    if isinstance(container, ArrayType):
        return [StructField("col", container.element_type)]
    if isinstance(container, MapType):
        return [StructField("key", container.key_type), StructField("value", container.value_type)]
    if not isinstance(container, UnknownType):
        call.report_argument(0, "an array or a map")
    return None


def _infer_stacked_fields(call: CallSite) -> list[StructField] | None:
    row_count = call.get_constant(0)
    if not isinstance(row_count, int) or row_count < 1:
        return None
    values = call.arguments[1:]
    column_count = math.ceil(len(values) / row_count)
    fields: list[StructField] = []
    for index in range(column_count):
        column_types = {value.data_type for value in values[index::column_count]} - {types.VOID}
        data_type = column_types.pop() if len(column_types) == 1 else UNKNOWN_TYPE
        fields.append(StructField(call.context.generate_name("col", index), data_type))
    return fields
