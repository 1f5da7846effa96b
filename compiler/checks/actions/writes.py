"""Rules for flows, and for writes to tables."""

from typing import assert_never

from ....ir.codes import Code
from ....ir.sinks import AnySinkWrite, SinkWrite
from ....ir.support.identifiers import quote_identifier
from ....ir.tables import PublishedView, Table
from ....ir.values import SecretInterpolation
from ....ir.writes import (
    AnyTableWrite,
    AppendWrite,
    CdcConfig,
    CdcWrite,
    MaterializedViewWrite,
    PublishedViewWrite,
    ReplaceWhereWrite,
    ReplaceWrite,
    SnapshotConfig,
    SnapshotWrite,
)
from .checker import ActionChecker
from .identifiers import check_column_lists, check_table_name_parts
from .option_names import TABLE_PROPERTIES, check_option_names
from .sinks import TARGET_PATH, check_sink

# The settings that only the write that creates a table can set.
CREATION_OPTIONS = (
    "comment",
    "table_properties",
    "spark_conf",
    "partition_columns",
    "cluster_columns",
    "cluster_by_auto",
    "table_schema",
    "override_schema",
    "format",
    "path",
    "row_filter",
    "temporary",
    "private",
)
HISTORY_LIST_KEYS = ("track_history_column_list", "track_history_except_column_list")
NULL_UPDATE_LIST_KEYS = ("ignore_null_updates_column_list", "ignore_null_updates_except_column_list")
FLOW_OPTIONS: dict[str, tuple[type, ...]] = {
    "once": (AppendWrite, CdcWrite),
    "flow_depends_on": (AppendWrite, CdcWrite, SnapshotWrite, ReplaceWrite, SinkWrite),
    "flow_spark_conf": (AppendWrite, ReplaceWrite, SinkWrite),
    "import_checkpoint": (AppendWrite, SinkWrite),
}


def check_write(checker: ActionChecker, write: AnyTableWrite | AnySinkWrite) -> None:
    if write.flow_name:
        _check_flow_names(checker, write)
    for key, write_types in FLOW_OPTIONS.items():
        if getattr(write, key) and not isinstance(write, write_types):
            belongs_in_config = key == "once" and isinstance(write, SnapshotWrite)
            help = "Remove it, or move it into `snapshot_cdc_config`." if belongs_in_config else "Remove it."
            checker.report_error(
                f"`{key}` has no effect on this kind of write.", (key,), help, Code.INEFFECTIVE_SETTING
            )
    checker.require_values(write.flow_spark_conf, "flow_spark_conf")
    if len(write.sources) > 1:
        _check_distinct_sources(checker, write)
    if write.import_checkpoint and len(write.flows) > 1:
        checker.report_error(
            f"`import_checkpoint` requires one flow; the write has {len(write.flows)}.",
            ("import_checkpoint",),
            "Use a separate write for each source.",
        )
    if isinstance(write, SinkWrite):
        check_sink(checker, write)
        return
    _check_table(checker, write.write_target)
    if not write.write_target.create_table and write.creates_table and not isinstance(write, ReplaceWhereWrite):
        checker.report_warning(
            "`create_table: false` is ignored: this kind of write always creates its table.",
            (*TARGET_PATH, "create_table"),
            "Remove the setting.",
        )
    if not write.creates_table:
        for key in ("expect_all", "expect_all_or_drop", "expect_all_or_fail"):
            if getattr(write.write_target, key):
                message = f"Only the write that creates the table can set `{key}`."
                checker.report_error(message, (*TARGET_PATH, key), "Move it there.")
    match write:
        case AppendWrite():
            checker.require_source_count(1, None)
            if write.once and write.read_mode == "stream":
                checker.report_warning(
                    "A flow with `once: true` must read in batch; got `readMode: stream`.",
                    ("readMode",),
                    "Remove `readMode`.",
                    Code.ONCE_FLOW_READS_STREAM,
                )
        case CdcWrite():
            checker.require_source_count(1, 1)
            _check_cdc(checker, write.write_target.cdc_config)
        case SnapshotWrite():
            config = write.write_target.snapshot_cdc_config
            checker.require_exactly_one(
                (*TARGET_PATH, "snapshot_cdc_config"), source=config.source, source_function=config.source_function
            )
            _check_history(checker, config, "snapshot_cdc_config")
        case ReplaceWrite():
            checker.require_source_count(1, 1)
            checker.require_stream_mode(Code.INVALID_ACTION)
            replace_path = (*TARGET_PATH, "replace_config")
            check_column_lists(checker, write.write_target.replace_config, replace_path, "replace_using", "sequence_by")
        case ReplaceWhereWrite():
            _check_replace_where(checker, write)
        case PublishedViewWrite():
            _check_published_view(checker, write.write_target)
        case MaterializedViewWrite(write_target=view):
            checker.warn_if_shadowed(TARGET_PATH, None, sql=view.sql, sql_path=view.sql_path)
            if view.refresh_schedule:
                message = f"`refresh_schedule` is `{view.refresh_schedule}`, but the pipeline API has no such argument."
                help = "Remove it, and set `schedule` on the job that runs the pipeline."
                checker.report_error(message, (*TARGET_PATH, "refresh_schedule"), help, Code.UNSUPPORTED_TABLE_SETTING)
            if not view.sql and not view.sql_path:
                checker.require_source_count(1, 1)
            if write.read_mode == "stream":
                checker.report_warning(
                    "`readMode: stream` is ignored: a materialized view always reads in batch.",
                    ("readMode",),
                    "Remove `readMode`.",
                    Code.IGNORED_READ_MODE,
                )
        case _:
            assert_never(write)


