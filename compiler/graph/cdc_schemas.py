"""Infers the schema of a CDC target, and checks the columns that its settings name."""

from collections import defaultdict
from functools import partial

from msgspec.structs import replace

from ...ir import writes
from ...ir.codes import Code
from ...ir.diagnostics import warning
from ...ir.graph import ActionNode, Field, Schema
from . import schemas
from .column_checks import ColumnChecker

_HISTORY_COLUMNS = ("__START_AT", "__END_AT")
_HISTORY_KEYS = ("track_history_column_list", "track_history_except_column_list")
_CDC_COLUMN_KEYS = (
    *("keys", "sequence_by", "column_list", "except_column_list", *_HISTORY_KEYS),
    *("system_sequence_by", "ignore_null_updates_column_list", "ignore_null_updates_except_column_list"),
    "columns_to_update",
)


def infer_cdc_schema(
    node: ActionNode, config: writes.CdcConfig, schema: Schema, owner: str, checker: ColumnChecker
) -> Schema:
    path = ("write_target", "cdc_config")
    fields_by_key: dict[str, list[Field]] = defaultdict(list)
    for key in _CDC_COLUMN_KEYS:
        if getattr(config, key):
            fields_by_key[key] += filter(None, checker.check_column_setting(node, schema, owner, config, *path, key))
    row_selectors = [*fields_by_key["keys"], *fields_by_key["sequence_by"]]
    for key, condition in (
        ("apply_as_deletes", config.apply_as_deletes),
        ("apply_as_truncates", config.apply_as_truncates),
    ):
        if condition:
            get_location = partial(node.get_reference, *path, key)
            row_selectors += checker.check_condition(node, condition, schema, owner, get_location)
    schema = schemas.add_row_sources(schema, row_selectors)
    if config.column_list:
        selected = fields_by_key["column_list"]
        schema = schemas.select_fields(schema, selected, is_open=len(selected) < len(config.column_list))
    schema = schemas.remove_fields(schema, [field.name for field in fields_by_key["except_column_list"]])
    if config.scd_type == "bitemporal":
        # Databricks adds columns for both business time and system time.
        return replace(schema, is_open=True)
    if config.scd_type == 2:
        is_single_column = isinstance(config.sequence_by, str)
        return _add_history_columns(node, schema, fields_by_key["sequence_by"], is_single_column, checker)
    return schema


def infer_snapshot_schema(
    node: ActionNode, config: writes.SnapshotConfig, schema: Schema, owner: str, checker: ColumnChecker
) -> Schema:
    for key in ("keys", *_HISTORY_KEYS):
        fields = checker.check_column_setting(node, schema, owner, config, "write_target", "snapshot_cdc_config", key)
        if key == "keys":
            schema = schemas.add_row_sources(schema, filter(None, fields))
    if config.stored_as_scd_type == 2:
        return _add_history_columns(node, schema, [], is_single_column=False, checker=checker)
    return schema


def _add_history_columns(
    node: ActionNode, schema: Schema, sequence: list[Field], is_single_column: bool, checker: ColumnChecker
) -> Schema:
    """The history columns have the type of the sequencing column, unless `sequence_by` is a list."""
    for name in _HISTORY_COLUMNS:
        if name.lower() in schema.fields:
            message = f"The source has a column `{name}`, which an SCD type 2 target reserves"
            help = "Rename or drop the column before this write."
            checker.diagnostics.append(warning(Code.RESERVED_COLUMN, message, node.get_reference("source"), help))
    data_type = sequence[0].data_type if sequence and is_single_column else None
    sources = schemas.collect_sources(sequence)
    return schemas.add_fields(schema, [Field(name, data_type, sources) for name in _HISTORY_COLUMNS])
