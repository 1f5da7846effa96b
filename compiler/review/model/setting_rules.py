"""Maps settings to rules. Each table has patterns over a setting's dotted path, and the first match wins."""

import functools
import re
from collections.abc import Mapping

from ....ir.origin import KeyPath
from . import risks
from .changes import Rule
from .differences import Difference
from .handlers import count_destructive_operations
from .settings import format_path, get_permission_rank

RuleTable = Mapping[str, Rule]


@functools.cache
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)


def _create_spark_rules(prefix: str) -> dict[str, Rule]:
    """Return the rules for the Spark settings under `prefix`. Any other setting can change a query's results."""
    return {
        rf"{prefix}\.spark\.sql\.streaming\.stateStore\.partitions": risks.STATE_PARTITIONS,
        rf"{prefix}\..*(shuffle\.partitions|statestore|streaming\.\w+\.state).*": risks.MAY_NEED_REFRESH,
        rf"{prefix}\.pipelines\.(trigger\.interval|\w+RetryAttempts)": risks.HARMLESS_SETTING,
        rf"{prefix}\.spark\.sql\.(adaptive\..*|autoBroadcastJoinThreshold)": risks.HARMLESS_SETTING,
        rf"{prefix}\.spark\.databricks\.delta\.(optimizeWrite|autoCompact)\..*": risks.HARMLESS_SETTING,
    }


_STORAGE = r"path|temporary|private|format"
_ACCESS_CONTROL = r"row_filter|\w+_schema\..*\.mask"
_PERMISSIONS = r"((targets|environments)\.[^.]+\.)?(permissions|grants)\..+"
_RESET_GUARD = r"table_properties\.pipelines\.reset\.allowed"
_PAUSE_STATUS = r"(schedule|trigger|continuous)\.pause_status|.*presets\.trigger_pause_status"
_SCHEDULE = r"schedule\.quartz_cron_expression|trigger\.periodic\.interval|continuous\.pause_status"
_TASK_FULL_REFRESH = r"tasks\.[^.]+\.pipeline_task\.full_refresh"
_RESTRICTIVE_PROPERTIES = r"table_properties\.delta\.(appendOnly|\w+RetentionDuration|min\w+Version|feature\..*)"
READER_TUNING = (
    r"(cloudFiles\.)?(max\w+PerTrigger|min(Partitions|OffsetsPerTrigger)|backfillInterval|fetchParallelism"
    r"|validateOptions|skipChangeCommits|ignoreDeletes|kafka\.(sasl|ssl|security)\..*"
    r"|maxFetchRate|maxRecordsPerFetch|serviceCredential|aws(Access|Secret)Key|privateKey(Id)?"
    r"|pulsar\.(client|admin)\.(auth|tls)\w+)"
)
_REREADING_OPTIONS = r"source\.options\.(ignoreChanges|cloudFiles\.allowOverwrites)"
_CLEAN_SOURCE_OPTION = r"source\.options\.cloudFiles\.cleanSource"

