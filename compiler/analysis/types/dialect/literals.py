"""Parses literals and type names."""

import re
from decimal import Decimal
from functools import lru_cache

from sqlglot.tokenizer_core import TokenType

from .....ir import data_types as types
from .....ir.data_types import DataType, DataTypeError
from .nodes import Constant
from .token_parser import STRING_TOKENS, TokenParser, get_token_span
from .tokens import PLACEHOLDER

_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)(E[+-]?[0-9]{1,4})?(L|S|Y|D|F|BD)?")
NUMBER_STARTS = tuple(".0123456789")
_SUFFIX_TYPES = {"L": types.BIGINT, "S": types.SMALLINT, "Y": types.TINYINT, "D": types.DOUBLE, "F": types.FLOAT}
_KEYWORD_TYPES = {"NULL": types.VOID, "TRUE": types.BOOLEAN, "FALSE": types.BOOLEAN}
_LITERAL_PREFIXES = ("DATE", "TIME", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ")
LITERAL_WORDS = frozenset({*_KEYWORD_TYPES, *_LITERAL_PREFIXES, "INTERVAL"})
_FIELDS = (*types.YEAR_MONTH_FIELDS, *types.DAY_TIME_FIELDS)
_UNIT_FIELDS = {**{name: name for name in _FIELDS}, "week": "day", "millisecond": "second", "microsecond": "second"}


def _get_interval_field(unit: str) -> str | None:
    return _UNIT_FIELDS.get(unit.lower().removesuffix("s"))


@lru_cache(maxsize=4096)
def _evaluate_number(text: str, sign: int) -> tuple[DataType, int | None] | None:
    """Return the type of the literal `text`, and its value if it is an integer. None if it is not a number."""
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    data_type = _infer_number_type(match[1], match[2] or "", match[3] or "", sign)
    is_integer = data_type in (types.TINYINT, types.SMALLINT, types.INT, types.BIGINT)
    return data_type, sign * int(Decimal(match[1])) if is_integer else None


def _infer_number_type(digits: str, exponent: str, suffix: str, sign: int) -> DataType:
    if suffix in _SUFFIX_TYPES:
        return _SUFFIX_TYPES[suffix]
    if exponent and not suffix:
        return types.DOUBLE
    number = Decimal(digits + exponent)
    if digits.isdecimal() and not suffix:
        for data_type, limit in ((types.INT, 2**31), (types.BIGINT, 2**63)):
            if -limit <= sign * number < limit:
                return data_type
    scale = -int(number.as_tuple().exponent)
    precision = max(len(number.as_tuple().digits), scale) - min(scale, 0)
    if precision > types.MAX_DECIMAL_PRECISION:
        return types.UNKNOWN_TYPE
    return types.DecimalType(precision, max(scale, 0))


class LiteralParser(TokenParser):
    def parse_literal(self) -> Constant | None:
        start = self._curr.start
        text = self.current_text
        if text.startswith(NUMBER_STARTS) or text == "-":
            return self.parse_number()
        if self._curr.token_type in STRING_TOKENS:
            value = ""
            while self._match_set(STRING_TOKENS):
                value += self._prev.text
            return Constant(self.get_span_from(start), types.STRING, None if "${" in value else value)
        if self._curr.token_type is TokenType.HEX_STRING:
            self._advance()
            return Constant(self.get_span_from(start), types.BINARY)
        if text in _KEYWORD_TYPES and self.accept_token(text):
            return Constant(self.get_span_from(start), _KEYWORD_TYPES[text])
        if text in _LITERAL_PREFIXES and self._next.token_type in STRING_TOKENS:
            self._advance(2)
            return Constant(self.get_span_from(start), types.parse_type(text))
        return self.parse_interval_literal() if text == "INTERVAL" else None

    def parse_number(self) -> Constant | None:
        """Parse a number. As in Spark, a leading minus sign is part of the literal."""
        start = self._curr.start
        text = self.current_text
        sign = 1
        token_count = 1
        if text == "-":
            text = self.peek_text(1)
            sign = -1
            token_count = 2
        if text == ".":
            text += self.peek_text(token_count)
            token_count += 1
        number = _evaluate_number(text, sign)
        if number is None:
            return None
        self._advance(token_count)
        span = self.get_span_from(start)
        if text[0] == ".":
            self.read_spans.append(span)
        return Constant(span, *number)

    def parse_interval_literal(self) -> Constant | None:
        """Return None, and consume nothing, if `interval` is a column name."""
        start = self._curr.start
        start_index = self._index
        self._advance()
        fields: list[str | None] = []
        while True:
            value_index = self._index
            self.accept_any("+", "-")
            value = self._curr
            has_value = self._match_set(STRING_TOKENS) or self.parse_number()
            if not has_value and PLACEHOLDER.search(self.current_text):
                has_value = self.parse_name()
            if has_value and self._curr:
                self.read_spans.append(get_token_span(self._curr))
            if has_value and _get_interval_field(self.current_text):
                fields.append(_get_interval_field(self.parse_name().text))
                if self.accept_token("TO"):
                    self.read_spans.append(get_token_span(self._curr))
                    fields.append(_get_interval_field(self.parse_name().text))
            elif has_value and not fields and not _NUMBER.fullmatch(value.text):
                fields = [_get_interval_field(unit) for unit in re.findall("[A-Za-z]+", value.text)] or [None]
                self.read_spans.append(get_token_span(value))
                break
            else:
                if has_value:
                    self.read_spans.append(get_token_span(value))
                self._retreat(value_index)
                break
        if not fields:
            self._retreat(start_index)
            return None
        data_type: DataType = types.UNKNOWN_TYPE
        for family in (types.YEAR_MONTH_FIELDS, types.DAY_TIME_FIELDS):
            if set(fields) <= set(family):
                used_fields = [name for name in family if name in fields]
                data_type = types.IntervalType(used_fields[0], used_fields[-1])
        return Constant(self.get_span_from(start), data_type)

    def parse_data_type(self) -> DataType | DataTypeError:
        """Parse a type. An invalid one is returned as an error, so that the rest of the query is still analyzed."""
        if not self.is_at_name():
            self.raise_expected("a type name")
        start = self._curr.start
        try:
            data_type, end = types.parse_type_at(self.sql, start)
        except DataTypeError as error:
            self._advance()
            if self.current_text in ("(", "<"):
                self.skip_balanced(self.current_text, ")" if self.current_text == "(" else ">")
            span = self.get_span_from(start)
            return types.UNKNOWN_TYPE if PLACEHOLDER.search(self.sql, *span) else error.with_traceback(None)
        while self._curr and self._curr.start < end:
            self._advance()
        self.read_spans.append(self.get_span_from(start))
        return data_type