def _check_distinct_sources(checker: ActionChecker, write: AnyTableWrite | AnySinkWrite) -> None:
    seen_sources: set[str] = set()
    for index, source in enumerate(write.sources):
        source_key = quote_identifier(source).lower()
        if source_key in seen_sources:
            message = f"`{source}` is listed twice, so each of its rows would be written twice."
            checker.report_error(message, ("source", index), "List it once.", Code.DUPLICATE_WRITE_SOURCE)
        seen_sources.add(source_key)


def _check_replace_where(checker: ActionChecker, write: ReplaceWhereWrite) -> None:
    table = write.write_target
    checker.require_source_count(1, 1)
    if not table.replace_where_config.replace_where.strip():
        predicate_path = (*TARGET_PATH, "replace_where_config", "replace_where")
        checker.report_error("`replace_where` must be a SQL predicate; got only whitespace.", predicate_path, "Set it.")
    if write.read_mode == "stream":
        message = "`readMode` must be `batch` with `mode: replace_where`; got `stream`."
        checker.report_error(message, ("readMode",), "Remove `readMode`.")
    if not table.create_table:
        message = "`create_table` must be `true` with `mode: replace_where`; got `false`."
        checker.report_error(message, (*TARGET_PATH, "create_table"), "Give this write a table of its own.")
    if table.temporary:
        message = "`temporary: true` cannot be used with `mode: replace_where`."
        checker.report_error(message, (*TARGET_PATH, "temporary"), "Write `private: true`.")
    if table.expectations:
        message = "`expectations` cannot be used with `mode: replace_where`."
        checker.report_error(message, (*TARGET_PATH, "expectations"), "Move the rules to a `data_quality` transform.")


def _check_published_view(checker: ActionChecker, view: PublishedView) -> None:
    checker.warn_if_shadowed(TARGET_PATH, Code.INVALID_ACTION, sql=view.sql, sql_path=view.sql_path)
    for key, value in view.table_properties.items():
        if isinstance(value, SecretInterpolation):
            message = f"The view property `{key}` cannot contain a secret reference."
            checker.report_error(
                message, (*TARGET_PATH, "table_properties", key), "Remove it.", Code.SECRET_NOT_ALLOWED
            )


def _check_flow_names(checker: ActionChecker, write: AnyTableWrite | AnySinkWrite) -> None:
    if not write.flows:
        checker.report_warning(
            "`flow_name` is ignored: this kind of write has no named flow.", ("flow_name",), "Remove `flow_name`."
        )
    elif isinstance(write.flow_name, dict):
        for source in sorted(write.flow_name.keys() - set(write.sources)):
            checker.report_error(
                f"`{source}` is not a source of this write.", ("flow_name", source), "Use a name from `source`."
            )
    elif len(write.sources) > 1:
        checker.report_error(
            "`flow_name` must be a mapping if the write has several sources.",
            ("flow_name",),
            "Map each source to its flow's name.",
        )


