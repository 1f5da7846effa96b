"""Rules for loads, and for the Kafka options that sinks share."""

import re
from typing import assert_never

from ....ir.codes import Code
from ....ir.loads import (
    AnyLoad,
    CloudFilesLoad,
    CustomLoad,
    DeltaLoad,
    FileLoad,
    JdbcLoad,
    KafkaLoad,
    KinesisLoad,
    PubSubLoad,
    PulsarLoad,
    PythonLoad,
    SqlLoad,
)
from ....ir.values import Settings, is_true
from . import option_names as names
from .checker import ActionChecker
from .connectors import check_connector_source
from .identifiers import check_column_lists, check_table_name_parts
from .option_names import check_option_name, check_option_names

KAFKA_CLIENT_OPTIONS = ("bootstrap.servers", "group.id", "client.id", "security.protocol", "sasl.", "ssl.")
SASL_REQUIREMENTS = {
    "AWS_MSK_IAM": (Code.INCOMPLETE_MSK_IAM_OPTIONS, "sasl.client.callback.handler.class"),
    "OAUTHBEARER": (Code.INCOMPLETE_OAUTH_OPTIONS, "sasl.login.callback.handler.class"),
}
# Only Kafka's own login handler reads the token endpoint; a cloud provider's handler fetches tokens itself.
KAFKA_OAUTH_HANDLER = ".OAuthBearerLoginCallbackHandler"
UNSHADED_KAFKA_CLASS = re.compile(r"\s*(org\.apache\.kafka\.[\w.]+)")
CONFLICTING_DELTA_OPTION_PAIRS = (
    ("readChangeFeed", "skipChangeCommits"),
    ("readChangeFeed", "versionAsOf"),
    ("readChangeFeed", "timestampAsOf"),
    ("startingVersion", "startingTimestamp"),
    ("versionAsOf", "timestampAsOf"),
)
OPTIONS_PATH = ("source", "options")
EVOLUTION_MODE_OPTION = "cloudFiles.schemaEvolutionMode"


def check_load(checker: ActionChecker, load: AnyLoad) -> None:
    match load:
        case CloudFilesLoad(source=source):
            checker.require_stream_mode()
            for key in sorted(names.AUTO_LOADER_OPTIONS & source.options.keys()):
                checker.report_error(
                    f"The option `{key}` requires the prefix `cloudFiles.`.",
                    (*OPTIONS_PATH, key),
                    f"Write `cloudFiles.{key}`.",
                    Code.UNKNOWN_KEY,
                )
            check_option_names(checker, source.options, names.FILE_OPTIONS, *OPTIONS_PATH)
            check_option_name(checker, source.format, names.FILE_FORMATS, "source", "format")
            check_option_name(
                checker,
                source.options.get(EVOLUTION_MODE_OPTION),
                names.EVOLUTION_MODES,
                *OPTIONS_PATH,
                EVOLUTION_MODE_OPTION,
            )
            if source.schema and "cloudFiles.schemaHints" in source.options:
                message = "`schema` and `cloudFiles.schemaHints` cannot be used together."
                checker.report_error(message, ("source", "schema"), "Keep one.", Code.CONFLICTING_KEYS)
            if str(source.options.get("cloudFiles.format", source.format)).lower() != source.format.lower():
                message = f"The option `cloudFiles.format` overrides `format: {source.format}`."
                checker.report_error(
                    message, ("source", "format"), "Set both to the same value.", Code.SHADOWED_SETTING
                )
        case FileLoad():
            _check_file_load(checker, load)
        case DeltaLoad(source=source):
            check_table_name_parts(checker, source, "source")
            check_column_lists(checker, source, ("source",), "select_columns")
            if source.options:
                _check_delta_options(checker, source.options, load.is_streaming)
        case SqlLoad(source=source):
            checker.warn_if_shadowed(("source",), Code.MISSING_ACTION_CONTENT, sql=source.sql, sql_path=source.sql_path)
        case JdbcLoad(source=source):
            checker.warn_if_shadowed(("source",), Code.INVALID_ACTION, query=source.query, table=source.table)
            if load.read_mode == "stream":
                checker.report_warning(
                    "`readMode: stream` is ignored: a JDBC load always reads in batch.",
                    ("readMode",),
                    "Remove `readMode`.",
                    Code.IGNORED_READ_MODE,
                )
        case PythonLoad(source=source):
            checker.require_identifier(source.function_name, "source", "function_name")
        case KafkaLoad(source=source):
            checker.require_stream_mode()
            topics = {
                "subscribe": source.subscribe,
                "subscribePattern": source.subscribe_pattern,
                "assign": source.assign,
            }
            checker.require_exactly_one(("source",), **topics)
            check_kafka_options(checker, source.options, "source")
        case KinesisLoad() | PubSubLoad() | PulsarLoad():
            check_connector_source(checker, load.source)
        case CustomLoad(source=source):
            checker.require_identifier(source.custom_datasource_class, "source", "custom_datasource_class")
        case _:
            assert_never(load)


