"""Converts the derivations that the SQL resolver records to plain data."""

import re

from ....ir.data_types import format_type, parse_type
from ....ir.graph import make_table_key
from ...analysis.types.results import InputColumn, RelationSchema, SourceColumn, TableReference
from ...analysis.types.values import Column, Value, walk_values
from ..model.sql_text import normalize_sql
from .query_results import (
    ColumnDerivation,
    DerivationRequest,
    Expression,
    Operand,
    QueryDerivation,
    TableColumn,
    TableId,
)
from .resolution import ResolvedQuery, resolve_sql

_WILDCARD_ARGUMENT = re.compile(r"(?<!count\()\*(?=[),]| EXCEPT)", re.IGNORECASE)


def derive_query(request: DerivationRequest) -> QueryDerivation | None:
    """Return None if `request.sql` is not one query."""
    schemas: dict[str, RelationSchema] = {}
    for table in request.tables:
        columns = [InputColumn(name, parse_type(type_name) if type_name else None) for name, type_name in table.columns]
        schemas[table.key] = RelationSchema(tuple(columns), table.is_complete, table.key)

    def lookup_schema(table: TableReference) -> RelationSchema:
        key = make_table_key(table.name)
        return schemas.get(key) or RelationSchema(is_complete=False, key=key)

    query = resolve_sql(request.sql, lookup_schema)
    return None if query is None else _DerivationBuilder(query, list(schemas)).build_query()


class _DerivationBuilder:
    def __init__(self, query: ResolvedQuery, table_keys: list[str]) -> None:
        self._rows = query.rows
        self._context = query.context
        self._table_indexes = {key: index for index, key in enumerate(table_keys)}
        self._column_indexes: dict[Column, int] = {}
        self._columns: list[ColumnDerivation] = []

    def build_query(self) -> QueryDerivation:
        # They are in resolution order, so each can refer only to the columns of earlier ones.
        origins = [Column("", value.data_type, derivation=(value,)) for value in self._context.unlisted_origins]
        origin_indexes = frozenset(map(self._add_column, origins))
        outputs: list[tuple[str, int]] = []
        for column in self._rows.columns:
            name = normalize_sql(column.name) if column.is_name_generated else column.name
            outputs.append((name, self._add_column(column)))
        passthroughs = [(self._get_table_id(item.relation), item.excluded_columns) for item in self._rows.passthroughs]
        return QueryDerivation(self._columns, origin_indexes, outputs, self._rows.is_complete, passthroughs)

    def _get_table_id(self, key: str) -> TableId:
        return self._table_indexes.get(key, key)

    def _add_column(self, root: Column) -> int:
        """Add `root` after its inputs, and return its index. Iterative, because a chain of CTEs has no length limit."""
        stack = [(root, False)]
        while stack:
            column, has_inputs_added = stack.pop()
            if column in self._column_indexes:
                continue
            if has_inputs_added:
                self._column_indexes[column] = len(self._columns)
                self._columns.append(self._convert_column(column))
            else:
                stack.append((column, True))
                stack += [(input_column, False) for input_column in _list_input_columns(column)]
        return self._column_indexes[root]

    def _convert_column(self, column: Column) -> ColumnDerivation:
        operations: list[str] = []
        operands: list[Operand] = []
        for part in column.derivation:
            if isinstance(part, str):
                operations.append(part)
            elif isinstance(part, SourceColumn):
                operands.append(TableColumn(self._get_table_id(part.relation) if part.relation else None, part.column))
            elif isinstance(part, Column):
                operands.append(self._column_indexes[part])
            else:
                operands.append(self._convert_value(part))
        data_type = self._context.get_exact_type(column.data_type)
        return ColumnDerivation(operations, operands, format_type(data_type) if data_type else "")

    def _convert_value(self, value: Value) -> Operand:
        if value.column:
            return self._column_indexes[value.column]
        pieces: list[str] = []
        inputs: list[int] = []
        offset = value.span.start
        for reference in sorted(walk_values([value]), key=lambda item: item.span):
            if reference.column is None:
                continue
            inputs.append(self._column_indexes[reference.column])
            if offset <= reference.span.start < value.span.end and self._context.get_text(reference.span)[-1:] != "*":
                pieces += [self._context.text[offset : reference.span.start], f"`{reference.column.name.lower()}`"]
                offset = reference.span.end
        template = normalize_sql("".join(pieces) + self._context.text[offset : value.span.end])
        return Expression(template, inputs, value.constant is not None, bool(_WILDCARD_ARGUMENT.search(template)))


def _list_input_columns(column: Column) -> list[Column]:
    values = walk_values(part for part in column.derivation if isinstance(part, Value))
    columns = [part for part in column.derivation if isinstance(part, Column)]
    return columns + [value.column for value in values if value.column]