MATERIALIZED_VIEW = {
    _STORAGE: risks.ORPHANED,
    r"partition_columns": risks.MAY_NEED_REFRESH,
    # DDL that does not parse may contain a mask.
    rf"\w+_schema|{_RESTRICTIVE_PROPERTIES}": risks.UNPROVEN,
    r"comment|description|depends_on|refresh_\w+|(table_properties|tags|column_tags)\..*": risks.HARMLESS_SETTING,
    r"\w+_schema\..*\.comment": risks.HARMLESS_SETTING,
    r"cluster_\w+": risks.CLUSTERING,
    r"sql|readMode|(\w+_schema|metadata|spark_conf|rules)\..*": risks.RECOMPUTED,
}
STREAMING_TABLE = {
    _STORAGE: risks.ORPHANED,
    r"partition_columns": risks.NEEDS_REFRESH,
    **_create_spark_rules("spark_conf"),
    r"table_properties\.delta\.columnMapping\.mode": risks.BREAKS_READERS,
    _RESTRICTIVE_PROPERTIES: risks.UNPROVEN,
    r"cluster_columns|cluster_by_auto": risks.CLUSTERING,
    r"expect_all\w*\..*": risks.NEW_LOGIC,
    r"comment|description|(table_properties|tags|column_tags)\..*": risks.HARMLESS_SETTING,
    r"\w+_schema\..*\.comment": risks.HARMLESS_SETTING,
}
SINK = {
    r"topic|bootstrap_servers|options\.(tableName|path|topic)": risks.NEW_DESTINATION,
    r"options\.(checkpointLocation|txnAppId|queryName)": risks.MAY_REPEAT,
    r"batch_handler|code|custom_sink_class|function_name|writer_class|parameters\..*": risks.SINK_CODE,
    r"comment|description|options\.kafka\.(sasl|ssl|security)\..*": risks.HARMLESS_SETTING,
}
FLOW = {
    **_create_spark_rules("flow_spark_conf"),
    r"once|readMode|import_checkpoint|.*\.once": risks.MAY_REPEAT,
    r"description|depends_on|flow_depends_on|cdc_config\.source": risks.HARMLESS_SETTING,
    r"metadata\..*|cdc_config\.(ignore_null_\w+|columns_to_update|(except_)?column_list)": risks.NEW_LOGIC,
    r"cdc_config\.apply_as_\w+": risks.DELETE_CONDITION,
    r"\w+_config\.(keys|\w*sequence_by|\w*scd_type|track_history_\w+|replace_using)": risks.NEW_HISTORY,
    r"replace_where_config\.replace_where": risks.REPLACES_ROWS,
    r"flow_type": risks.MAY_NEED_REFRESH,
    r"real_time": risks.UNPROVEN_CHECKPOINT,
    r"code": risks.NEW_CODE,
}
# A view stores nothing. The effect of its settings on checkpoints and columns is rated at the targets that read it.
VIEW = {
    r"source\.column_positions": risks.COLUMN_POSITIONS,
    rf"{_CLEAN_SOURCE_OPTION}\..*": risks.UNPROVEN,
    rf"description|depends_on|source\.(user|password|options\.{READER_TUNING})": risks.HARMLESS_SETTING,
    r".*": risks.NEW_LOGIC,
}
DATA_TEST = {r".*": risks.HARMLESS_SETTING}
PIPELINE = {
    r"storage": risks.REBUILT,
    r"catalog": risks.MAY_REBUILD,
    r"libraries|configuration\.pipelines\.dropInactiveTables": risks.MAY_DROP,
    **_create_spark_rules("configuration"),
    r"configuration\.pipelines\.(enableTypeWidening|externalMetadata\.enabled)": risks.HARMLESS_SETTING,
    r"(name|serverless|clusters|continuous|photon|development|notifications|tags|budget_policy_id|packaging"
    r"|cascade_on_destroy)(\..*)?": risks.HARMLESS_SETTING,
}
_JOB_METADATA = r"(name|description|tags|\w+_notifications|notification_settings)(\..*)?"
_JOB_LIMITS = r"timeout_seconds|max_concurrent_runs|performance_target|(queue|health)\..*"
JOB = {
    f"{_JOB_METADATA}|{_JOB_LIMITS}": risks.HARMLESS_SETTING,
    r"schedule\..*|trigger\.periodic\..*|(trigger|continuous)\.pause_status": risks.RESCHEDULED,
    rf"tasks\.[^.]+\.({_JOB_METADATA}|{_JOB_LIMITS}|depends_on|\w*retr(y|ies)\w*)": risks.HARMLESS_SETTING,
    r"tasks\.[^.]+\.pipeline_task\.full_refresh": risks.HARMLESS_SETTING,
}
PROJECT = {
    r"monitoring_job\.checkpoint_path": risks.MAY_REPEAT,
    r"monitoring_job\.table": risks.ORPHANED,
    rf"monitoring_job\.(pipeline|concurrency|job_settings\.{_JOB_METADATA})": risks.HARMLESS_SETTING,
    r"apply_formatting|artifact_volume|external_tables\..*": risks.HARMLESS_SETTING,
}
BUNDLE = {
    r"(\w+\.[^.]+\.)?(bundle\.name|workspace\.(host|root_path|state_path))": risks.NEW_DEPLOYMENT,
    r"variables\.[^.]+\.description": risks.HARMLESS_SETTING,
    # The effects of `include` are rated at the pipelines and resources that it adds or removes.
    r"include": risks.HARMLESS_SETTING,
}

