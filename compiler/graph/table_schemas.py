"""Checks the flows into a table against each other and against the table's definition."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from ...ir import writes
from ...ir.codes import Code
from ...ir.data_types import DataType, format_type
from ...ir.diagnostics import Diagnostic, warning
from ...ir.graph import ActionNode, Dataset, Field, Schema
from ...ir.origin import NodeReference, Note
from ...ir.queries import SQL_KEYS
from ...ir.support.fuzzy_match import find_closest_match
from ..analysis.ddl import DeclaredColumn, parse_declared_columns
from ..analysis.types.coercion import get_table_entry
from ..analysis.types.results import OutputColumn
from . import schemas
from .column_checks import ColumnChecker
from .sql_diagnostics import get_substring_reference

_EXPECTATION_KEYS = ("expect_all", "expect_all_or_drop", "expect_all_or_fail")


def _get_input_reference(node: ActionNode) -> NodeReference:
    if node.sql:
        return node.get_reference(*SQL_KEYS[type(node.action)])
    return node.get_reference("source")


def check_flow_types(dataset: Dataset, flow_schemas: Sequence[Schema]) -> Iterator[Diagnostic]:
    """Report a column whose types in two flows have no lossless common type. A `table_schema` is checked instead."""
    targets = [node.action.write_target for node in dataset.writers if isinstance(node.action, writes.TableWrite)]
    if len(targets) < 2 or any(target.table_schema or target.override_schema for target in targets):
        return
    first_types: dict[str, tuple[DataType, ActionNode]] = {}
    for node, schema in zip(dataset.writers, flow_schemas, strict=True):
        for name, field in schema.fields.items():
            if field.data_type is None:
                continue
            first_type, first_node = first_types.setdefault(name, (field.data_type, node))
            if field.data_type != first_type and not get_table_entry(
                "greatest", first_type, field.data_type, ansi=True
            ):
                types = f"{format_type(field.data_type)} in this flow and {format_type(first_type)} in another"
                note = Note("the other flow is defined here", _get_input_reference(first_node))
                help = "Cast the column to one type in every flow."
                message = f"Column `{field.name}` is {types}"
                yield warning(Code.CONFLICTING_FLOW_TYPES, message, _get_input_reference(node), help, note)


def apply_table_definition(
    node: ActionNode, table: writes.Table, dataset: Dataset, flow_schemas: Sequence[Schema], checker: ColumnChecker
) -> None:
    """Replace the inferred schema of `dataset` with the declared one, and check the settings that name columns."""
    declared_columns = parse_declared_columns(table.table_schema) if table.table_schema else None
    if declared_columns:
        mismatches = list(_check_declared_names(node, table, declared_columns, dataset.schema))
        checker.diagnostics += mismatches
        _check_declared_types(node, table, declared_columns, flow_schemas, checker)
        fields = _create_declared_fields(declared_columns, dataset.schema)
        dataset.schema = schemas.select_fields(dataset.schema, fields, is_open=bool(mismatches))
    elif table.table_schema:
        dataset.schema = replace(dataset.schema, is_open=True)
    overrides = parse_declared_columns(table.override_schema) if table.override_schema else None
    if overrides:
        dataset.schema = schemas.add_fields(dataset.schema, _create_declared_fields(overrides, dataset.schema))
    for key in ("partition_columns", "cluster_columns"):
        if getattr(table, key):
            checker.check_column_setting(node, dataset.schema, table.name, table, "write_target", key)
    # The rules of a CDC target can name columns that only its changes have.
    if isinstance(node.action, writes.AppendWrite):
        for key in _EXPECTATION_KEYS:
            for name, rule in getattr(table, key).items():
                get_location = partial(node.get_reference, "write_target", key, name)
                checker.check_condition(node, rule, dataset.schema, table.name, get_location)
    for name in table.column_tags:
        get_location = partial(node.get_reference, "write_target", "column_tags", name)
        checker.check_column(name, dataset.schema, table.name, get_location)


def _create_declared_fields(columns: Sequence[DeclaredColumn], inferred: Schema) -> list[Field]:
    fields: list[Field] = []
    for declared in schemas.create_fields(columns):
        field = schemas.find_field(inferred, declared.name.lower()) or declared
        fields.append(replace(field, name=declared.name, data_type=declared.data_type, certain=True))
    return fields


def _get_column_reference(node: ActionNode, table: writes.Table, index: int, key: str) -> NodeReference:
    if table.columns:
        return node.get_reference("write_target", "columns", index, key)
    return node.get_reference("write_target", "table_schema")


def _check_declared_types(
    node: ActionNode,
    table: writes.Table,
    columns: Sequence[DeclaredColumn],
    flow_schemas: Sequence[Schema],
    checker: ColumnChecker,
) -> None:
    """Report only types that no cast converts, because Databricks' implicit conversions depend on the runtime."""
    for index, column in enumerate(columns):
        checker.check_type_name(
            column.type, partial(_get_column_reference, node, table, index, "type"), nested_only=True
        )
        declared_type = schemas.parse_optional_type(column.type)
        fields = [schema.fields[column.name.lower()] for schema in flow_schemas if column.name.lower() in schema.fields]
        for actual_type in dict.fromkeys(field.data_type for field in fields):
            if declared_type and actual_type and not get_table_entry("cast", actual_type, declared_type, ansi=True):
                types = f"{format_type(declared_type)}, but the rows have {format_type(actual_type)}"
                location = _get_column_reference(node, table, index, "name").narrow_to(column.name)
                note = Note("the rows are defined here", _get_input_reference(node))
                help = "Convert the column before the write, or change its declared type."
                message = f"`table_schema` declares `{column.name}` as {types}"
                checker.diagnostics.append(warning(Code.TABLE_SCHEMA_MISMATCH, message, location, help, note))


