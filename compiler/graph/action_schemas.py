"""Infers the output schema of each kind of action, and checks the columns that its settings name."""

from functools import partial
from typing import assert_never

from msgspec.structs import replace

from ...ir import data_tests, loads, sinks, transforms, writes
from ...ir.codes import Code
from ...ir.columns import Rule
from ...ir.data_types import STRING, erase_string_lengths, format_type
from ...ir.diagnostics import warning
from ...ir.graph import UNKNOWN_SCHEMA, ActionNode, Field, Read, Schema
from ...ir.values import is_true
from ..analysis.ddl import parse_declared_columns
from ..analysis.python_columns import translate_column_code
from ..analysis.types.coercion import can_cast
from . import schemas
from .cdc_schemas import infer_cdc_schema, infer_snapshot_schema
from .column_checks import ColumnChecker
from .coverage import VIEW_ACTION_TYPES
from .python_schemas import infer_python_schema

_DatasetAction = loads.AnyLoad | transforms.AnyTransform | writes.AnyTableWrite | sinks.AnySinkWrite
_KAFKA_COLUMNS = (
    "key BINARY, value BINARY, topic STRING, partition INT, offset BIGINT, timestamp TIMESTAMP, timestampType INT"
)
_KINESIS_COLUMNS = (
    "partitionKey STRING, data BINARY, stream STRING, shardId STRING, sequenceNumber STRING, "
    "approximateArrivalTimestamp TIMESTAMP"
)
_KAFKA_HEADERS = "headers ARRAY<STRUCT<key: STRING, value: BINARY>>"
_CHANGE_FEED_COLUMNS = "_change_type STRING, _commit_version BIGINT, _commit_timestamp TIMESTAMP"
# For each test, the settings that name columns of its source, and those that name columns of its second table.
_TEST_COLUMN_KEYS: dict[type, tuple[tuple[str, ...], tuple[str, ...]]] = {
    data_tests.UniquenessTest: (("columns",), ()),
    data_tests.CompletenessTest: (("required_columns",), ()),
    data_tests.RangeTest: (("column",), ()),
    data_tests.ReferenceTest: (("source_columns",), ("reference_columns",)),
    data_tests.LookupTest: (("lookup_columns",), ("lookup_columns", "lookup_result_columns")),
}