def _check_file_load(checker: ActionChecker, load: FileLoad) -> None:
    source = load.source
    help = "Remove it, or use `type: cloudfiles` to stream the files."
    if load.read_mode == "stream":
        checker.report_error("`readMode` must be `batch` for a `files` load; got `stream`.", ("readMode",), help)
    for key in source.options:
        if key.lower().startswith("cloudfiles."):
            message = f"The Auto Loader option `{key}` has no effect on a `files` load."
            checker.report_error(message, (*OPTIONS_PATH, key), help, Code.INEFFECTIVE_SETTING)
    check_option_names(checker, source.options, names.FILE_OPTIONS, *OPTIONS_PATH)
    check_option_name(checker, source.format, names.FILE_FORMATS, "source", "format")


def check_kafka_options(checker: ActionChecker, options: Settings, parent_key: str) -> None:
    check_option_names(checker, options, names.KAFKA_OPTIONS, parent_key, "options")
    for key in options:
        if key.startswith(KAFKA_CLIENT_OPTIONS):
            checker.report_error(
                f"The option `{key}` requires the prefix `kafka.`.",
                (parent_key, "options", key),
                f"Write `kafka.{key}`.",
                Code.UNKNOWN_KEY,
            )
        class_match = UNSHADED_KAFKA_CLASS.match(str(options[key]))
        if class_match and key.endswith((".jaas.config", ".class")):
            message = f"`{key}` names the class `{class_match[1]}`, but Databricks shades its Kafka client."
            checker.report_warning(
                message,
                (parent_key, "options", key),
                f"Write `kafkashaded.{class_match[1]}`.",
                Code.UNSHADED_KAFKA_CLASS,
            )
    mechanism = str(options.get("kafka.sasl.mechanism"))
    if mechanism in SASL_REQUIREMENTS:
        code, handler_option = SASL_REQUIREMENTS[mechanism]
        required_options = [handler_option]
        login_handler = str(options.get("kafka.sasl.login.callback.handler.class", KAFKA_OAUTH_HANDLER))
        if mechanism == "OAUTHBEARER" and login_handler.endswith(KAFKA_OAUTH_HANDLER):
            required_options.append("sasl.oauthbearer.token.endpoint.url")
        for option in ("sasl.jaas.config", "security.protocol", *required_options):
            if f"kafka.{option}" not in options:
                key_path = (parent_key, "options", "kafka.sasl.mechanism")
                checker.report_error(f"`{mechanism}` requires the option `kafka.{option}`.", key_path, "Add it.", code)


def _check_delta_options(checker: ActionChecker, options: Settings, is_streaming: bool) -> None:
    check_option_names(checker, options, names.DELTA_OPTIONS, *OPTIONS_PATH)
    for key, value in options.items():
        if value is None or value == "":
            checker.report_error(
                f"The option `{key}` has no value.",
                (*OPTIONS_PATH, key),
                "Set a value, or remove it.",
                Code.EMPTY_OPTION,
            )
    active_options = {
        key for key, value in options.items() if key not in CONFLICTING_DELTA_OPTION_PAIRS[0] or is_true(value)
    }
    for pair in CONFLICTING_DELTA_OPTION_PAIRS:
        if active_options.issuperset(pair):
            checker.require_at_most_one(OPTIONS_PATH, Code.CONFLICTING_DELTA_OPTIONS, **dict.fromkeys(pair, True))
    if is_streaming:
        for key in sorted(active_options & {"endingVersion", "endingTimestamp"}):
            message = f"The option `{key}` cannot be used in a streaming read."
            help = "Remove it, or set `readMode: batch`."
            checker.report_error(message, (*OPTIONS_PATH, key), help, Code.CONFLICTING_DELTA_OPTIONS)
    if (
        not is_streaming
        and "readChangeFeed" in active_options
        and not active_options & {"startingVersion", "startingTimestamp"}
    ):
        help = "Add `startingVersion` or `startingTimestamp`, or set `readMode: stream`."
        checker.report_error(
            "A batch read with `readChangeFeed` requires a starting version or timestamp.",
            (*OPTIONS_PATH, "readChangeFeed"),
            help,
            Code.CONFLICTING_DELTA_OPTIONS,
        )
