"""Reads the files that actions reference, so that the IR is self-contained, and normalizes their paths."""

from typing import TypeVar, assert_never

from msgspec.structs import replace

from ....ir.codes import Code
from ....ir.columns import ColumnFile
from ....ir.data_tests import DataTest
from ....ir.diagnostics import Failure, error, warning
from ....ir.flowgroup import AnyAction
from ....ir.loads import (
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
    SqlSource,
)
from ....ir.origin import NodeReference
from ....ir.sinks import CustomSinkWrite, DeltaSinkWrite, ForeachBatchSinkWrite, ForeachSinkWrite, KafkaSinkWrite
from ....ir.support.identifiers import quote_identifier
from ....ir.transforms import PythonTransform, QualityTransform, SchemaTransform, SqlTransform, TempTable
from ....ir.user_code import get_imported_name
from ....ir.values import SecretInterpolation, Text
from ....ir.writes import AnyTableWrite, CdcWrite, MaterializedView, SnapshotTable, TableWrite
from ...analysis.ddl import join_ddl_lines
from ...frontend.loaders.column_files import load_column_ddl, load_column_file
from ...frontend.loaders.expectations import load_rules, parse_rules
from ...frontend.loaders.python_files import check_handler, check_snapshot_function, find_format_name
from ...frontend.loaders.referenced_text import COLUMN_FILE_SUFFIXES, is_file_path, load_resolved_text
from ...frontend.loaders.schema_definitions import load_schema_mapping, parse_inline_schema_mapping
from ...frontend.syntax.tree import YamlMap, get_mark
from ...session.session import CompilationSession
from ...session.sources import normalize_project_path
from ..origin_map import OriginRecorder
from ..stages import TypedFlowgroup
from ..table_definitions import HISTORY_COLUMNS, apply_column_file

_SqlNode = TypeVar("_SqlNode", SqlTransform, TempTable, SqlSource, MaterializedView)
_SCHEMA_HINTS_OPTION = "cloudFiles.schemaHints"


def read_references(session: CompilationSession, flowgroup: TypedFlowgroup) -> TypedFlowgroup:
    reader = _ReferenceReader(session, flowgroup)
    actions: list[AnyAction] = []
    for action in flowgroup.actions:
        try:
            actions.append(reader.read_action_files(action))
        except Failure as failure:
            session.diagnostics.report(*failure.diagnostics)
    result = replace(
        flowgroup,
        origins=reader.recorder.extend_origins(flowgroup.origins),
        actions=tuple(actions),
        has_all_actions=flowgroup.has_all_actions and len(actions) == len(flowgroup.actions),
        modules=tuple(dict.fromkeys(reader.modules)),
        column_files=reader.column_files,
    )
    if len(result.modules) > 1:
        _check_imported_names(session, result)
    return result


def _check_imported_names(session: CompilationSession, flowgroup: TypedFlowgroup) -> None:
    paths_by_name: dict[str, str] = {}
    for action in flowgroup.actions:
        imported = get_imported_name(action)
        if imported and paths_by_name.setdefault(imported.name, imported.file) != imported.file:
            message = f"The flowgroup imports `{imported.name}` from two modules."
            location = flowgroup.origins.get_reference(action, *imported.keys)
            session.diagnostics.report(
                error(Code.IMPORT_NAME_COLLISION, message, location, "Rename it in one of them.")
            )


def resolve_referenced_file(
    session: CompilationSession, recorder: OriginRecorder, path: str, reference: NodeReference
) -> str:
    """Return the normalized `path` of an existing file, and record `reference` as the file's expansion frame."""
    file = normalize_project_path(path)
    session.sources.read_bytes(file, reference)
    recorder.record_file_read(file, reference)
    return file


def _is_column_file_path(value: str) -> bool:
    return is_file_path(value) and value.lower().endswith(COLUMN_FILE_SUFFIXES)