class ActionSchemaInference:
    def __init__(self, checker: ColumnChecker) -> None:
        self._checker = checker

    def infer_schema(self, node: ActionNode) -> Schema:
        action = node.action
        if node.sql:
            schema = self._checker.check_query(node)
            if type(action) is data_tests.SqlTest:
                self._check_rules(node, action.expectations, schema, "", "expectations")
        elif isinstance(action, data_tests.DataTest):
            self._check_data_test(node)
            return UNKNOWN_SCHEMA
        else:
            schema = self._infer_without_query(node, action)
        if isinstance(action, VIEW_ACTION_TYPES):
            if action.output_schema:
                schema = self._apply_output_schema(node, action.output_schema, schema)
        elif isinstance(action, writes.MaterializedViewWrite) and action.write_target.rules:
            view = action.write_target
            schema = self._check_rules(node, view.rules, schema, view.name, "write_target", "rules")
        for column in action.metadata:
            output = self._checker.evaluate_expression(node, translate_column_code(column.expression), schema, "", None)
            field = next(iter(output.fields.values()), Field(column.name))
            schema = schemas.add_fields(schema, [Field(column.name, field.data_type, field.sources)])
        return schema

    def _infer_without_query(self, node: ActionNode, action: _DatasetAction) -> Schema:
        checker = self._checker
        sources = [read for read in node.reads if read.via == "source"]
        schema = schemas.merge_schemas([checker.read_schema(read.dataset) for read in sources])
        owner = sources[0].name if sources else ""
        # The most frequent kinds come first.
        match action:
            case loads.DeltaLoad():
                return self._infer_delta_schema(node, action.source, schema)
            case writes.AppendWrite() | writes.MaterializedViewWrite() | transforms.TempTable() | sinks.SinkWrite():
                pass
            case transforms.QualityTransform():
                return self._check_rules(node, action.rules, schema, owner, "rules")
            case writes.CdcWrite():
                return infer_cdc_schema(node, action.write_target.cdc_config, schema, owner, checker)
            case loads.CloudFilesLoad():
                return self._infer_file_schema(node, action.source)
            case loads.FileLoad():
                # Partition directories can add columns to the reader's schema.
                return schemas.add_fields(UNKNOWN_SCHEMA, schemas.create_fields(action.source.columns))
            case loads.KinesisLoad():
                return schemas.add_fields(Schema(), schemas.parse_ddl_fields(_KINESIS_COLUMNS))
            case loads.PubSubLoad() | loads.PulsarLoad():
                return UNKNOWN_SCHEMA
            case loads.KafkaLoad():
                schema = schemas.add_fields(Schema(), schemas.parse_ddl_fields(_KAFKA_COLUMNS))
                if _is_option_enabled(action.source, "includeheaders"):
                    return schemas.add_fields(schema, schemas.parse_ddl_fields(_KAFKA_HEADERS))
            case loads.PythonLoad() | transforms.PythonTransform():
                return infer_python_schema(node, action, sources, checker)
            case loads.SqlLoad() | loads.JdbcLoad() | loads.CustomLoad() | transforms.SqlTransform():
                return UNKNOWN_SCHEMA
            case transforms.SchemaTransform():
                return self._apply_schema_transform(node, action, schema, owner)
            case writes.SnapshotWrite():
                return infer_snapshot_schema(node, action.write_target.snapshot_cdc_config, schema, owner, checker)
            case writes.ReplaceWrite():
                config = action.write_target.replace_config
                for key in ("replace_using", "sequence_by"):
                    fields = checker.check_column_setting(
                        node, schema, owner, config, "write_target", "replace_config", key
                    )
                    schema = schemas.add_row_sources(schema, filter(None, fields))
            case writes.ReplaceWhereWrite():
                predicate = action.write_target.replace_where_config.replace_where
                get_location = partial(node.get_reference, "write_target", "replace_where_config", "replace_where")
                fields = checker.check_condition(node, predicate, schema, owner, get_location)
                schema = schemas.add_row_sources(schema, fields)
            case _:
                assert_never(action)
        return schema

    def _apply_output_schema(self, node: ActionNode, ddl: str, inferred: Schema) -> Schema:
        """The declaration replaces the inferred columns. A column with an inferred name keeps its lineage."""
        get_location = partial(node.get_reference, "output_schema")
        columns = parse_declared_columns(ddl)
        if not columns:
            message = f"`output_schema` must be a list of columns and types; got `{ddl.strip()[:60]}`"
            help = "Write it as `id BIGINT, name STRING`."
            self._checker.diagnostics.append(warning(Code.INVALID_OUTPUT_SCHEMA, message, get_location(), help))
            return inferred
        fields: list[Field] = []
        for column in columns:
            self._checker.check_type_name(column.type, get_location)
            field = schemas.find_field(inferred, column.name.lower()) or Field(column.name)
            data_type = schemas.parse_optional_type(column.type)
            fields.append(replace(field, name=column.name, data_type=data_type, certain=True))
        return schemas.select_fields(inferred, fields)

    def _check_rules(self, node: ActionNode, rules: tuple[Rule, ...], schema: Schema, owner: str, *keys: str) -> Schema:
        """Return `schema` after the rules that drop rows."""
        for index, rule in enumerate(rules):
            get_location = partial(node.get_reference, *keys, index, "expression")
            fields = self._checker.check_condition(node, rule.expression, schema, owner, get_location)
            if rule.on_violation == "drop":
                schema = schemas.add_row_sources(schema, fields)
        return schema

    def _check_data_test(self, node: ActionNode) -> None:
        action = node.action
        checker = self._checker
        sources = [read for read in node.reads if read.via == "source"]
        if not sources:
            return
        source = sources[0]
        source_keys, second_keys = _TEST_COLUMN_KEYS.get(type(action), ((), ()))
        self._check_test_columns(node, source, source_keys)
        if second_keys:
            self._check_test_columns(node, sources[-1], second_keys)
        if type(action) is data_tests.ExpectationsTest:
            schema = checker.read_schema(source.dataset)
            self._check_rules(node, action.expectations, schema, source.name, "expectations")
        elif type(action) is data_tests.UniquenessTest and action.filter:
            schema = checker.read_schema(source.dataset)
            checker.check_condition(node, action.filter, schema, source.name, partial(node.get_reference, "filter"))

    def _check_test_columns(self, node: ActionNode, read: Read, keys: tuple[str, ...]) -> None:
        schema = self._checker.read_schema(read.dataset)
        # An open schema can have any column, and a test has no output that needs the fields.
        if not schema.is_open:
            for key in keys:
                self._checker.check_column_setting(node, schema, read.name, node.action, key)

    def _infer_delta_schema(self, node: ActionNode, source: loads.DeltaSource, schema: Schema) -> Schema:
        checker = self._checker
        if source.options and _is_option_enabled(source, "readchangefeed", "readchangedata"):
            schema = schemas.add_fields(schema, schemas.parse_ddl_fields(_CHANGE_FEED_COLUMNS))
        for index, clause in enumerate(source.where_clause):
            get_location = partial(node.get_reference, "source", "where_clause", index)
            fields = checker.check_condition(node, str(clause), schema, source.name, get_location)
            schema = schemas.add_row_sources(schema, fields)
        if not source.select_columns:
            return schema
        selected = checker.check_column_setting(node, schema, source.name, source, "source", "select_columns")
        return schemas.select_fields(schema, filter(None, selected), is_open=None in selected)

    def _infer_file_schema(self, node: ActionNode, source: loads.CloudFilesSource) -> Schema:
        """Schema hints list some of the columns. A schema lists all of them, except the rescued data column."""
        options = {key.lower().removeprefix("cloudfiles."): str(value) for key, value in source.options.items()}
        for index, column in enumerate(source.columns):
            self._checker.check_type_name(column.type, partial(node.get_reference, "source", "columns", index, "type"))
        hints = parse_declared_columns(options.get("schemahints", "")) or ()
        for hint in hints:
            get_location = partial(node.get_reference, "source", "options", "cloudFiles.schemaHints")
            self._checker.check_type_name(hint.type, get_location)
        schema = schemas.add_fields(Schema(is_open=not source.columns), schemas.create_fields(source.columns or hints))
        if options.get("rescueddatacolumn"):
            return schemas.add_fields(schema, [Field(options["rescueddatacolumn"], STRING)])
        if not source.columns or options.get("schemaevolutionmode") == "rescue" or "rescuedatacolumn" in options:
            name = options.get("rescuedatacolumn", "_rescued_data")
            return schemas.add_fields(schema, [Field(name, STRING, certain=False)])
        return schema

    def _apply_schema_transform(
        self, node: ActionNode, action: transforms.SchemaTransform, schema: Schema, owner: str
    ) -> Schema:
        mapping = action.schema_mapping
        get_location = partial(node.get_reference, "schema_mapping")
        # One dictionary is updated in place, so that the time is linear in the number of entries.
        fields = dict(schema.fields)
        positions = {name: index for index, name in enumerate(fields)}
        current = replace(schemas.remove_fields(schema, mapping.renames), fields=fields)

        def get_field(name: str, visible: Schema) -> Field:
            return self._checker.check_column(name, visible, owner, get_location) or Field(name)

        for old_name, new_name in mapping.renames.items():
            field = get_field(old_name, replace(schema, fields=fields))
            fields.pop(old_name.lower(), None)
            fields[new_name.lower()] = replace(field, name=new_name)
            positions[new_name.lower()] = positions.get(old_name.lower(), len(positions))
        for name, type_text in mapping.casts.items():
            fields[name.lower()] = self._cast_field(node, replace(get_field(name, current), name=name), type_text)
        selected = [replace(get_field(name, current), name=name) for name in mapping.selected_columns]
        if action.enforcement != "strict":
            sorted_names = sorted(fields, key=lambda name: positions.get(name, len(positions)))
            return schemas.add_fields(replace(current, fields={name: fields[name] for name in sorted_names}), selected)
        for name in self._checker.program.target.config.operational_metadata.columns:
            field = schemas.find_field(current, name.lower())
            if field and name not in mapping.selected_columns:
                selected.append(field if name.lower() in fields else replace(field, certain=False))
        return schemas.select_fields(current, selected)

    def _cast_field(self, node: ActionNode, field: Field, type_text: str) -> Field:
        get_location = partial(node.get_reference, "schema_mapping", "casts", field.name)
        self._checker.check_type_name(type_text, get_location, nested_only=True)
        source = field.data_type
        target = schemas.parse_optional_type(type_text)
        ansi = self._checker.get_ansi_setting(node)
        if source and target and not can_cast(source, target, ansi is not False):
            message = f"Cannot cast column `{field.name}` from {format_type(source)} to {format_type(target)}"
            help = "Convert the column with a function in a SQL transform, or cast it to another type."
            is_proven = ansi is not None or not can_cast(source, target, ansi=False)
            diagnostic = warning(Code.INVALID_CAST, message, get_location(), help)
            self._checker.diagnostics.append(replace(diagnostic, is_proven=is_proven))
        return replace(field, data_type=target and erase_string_lengths(target))


def _is_option_enabled(source: loads.DeltaSource | loads.KafkaSource, *lower_case_names: str) -> bool:
    return any(key.lower() in lower_case_names and is_true(value) for key, value in source.options.items())