def _check_declared_names(
    node: ActionNode, table: writes.Table, columns: Sequence[DeclaredColumn], actual: Schema
) -> Iterator[Diagnostic]:
    declared_names = {column.name.lower() for column in columns}
    extra_names = [field.name for name, field in actual.fields.items() if name not in declared_names and field.certain]

    def create_note(name: str) -> Note:
        return Note("the rows are defined here", _get_input_reference(node).narrow_to(name))

    for index, column in enumerate(columns):
        if column.is_generated or column.name.lower() in actual.fields:
            continue
        suggestion = find_closest_match(column.name, extra_names, limit=max(2, len(column.name) // 3))
        if suggestion:
            extra_names.remove(suggestion)
            help = f"Did you mean `{suggestion}`, which the rows have?"
        elif actual.is_open:
            continue
        else:
            help = "Add the column to the rows, or remove it from `table_schema`."
        message = f"`table_schema` declares `{column.name}`, which the table's rows lack"
        location = _get_column_reference(node, table, index, "name").narrow_to(column.name)
        yield warning(Code.TABLE_SCHEMA_MISMATCH, message, location, help, create_note(suggestion or ""))
    for name in extra_names:
        message = f"The table's rows have a column `{name}`, which `table_schema` lacks"
        location = node.get_reference("write_target", "table_schema").select_key()
        help = "Declare the column, or remove it from the rows."
        yield warning(Code.TABLE_SCHEMA_MISMATCH, message, location, help, create_note(name))


def check_duplicate_columns(checker: ColumnChecker) -> Iterator[Diagnostic]:
    """Report a query that returns one name twice, if a table stores its rows. A view alone can have duplicates."""
    for node, analysis in checker.analyses.items():
        dataset = checker.graph.datasets[node.writes]
        if len(dataset.schema.fields) >= len(analysis.columns) and not isinstance(node.action, writes.TableWrite):
            continue
        is_appended = any(
            isinstance(reader.action, writes.AppendWrite | writes.MaterializedViewWrite) and not reader.sql
            for reader in dataset.readers
        )
        if dataset.kind == "view" and not is_appended:
            continue
        first_columns: dict[str, OutputColumn] = {}
        for column in analysis.columns:
            first = first_columns.setdefault(column.name.lower(), column)
            field = dataset.schema.fields.get(column.name.lower())
            if first is not column and field and field.certain and not column.is_name_generated:
                location = _get_input_reference(node)
                if column.span:
                    location = get_substring_reference(location, node.sql, *column.span)
                message = f"The query returns the column `{column.name}` more than once, which a table cannot store"
                help = "Give one of the columns an alias, or exclude it."
                yield replace(warning(Code.DUPLICATE_SQL_NAME, message, location, help), is_proven=True)
