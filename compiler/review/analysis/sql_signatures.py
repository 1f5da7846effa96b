"""Computes the column signatures of a query from its derivation and the signatures of its tables."""

import functools
from collections.abc import Mapping

from msgspec.structs import replace

from ..model.sql_text import normalize_sql
from .query_cache import QueryCache
from .query_results import ColumnDerivation, InputTable, Operand, QueryDerivation, TableColumn, TableId
from .signatures import ColumnSignature, RowSignature, create_opaque_row, derive_column, merge_columns

Tables = Mapping[str, RowSignature]
"""By the key of the name that the query uses."""


def compute_query_signature(sql: str, tables: Tables, query_cache: QueryCache) -> RowSignature:
    input_tables: list[InputTable] = []
    for key, row in tables.items():
        columns = [(column.name, column.type) for column in row.columns.values()]
        input_tables.append(InputTable(key, tuple(columns), row.unlisted is None))
    derivation = query_cache.derive_query(sql, input_tables)
    if derivation is None:
        return create_opaque_row(normalize_sql(sql), tables.values())
    return _SignatureBuilder(sql, list(tables.values())).build_row(derivation)


class _SignatureBuilder:
    def __init__(self, sql: str, tables: list[RowSignature]) -> None:
        self._sql = sql
        self._tables = tables
        self._signatures: list[ColumnSignature] = []
        self._unlisted_origins: list[ColumnSignature] = []

    @functools.cached_property
    def _opaque_column(self) -> ColumnSignature:
        """The signature of a value that may depend on all of the query and all of its inputs."""
        return create_opaque_row(normalize_sql(self._sql), self._tables).to_struct()

    def build_row(self, derivation: QueryDerivation) -> RowSignature:
        for index, column in enumerate(derivation.columns):
            self._signatures.append(self._compute_column(column).assign_type(column.type))
            if index in derivation.unlisted_origins:
                self._unlisted_origins.append(self._signatures[index])
        columns = [self._signatures[index].assign_name(name) for name, index in derivation.outputs]
        return self._compute_unlisted_columns(derivation).add_columns(columns)

    def _compute_unlisted_columns(self, derivation: QueryDerivation) -> RowSignature:
        if derivation.is_complete:
            return RowSignature({})
        origins = list(self._unlisted_origins)
        exclusions: list[frozenset[str]] = []
        for table_id, excluded_names in derivation.passthroughs:
            table = self._get_table(table_id)
            origins.append(table.unlisted or table.to_struct())
            exclusions.append(table.excluded_names | excluded_names)
        if len(origins) == 1 and exclusions:
            return RowSignature({}, origins[0], exclusions[0])
        unlisted = derive_column(list(map(sorted, exclusions)), origins or [self._opaque_column])
        return RowSignature({}, unlisted, frozenset[str].intersection(*exclusions) if exclusions else frozenset())

    def _get_table(self, table_id: TableId) -> RowSignature:
        return self._tables[table_id] if isinstance(table_id, int) else create_opaque_row(table_id, self._tables)

    def _compute_column(self, column: ColumnDerivation) -> ColumnSignature:
        inputs = [self._compute_operand(operand) for operand in column.operands]
        if column.operations:
            return derive_column(column.operations, inputs)
        return merge_columns(inputs or [self._opaque_column])

    def _compute_operand(self, operand: Operand) -> ColumnSignature:
        if isinstance(operand, int):
            return self._signatures[operand]
        if isinstance(operand, TableColumn):
            return self._compute_table_column(operand)
        inputs = [self._signatures[index] for index in operand.inputs]
        if operand.has_wildcard_argument:
            inputs += [table.to_struct() for table in self._tables]
        signature = derive_column(operand.template, inputs)
        return replace(signature, literal=operand.template) if operand.is_literal else signature

    def _compute_table_column(self, column: TableColumn) -> ColumnSignature:
        if column.table is None:
            tables = [table for table in self._tables if table.unlisted]
        else:
            tables = [self._get_table(column.table)]
            if column.name in tables[0].columns:
                return tables[0].columns[column.name]
        candidates = [table.get_column(column.name) for table in tables]
        candidates += [derive_column(column.name, [origin]) for origin in self._unlisted_origins]
        return merge_columns(candidates or [self._opaque_column])