# Classes of view settings.
COLUMN_SETTINGS = (
    r"sql|enforcement|(metadata|schema_mapping)\..*"
    r"|source\.(sql|select_columns|column_positions|columns\..*|options\.cloudFiles\.schemaHints.*)"
)
"""They define the view's columns."""
OPERATIONAL_SETTINGS = (
    rf"description|depends_on|source\.(user|password|options\.{READER_TUNING})"
    rf"|{_REREADING_OPTIONS}|{_CLEAN_SOURCE_OPTION}.*"
)
"""They affect neither columns nor checkpoints."""
ROW_SETTINGS = r"mode|rules\..*|source|source\.where_clause"
"""They select rows without keeping state."""
SOURCE_SETTINGS = (
    r"kind|quarantine\..*|source\.(path|format|subscribe\w*|assign|options\.(path|cloudFiles\.format|readChange\w+))"
    r"|source\.(streamName|streamARN|region|projectId|topicId|subscriptionId|service_url|topics?|topicsPattern)"
)
"""They identify a stream's source."""
TABLE_METADATA_SETTINGS = r"comment|description|cluster_\w+|(table_properties|tags|column_tags)\..*"
"""The settings of a table that affect neither its rows nor its columns."""


@functools.lru_cache(maxsize=1 << 14)
def matches_setting(path: KeyPath, *patterns: str) -> bool:
    return bool(_compile_pattern("|".join(patterns)).fullmatch(format_path(path)))


def select_rule(rules: RuleTable, difference: Difference) -> Rule:
    """Return the rule for `difference`, or `UNPROVEN` if none applies."""
    value_rule = select_value_rule(difference)
    if value_rule:
        return value_rule
    for pattern, rule in rules.items():
        if not matches_setting(difference.path, pattern):
            continue
        if rule is risks.SINK_CODE:
            return select_sink_code_rule(str(difference.old_value), str(difference.new_value))
        return rule
    return risks.UNPROVEN


def select_sink_code_rule(old_code: str, new_code: str) -> Rule:
    is_destructive = count_destructive_operations(new_code) > count_destructive_operations(old_code)
    return risks.SINK_OVERWRITES if is_destructive else risks.SINK_CODE


def _widens_permission(difference: Difference) -> bool:
    if difference.old_value is None or difference.new_value is None:
        return difference.old_value is None
    return get_permission_rank(difference.new_value) >= get_permission_rank(difference.old_value)


def select_value_rule(difference: Difference) -> Rule | None:
    """Return the rule for a setting whose risk depends on its old or new value."""
    path, old_value, new_value = difference
    old_text = str(old_value).lower()
    new_text = str(new_value).lower()
    if matches_setting(path, _ACCESS_CONTROL):
        return risks.HARMLESS_SETTING if old_value is None else risks.UNPROTECTED
    if matches_setting(path, _PERMISSIONS):
        return risks.WIDER_PERMISSIONS if _widens_permission(difference) else risks.HARMLESS_SETTING
    if matches_setting(path, _RESET_GUARD) and old_text == "false":
        return risks.RESET_GUARD_LIFTED
    if matches_setting(path, _PAUSE_STATUS) and new_text == "paused":
        return risks.NOT_SCHEDULED
    if matches_setting(path, _SCHEDULE) and new_value is None:
        return risks.NOT_SCHEDULED
    if matches_setting(path, _TASK_FULL_REFRESH) and new_text not in ("none", "false"):
        return risks.SCHEDULED_REFRESH
    if matches_setting(path, "refresh_policy") and new_text == "full":
        return risks.ALWAYS_RECOMPUTED
    if matches_setting(path, _REREADING_OPTIONS) and new_text == "true":
        return risks.REREADS_FILES
    if matches_setting(path, _CLEAN_SOURCE_OPTION) and new_value and new_text != "off":
        return risks.DELETES_FILES if new_text == "delete" else risks.UNPROVEN
    return None