class _ReferenceReader:
    """Reads the files of one flowgroup. `keys` parameters are YAML key paths that start at `action`."""

    def __init__(self, session: CompilationSession, flowgroup: TypedFlowgroup) -> None:
        self.session = session
        self.flowgroup = flowgroup
        self.get_reference = flowgroup.origins.get_reference
        self.recorder = OriginRecorder()
        self.modules: list[str] = []
        self.column_files: dict[int, str] = {}

    def read_action_files(self, action: AnyAction) -> AnyAction:
        match action:
            case TableWrite():
                return self.read_table_files(action)
            case SqlTransform():
                return self.read_sql(action, action)
            case TempTable():
                return _substitute_source_name(self.read_sql(action, action))
            case SqlLoad():
                return replace(action, source=self.read_sql(action, action.source, "source"))
            case CloudFilesLoad():
                return self.read_cloudfiles_schema(action)
            case FileLoad(source=source):
                if not source.schema:
                    return action
                columns = self.read_column_file(action, source.schema, "source", "schema").columns
                return replace(action, source=replace(source, columns=columns))
            case KinesisLoad() | PubSubLoad() | PulsarLoad():
                return action
            case PythonLoad():
                file = self.add_module(action, action.source.module_path, "source", "module_path")
                return replace(action, source=replace(action.source, module_path=file))
            case PythonTransform():
                return replace(action, module_path=self.add_module(action, action.module_path, "module_path"))
            case CustomLoad():
                file = self.add_module(action, action.source.module_path, "source", "module_path")
                name = find_format_name(self.session, file, action.source.custom_datasource_class)
                return replace(action, source=replace(action.source, module_path=file, format_name=name))
            case CustomSinkWrite():
                file = self.add_module(action, action.write_target.module_path, "write_target", "module_path")
                name = find_format_name(self.session, file, action.write_target.custom_sink_class)
                return replace(action, write_target=replace(action.write_target, module_path=file, format_name=name))
            case ForeachSinkWrite():
                file = self.add_module(action, action.write_target.module_path, "write_target", "module_path")
                return replace(action, write_target=replace(action.write_target, module_path=file))
            case ForeachBatchSinkWrite():
                return self.read_batch_handler(action)
            case QualityTransform():
                return self.read_expectations(action)
            case SchemaTransform():
                return self.read_schema_mapping(action)
            case DeltaLoad() | JdbcLoad() | KafkaLoad() | DeltaSinkWrite() | KafkaSinkWrite() | DataTest():
                return action
            case _:
                assert_never(action)

    def resolve_file(self, action: AnyAction, path: str, *keys: str) -> str:
        return resolve_referenced_file(self.session, self.recorder, path, self.get_reference(action, *keys))

    def read_text(self, action: AnyAction, path: str, keys: tuple[str, ...], field: str, is_code: bool = False) -> Text:
        """Return the text of `path`, which becomes the value of `field`, a sibling of the last of `keys`."""
        text, span = load_resolved_text(self.session, self.resolve_file(action, path, *keys), is_code)
        self.recorder.record_included_value(self.get_reference(action, *keys[:-1], field), span)
        return text

    def read_sql(self, action: AnyAction, node: _SqlNode, *keys: str) -> _SqlNode:
        if node.sql or not node.sql_path:
            return node
        sql = self.read_text(action, node.sql_path, (*keys, "sql_path"), "sql")
        return replace(node, sql=sql, sql_path=normalize_project_path(node.sql_path))

    def add_module(self, action: AnyAction, path: str, *keys: str) -> str:
        if not path.endswith(".py"):
            message = f"`{keys[-1]}` must be the path of a `.py` file; got `{path}`."
            raise Failure(
                error(Code.INVALID_ACTION, message, self.get_reference(action, *keys), "Give the file's path.")
            )
        file = self.resolve_file(action, path, *keys)
        self.modules.append(file)
        return file

    def read_ddl(self, action: AnyAction, value: str, *keys: str) -> str:
        """Return the DDL for `value`, which is DDL or a path. Of a column file, only names and types are used."""
        if _is_column_file_path(value):
            self.read_column_file(action, value, *keys)
            return load_column_ddl(self.session, normalize_project_path(value))
        return str(self.read_text(action, value, keys, keys[-1])) if is_file_path(value) else value

    def read_column_file(self, action: AnyAction, path: str, *keys: str) -> ColumnFile:
        column_file, tree = load_column_file(self.session, self.resolve_file(action, path, *keys), True)
        reference = self.get_reference(action, keys[0], "columns")
        columns_tree = tree.get_list("columns") if isinstance(tree, YamlMap) else None
        self.recorder.record_included_value(reference, get_mark(tree, "columns"), columns_tree)
        return column_file

    def read_cloudfiles_schema(self, action: CloudFilesLoad) -> CloudFilesLoad:
        source = action.source
        if source.schema:
            columns = self.read_column_file(action, source.schema, "source", "schema").columns
            return replace(action, source=replace(source, columns=columns))
        hints = source.options.get(_SCHEMA_HINTS_OPTION)
        if not isinstance(hints, str):
            return action
        ddl = self.read_ddl(action, hints, "source", "options", _SCHEMA_HINTS_OPTION)
        options = source.options | {_SCHEMA_HINTS_OPTION: join_ddl_lines(ddl)}
        return replace(action, source=replace(source, options=options))

    def read_table_schema(self, action: AnyTableWrite) -> AnyTableWrite:
        keys = ("write_target", "table_schema")
        value = action.write_target.table_schema
        if _is_column_file_path(value):
            column_file = self.read_column_file(action, value, *keys)
            self.column_files[action.index] = normalize_project_path(value)
            action = apply_column_file(self.session, action, column_file, self.get_reference(action, "write_target"))
        else:
            table = replace(action.write_target, table_schema=self.read_ddl(action, value, *keys))
            action = replace(action, write_target=table)
        is_scd_type_2 = isinstance(action, CdcWrite) and action.write_target.cdc_config.scd_type == 2
        if is_scd_type_2 and not all(name in action.write_target.table_schema.upper() for name in HISTORY_COLUMNS):
            message = "The `table_schema` of an SCD type 2 table must have `__START_AT` and `__END_AT`."
            help = "Add both, with the type of `sequence_by`, or use a column file that lists the `sequence_by` column."
            raise Failure(error(Code.INVALID_ACTION, message, self.get_reference(action, *keys), help))
        return action

    def read_table_files(self, action: AnyTableWrite) -> AnyTableWrite:
        if action.write_target.table_schema:
            action = self.read_table_schema(action)
        table = action.write_target
        if isinstance(table, MaterializedView):
            table = self.read_view_rules(action, self.read_sql(action, table, "write_target"))
        elif isinstance(table, SnapshotTable) and table.snapshot_cdc_config.source_function:
            keys = ("write_target", "snapshot_cdc_config", "source_function")
            function = table.snapshot_cdc_config.source_function
            function = replace(function, file=self.add_module(action, function.file, *keys, "file"))
            check_snapshot_function(self.session, function, self.get_reference(action, *keys))
            table = replace(table, snapshot_cdc_config=replace(table.snapshot_cdc_config, source_function=function))
        return action if table is action.write_target else replace(action, write_target=table)

    def read_view_rules(self, action: AnyAction, view: MaterializedView) -> MaterializedView:
        if not view.expectations_file:
            return view
        file = self.resolve_file(action, view.expectations_file, "write_target", "expectations_file")
        rules, marks = load_rules(self.session, file, "materialized_view")
        self.recorder.record_included_value(self.get_reference(action, "write_target", "rules"), marks.start, marks)
        return replace(view, expectations_file=file, rules=rules)

    def read_batch_handler(self, action: ForeachBatchSinkWrite) -> ForeachBatchSinkWrite:
        sink = action.write_target
        body = sink.batch_handler
        if sink.module_path and not body:
            sink = replace(sink, module_path=normalize_project_path(sink.module_path))
            keys = ("write_target", "module_path")
            body = self.read_text(action, sink.module_path, keys, "batch_handler", is_code=True)
        if body:
            check_handler(body, self.get_reference(action, "write_target", "batch_handler"))
        return replace(action, write_target=replace(sink, batch_handler=body))

    def read_expectations(self, action: QualityTransform) -> QualityTransform:
        if action.expectations:
            expectations = self.flowgroup.inline_expectations.get(action.index)
            if not expectations:
                raise Failure  # The key is misspelled, which `type_actions` has reported.
            if action.expectations_file:
                message = f"The inline `expectations` replace the rules of `{action.expectations_file}`."
                location = self.get_reference(action, "expectations_file")
                self.session.diagnostics.report(warning(Code.INEFFECTIVE_SETTING, message, location, "Keep one."))
            rules, marks = parse_rules(self.session, expectations, action.mode)
        elif action.expectations_file:
            file = self.resolve_file(action, action.expectations_file, "expectations_file")
            action = replace(action, expectations_file=file)
            rules, marks = load_rules(self.session, file, action.mode)
        else:
            message = "A data quality transform requires `expectations_file`."
            location = self.get_reference(action, "name")
            raise Failure(error(Code.MISSING_ACTION_CONTENT, message, location, "Reference a file of rules."))
        self.recorder.record_included_value(self.get_reference(action, "rules"), marks.start, marks)
        return replace(action, rules=rules, expectations=())

    def read_schema_mapping(self, action: SchemaTransform) -> SchemaTransform:
        if action.schema_file:
            action = replace(action, schema_file=self.resolve_file(action, action.schema_file, "schema_file"))
            mapping, marks = load_schema_mapping(self.session, action.schema_file, action.enforcement)
        elif action.schema_inline:
            span = self.flowgroup.origins.get_span(self.get_reference(action, "schema_inline"))
            mapping, marks = parse_inline_schema_mapping(self.session, action.schema_inline, span, action.enforcement)
        else:
            return action
        self.recorder.record_included_value(self.get_reference(action, "schema_mapping"), marks.start, marks)
        return replace(action, schema_mapping=mapping)


def _substitute_source_name(action: TempTable) -> TempTable:
    """Replace `{source}` in the SQL of `action` with the name of its first source."""
    if not action.sources:
        return action
    name = quote_identifier(action.sources[0])
    if isinstance(action.sql, SecretInterpolation):
        parts = tuple(part.replace("{source}", name) if isinstance(part, str) else part for part in action.sql.parts)
        return replace(action, sql=SecretInterpolation(parts))
    return replace(action, sql=action.sql.replace("{source}", name))