def _check_table(checker: ActionChecker, table: Table) -> None:
    check_table_name_parts(checker, table, "write_target")
    check_column_lists(checker, table, TARGET_PATH, "partition_columns", "cluster_columns")
    checker.require_values(table.table_properties, *TARGET_PATH, "table_properties")
    checker.require_values(table.spark_conf, *TARGET_PATH, "spark_conf")
    if len(table.cluster_columns) > 4:
        checker.report_error(
            f"`cluster_columns` accepts at most 4 columns; got {len(table.cluster_columns)}.",
            (*TARGET_PATH, "cluster_columns"),
            "Keep four.",
            Code.TOO_MANY_CLUSTERING_KEYS,
        )
    if table.path and table.catalog.strip("`").lower() != "hive_metastore" and "{" not in table.catalog:
        message = f"`path` is set, but Lakeflow accepts no path for a table in the Unity Catalog `{table.catalog}`."
        help = "Remove `path`, and set a managed location on the schema or catalog."
        checker.report_error(message, (*TARGET_PATH, "path"), help, Code.UNSUPPORTED_TABLE_SETTING)
    if table.format == "iceberg" and table.partition_columns:
        message = "`partition_columns` cannot be used with `format: iceberg`."
        checker.report_error(message, (*TARGET_PATH, "partition_columns"), "Use `cluster_columns`.")
    check_option_names(checker, table.table_properties, TABLE_PROPERTIES, *TARGET_PATH, "table_properties")
    if table.override_schema:
        checker.require_at_most_one(TARGET_PATH, table_schema=table.table_schema, override_schema=True)
    if table.tags_file:
        checker.require_at_most_one(TARGET_PATH, tags=table.tags is not None, tags_file=True)
    if table.partition_columns:
        clustering = (
            {"cluster_columns": table.cluster_columns}
            if table.cluster_columns
            else {"cluster_by_auto": table.cluster_by_auto}
        )
        checker.require_at_most_one(TARGET_PATH, partition_columns=table.partition_columns, **clustering)


def _check_cdc(checker: ActionChecker, config: CdcConfig) -> None:
    config_path = (*TARGET_PATH, "cdc_config")
    _check_history(checker, config, "cdc_config")
    check_column_lists(
        checker, config, config_path, "sequence_by", "column_list", "except_column_list", *NULL_UPDATE_LIST_KEYS
    )
    if not config.sequence_by:
        checker.report_error(
            "A CDC flow requires `sequence_by`.",
            config_path,
            "Name the column that orders the changes.",
            Code.MISSING_CDC_SEQUENCE,
        )
    checker.require_at_most_one(
        config_path, column_list=config.column_list, except_column_list=config.except_column_list
    )
    included_columns = {name.strip("`").lower() for name in config.column_list}
    excluded_columns = {name.strip("`").lower() for name in config.except_column_list}
    for key in config.keys:
        name = key.strip("`").lower()
        if name in excluded_columns or (included_columns and name not in included_columns):
            list_path = (*config_path, "column_list" if included_columns else "except_column_list")
            checker.report_error(
                f"`{list_path[-1]}` excludes the key column `{key}` from the table.",
                list_path,
                "Keep every key column.",
                Code.CDC_KEY_EXCLUDED,
            )
    null_lists = {key: getattr(config, key) for key in NULL_UPDATE_LIST_KEYS}
    checker.require_at_most_one(config_path, **null_lists, columns_to_update=config.columns_to_update)
    checker.require_at_most_one(
        config_path, ignore_null_updates=config.ignore_null_updates, columns_to_update=config.columns_to_update
    )
    if bool(config.system_sequence_by) != (config.scd_type == "bitemporal"):
        key = "system_sequence_by" if config.system_sequence_by else "scd_type"
        checker.report_error(
            "`system_sequence_by` and `scd_type: bitemporal` must be set together.", (*config_path, key), "Set both."
        )
    if config.scd_type != 1 and config.apply_as_truncates:
        checker.report_error(
            "`apply_as_truncates` requires `scd_type: 1`.", (*config_path, "apply_as_truncates"), "Remove the setting."
        )
    if config.scd_type == "bitemporal" and config.columns_to_update:
        message = "`columns_to_update` cannot be used with `scd_type: bitemporal`."
        checker.report_error(message, (*config_path, "columns_to_update"), "Remove it, or set `scd_type` to 1 or 2.")


def _check_history(checker: ActionChecker, config: CdcConfig | SnapshotConfig, key: str) -> None:
    check_column_lists(checker, config, (*TARGET_PATH, key), "keys", *HISTORY_LIST_KEYS)
    type_key = "scd_type" if isinstance(config, CdcConfig) else "stored_as_scd_type"
    for list_key in HISTORY_LIST_KEYS:
        if getattr(config, list_key) and getattr(config, type_key) == 1:
            message = f"`{list_key}` is set, but an SCD type 1 table keeps no history."
            checker.report_error(
                message,
                (*TARGET_PATH, key, list_key),
                f"Set `{type_key}: 2`, or remove the list.",
                Code.INEFFECTIVE_SETTING,
            )
    checker.require_at_most_one(
        (*TARGET_PATH, key),
        track_history_column_list=config.track_history_column_list,
        track_history_except_column_list=config.track_history_except_column_list,
    )
