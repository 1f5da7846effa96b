"""Combines the operands of UNION, INTERSECT and EXCEPT by position."""

from msgspec.structs import replace

from ....ir.data_types import UNKNOWN_TYPE, DataType
from .checks import check_deduplicable
from .coercion import find_wider_type
from .context import Context, describe_type
from .results import TextSpan
from .values import Column, Rows, Sources, merge_sources


class SetOperationBuilder:
    """Accumulates a chain of set operations, so that each operand costs time in its own size only."""

    def __init__(self, first: Rows, context: Context) -> None:
        self.context = context
        self.rows = replace(first)
        self.data_types: list[DataType] = [column.data_type for column in first.columns]
        self.operand_columns = [[column] for column in first.columns]
        self.indirect_sources: list[Sources] = [first.indirect_sources]
        self.passthroughs = dict.fromkeys(first.passthroughs)

    def add_operand(self, operator: str, span: TextSpan, operand: Rows) -> None:
        """`operator` is lower case, such as `union all`."""
        rows = self.rows
        rows.is_streaming |= operand.is_streaming
        rows.has_watermark |= operand.has_watermark
        self.context.add_fact("set_operation", span, operator, rows)
        self.indirect_sources.append(operand.indirect_sources)
        is_union = operator.startswith("union")
        if is_union:
            self.passthroughs.update(dict.fromkeys(operand.passthroughs))
        else:
            self.indirect_sources.extend(column.direct_sources for column in operand.columns)
            self.indirect_sources.extend(column.indirect_sources for column in operand.columns)
        has_equal_count = len(operand.columns) == len(rows.columns)
        is_complete = rows.is_complete and operand.is_complete
        if is_complete and not has_equal_count:
            counts = f"{len(rows.columns)} and {len(operand.columns)}"
            message = f"The operands of {operator.upper()} must have the same number of columns; got {counts}"
            self.context.report_error("column_count", span, message)
        if is_complete and has_equal_count:
            self._widen_types(operator, span, operand)
        else:
            self.data_types = [UNKNOWN_TYPE] * len(rows.columns)
        if operator != "union all":
            check_deduplicable([column.data_type for column in operand.columns], span, operator.upper(), self.context)
        if is_union and has_equal_count and rows.is_complete == operand.is_complete:
            for columns, column in zip(self.operand_columns, operand.columns, strict=True):
                columns.append(column)
        elif is_union:
            for columns in self.operand_columns:
                columns.append(Column("", UNKNOWN_TYPE))

    def _widen_types(self, operator: str, span: TextSpan, operand: Rows) -> None:
        for index, column in enumerate(operand.columns):
            current = self.data_types[index]
            wider = find_wider_type(current, column.data_type, self.context.options.ansi)
            if wider is None:
                actual = f"{describe_type(current)} and {describe_type(column.data_type)}"
                message = f"Column {index + 1} of {operator.upper()} must have a common type; got {actual}"
                is_in_operand = column.span is not None and column.span.start > span.start
                self.context.report_error(
                    "type_mismatch", column.span if column.span and is_in_operand else span, message
                )
            self.data_types[index] = wider or UNKNOWN_TYPE

    def build_rows(self) -> Rows:
        columns = [
            _merge_columns(operands, data_type)
            for operands, data_type in zip(self.operand_columns, self.data_types, strict=True)
        ]
        passthroughs = () if self.rows.is_complete else tuple(self.passthroughs)
        sources = merge_sources(self.indirect_sources)
        return replace(self.rows, columns=columns, passthroughs=passthroughs, indirect_sources=sources)


def _merge_columns(columns: list[Column], data_type: DataType) -> Column:
    return replace(
        columns[0],
        data_type=data_type,
        direct_sources=merge_sources(column.direct_sources for column in columns),
        indirect_sources=merge_sources(column.indirect_sources for column in columns),
        derivation=tuple(columns),
    )
