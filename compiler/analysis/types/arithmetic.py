"""The result types of arithmetic operators, with Spark's decimal precision rules."""

from ....ir import data_types as types
from ....ir.data_types import MAX_DECIMAL_PRECISION, UNKNOWN_TYPE, DataType, DecimalType, IntervalType
from .coercion import convert_to_decimal, get_table_entry, merge_intervals
from .values import Value

_MINIMUM_ADJUSTED_SCALE = 6


def infer_arithmetic_type(operator: str, left: Value, right: Value, ansi: bool) -> DataType | None:
    """Return None if Spark rejects the operand types."""
    entry = get_table_entry(operator, left.data_type, right.data_type, ansi)
    if entry is None:
        return None
    if entry == "decimal":
        left_decimal = _convert_operand(left)
        right_decimal = _convert_operand(right)
        # NULL takes the type of the other operand.
        left_decimal = left_decimal or right_decimal
        right_decimal = right_decimal or left_decimal
        if left_decimal and right_decimal:
            return _infer_decimal_type(operator, left_decimal, right_decimal)
        return UNKNOWN_TYPE
    if entry != "?":
        return types.parse_type(entry)
    if operator in ("+", "-") and isinstance(left.data_type, IntervalType):
        if isinstance(right.data_type, IntervalType):
            return merge_intervals(left.data_type, right.data_type)
    return UNKNOWN_TYPE


def _convert_operand(value: Value) -> DecimalType | None:
    """An integer literal other than a TINYINT gets the smallest precision that holds it."""
    digit_count = value.literal.read_digit_count() if value.literal else None
    if digit_count and value.data_type != types.TINYINT:
        return DecimalType(digit_count, 0)
    return convert_to_decimal(value.data_type)


def _infer_decimal_type(operator: str, left: DecimalType, right: DecimalType) -> DecimalType:
    left_digits = left.precision - left.scale
    right_digits = right.precision - right.scale
    scale = max(left.scale, right.scale)
    if operator in ("+", "-"):
        precision = max(left_digits, right_digits) + scale + 1
    elif operator == "*":
        scale = left.scale + right.scale
        precision = left.precision + right.precision + 1
    elif operator == "/":
        scale = max(_MINIMUM_ADJUSTED_SCALE, left.scale + right.precision + 1)
        precision = left_digits + right.scale + scale
    else:
        precision = min(left_digits, right_digits) + scale
    if precision <= MAX_DECIMAL_PRECISION:
        return DecimalType(precision, scale)
    available_scale = MAX_DECIMAL_PRECISION - (precision - scale)
    return DecimalType(MAX_DECIMAL_PRECISION, max(available_scale, min(scale, _MINIMUM_ADJUSTED_SCALE)))


def create_bounded_decimal(precision: int, scale: int) -> DecimalType:
    return DecimalType(min(precision, MAX_DECIMAL_PRECISION), min(scale, MAX_DECIMAL_PRECISION))
