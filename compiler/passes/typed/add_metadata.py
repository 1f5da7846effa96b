"""Resolves the operational metadata columns of each action."""

import ast
import re
from collections.abc import Mapping

from msgspec.structs import replace

from ....ir.codes import Code
from ....ir.columns import MetadataColumn
from ....ir.data_tests import DataTest
from ....ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ....ir.documents.config import MetadataDefinition
from ....ir.flowgroup import AnyAction
from ....ir.loads import CloudFilesLoad, DeltaLoad, FileLoad, JdbcLoad, PythonLoad, SqlLoad
from ....ir.origin import NodeReference, Span
from ....ir.transforms import SchemaTransform
from ....ir.writes import TableWrite
from ...frontend.loaders.config import get_config_span
from ...frontend.loaders.environment import resolve_text
from ...frontend.loaders.python_files import parse_python
from ...frontend.syntax.tokens import Token, find_tokens, replace_tokens
from ...frontend.syntax.tree import convert_mark_to_span
from ...session.session import CompilationSession, memoize_query
from ..stages import TypedFlowgroup

_BUILT_IN_COLUMNS = {
    "_ingestion_timestamp": "F.current_timestamp()",
    "_source_file": 'F.col("_metadata.file_path")',
    "_pipeline_run_id": 'F.lit(spark.conf.get("pipelines.id", "unknown"))',
    "_pipeline_name": 'F.lit("${pipeline_name}")',
    "_flowgroup_name": 'F.lit("${flowgroup_name}")',
}
# The actions whose DataFrame can have the hidden `_metadata` column of a file source.
_FILE_LOADS = (CloudFilesLoad, FileLoad, DeltaLoad, SqlLoad, PythonLoad)
_KINDS_WITHOUT_METADATA = (TableWrite, DataTest, SchemaTransform)


def add_metadata(session: CompilationSession, flowgroup: TypedFlowgroup) -> TypedFlowgroup:
    shared_locations: dict[str, Span | NodeReference] = {
        name: convert_mark_to_span(mark) for name, mark in flowgroup.preset_metadata
    }
    shared_locations |= _locate_selected_columns(session, flowgroup, None)
    actions = list(flowgroup.actions)
    for index, action in enumerate(flowgroup.actions):
        if type(action) is SchemaTransform:
            _check_schema_mapping(session, flowgroup, action)
        selection = action.operational_metadata
        if selection is False or not (selection or shared_locations):
            continue
        if not isinstance(action, _KINDS_WITHOUT_METADATA):
            locations = shared_locations | _locate_selected_columns(session, flowgroup, action)
            actions[index] = replace(action, metadata=_resolve_columns(session, flowgroup, action, locations))
        elif selection:
            message = f"`operational_metadata` has no effect on a `{action.kind}` action."
            location = flowgroup.origins.get_reference(action, "operational_metadata")
            help = "List the columns on the preceding load or transform."
            session.diagnostics.report(error(Code.INEFFECTIVE_SETTING, message, location, help))
    return replace(flowgroup, actions=tuple(actions))


def _resolve_columns(
    session: CompilationSession,
    flowgroup: TypedFlowgroup,
    action: AnyAction,
    locations: Mapping[str, Span | NodeReference],
) -> tuple[MetadataColumn, ...]:
    columns: list[MetadataColumn] = []
    for name in sorted(locations):
        with session.diagnostics.collect_errors():
            if column := _resolve_column(session, flowgroup, action, name, locations[name]):
                columns.append(column)
    return tuple(columns)


def _locate_selected_columns(
    session: CompilationSession, flowgroup: TypedFlowgroup, action: AnyAction | None
) -> dict[str, NodeReference]:
    """Return the location of each column that `action` selects, or that the flowgroup selects if `action` is `None`."""
    selection = (action or flowgroup.header).operational_metadata
    if not selection:
        return {}
    location = flowgroup.origins.get_reference(action, "operational_metadata")
    if selection is True:
        message = "`operational_metadata: true` selects no columns."
        session.diagnostics.report(error(Code.INEFFECTIVE_SETTING, message, location, "List the columns by name."))
        return {}
    return {name: location.select_child(index) for index, name in enumerate(selection)}


def _resolve_column(
    session: CompilationSession, flowgroup: TypedFlowgroup, action: AnyAction, name: str, location: Span | NodeReference
) -> MetadataColumn | None:
    """Return the column `name` for `action`, or `None` if it does not apply to that action."""
    project_columns = session.config.operational_metadata.columns
    definitions = project_columns or _BUILT_IN_COLUMNS
    if name not in definitions:
        message = f"Unknown metadata column `{name}`."
        help = "Define it in `lhp.yaml`."
        raise Failure(
            create_unknown_name_diagnostic(Code.IGNORED_METADATA_COLUMN, message, location, name, definitions, help)
        )
    if name == "_source_file" and not project_columns and not isinstance(action, _FILE_LOADS):
        # If the flowgroup selects the column, its file loads add it and other actions propagate it.
        if isinstance(action.operational_metadata, tuple) and name in action.operational_metadata:
            message = f"`_source_file` reads `_metadata.file_path`, which a `{action.kind}` action does not have."
            help = "Select it on the load that reads the files."
            raise Failure(error(Code.SOURCE_FILE_WITHOUT_FILE_INPUT, message, location, help))
        return None
    definition = definitions[name]
    if isinstance(definition, str):
        definition = MetadataDefinition(definition)
    if project_columns and "view" not in definition.applies_to:
        message = f"The column `{name}` is never added, because its `applies_to` does not include `view`."
        span = get_config_span(session, "operational_metadata", "columns", name, "applies_to")
        help = "Write it as a mapping, with `applies_to: [view]`."
        raise Failure(error(Code.IGNORED_METADATA_COLUMN, message, span, help))
    expression = definition.expression
    if "$" in expression:
        expression = _substitute_context_tokens(expression, flowgroup, action)
    return _compile_column(session, name, expression, definition.additional_imports, definition.enabled)


def _substitute_context_tokens(expression: str, flowgroup: TypedFlowgroup, action: AnyAction) -> str:
    values = {"pipeline_name": flowgroup.header.pipeline, "flowgroup_name": flowgroup.header.flowgroup}
    if isinstance(action, DeltaLoad):
        values["source_table"] = action.source.name
    elif isinstance(action, JdbcLoad):
        values["source_table"] = str(action.source.table or "unknown_table")

    def format_token(token: Token) -> str:
        # The token is inside a string literal of the expression, so its value is escaped.
        value = values.get(token.name)
        return re.sub(r"""['"\\]""", r"\\\g<0>", value) if value else token.text

    return replace_tokens(expression, "TOKEN", format_token)


@memoize_query
def _compile_column(
    session: CompilationSession, name: str, expression: str, additional_imports: tuple[str, ...], enabled: bool
) -> MetadataColumn:
    def get_span(key: str = "expression") -> Span:
        return get_config_span(session, "operational_metadata", "columns", name, key)

    def resolve_token(token: Token) -> str:
        value = resolve_text(session, token.text, get_span())
        if not isinstance(value, str):
            raise _create_secret_failure(name, get_span())
        return value

    if not enabled:
        message = f"`enabled: false` does not remove `{name}` from the actions that select it."
        help = "Remove the column from their lists."
        session.diagnostics.report(error(Code.IGNORED_METADATA_COLUMN, message, get_span("enabled"), help))
    if "{" in expression or "<" in expression:
        if find_tokens(expression, "SECRET"):
            raise _create_secret_failure(name, get_span())
        expression = replace_tokens(expression, "TOKEN", resolve_token)
    tree = parse_python(expression.strip(), get_span, mode="eval")
    for statement in additional_imports:
        nodes = ast.iter_child_nodes(parse_python(statement.strip(), get_span))
        if not all(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes):
            message = f"An `additional_imports` entry must be an import statement; got `{statement}`."
            help = "Write `import module` or `from module import name`."
            raise Failure(error(Code.INVALID_METADATA_COLUMN, message, get_span("additional_imports"), help))
    identifiers = sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)})
    imports = [statement for statement in map(_find_import_statement, identifiers) if statement]
    return MetadataColumn(name, ast.unparse(tree), (*imports, *map(str.strip, additional_imports)))


def _create_secret_failure(column_name: str, span: Span) -> Failure:
    message = f"The column `{column_name}` would store a secret in every row."
    return Failure(error(Code.SECRET_IN_METADATA_COLUMN, message, span, "Remove the secret from the expression."))


def _find_import_statement(identifier: str) -> str | None:
    if identifier == "F":
        return "from pyspark.sql import functions as F"
    if identifier in ("udf", "pandas_udf", "broadcast"):
        return f"from pyspark.sql.functions import {identifier}"
    if re.fullmatch(r"[A-Z]\w+Type|StructField", identifier):
        return f"from pyspark.sql.types import {identifier}"
    return None


def _check_schema_mapping(session: CompilationSession, flowgroup: TypedFlowgroup, action: SchemaTransform) -> None:
    for field, names in (("renames", action.schema_mapping.renames), ("casts", action.schema_mapping.casts)):
        for name in sorted(names.keys() & session.config.operational_metadata.columns.keys()):
            message = f"The metadata column `{name}` cannot be renamed or cast."
            location = flowgroup.origins.get_reference(action, "schema_mapping", field, name)
            session.diagnostics.report(error(Code.INVALID_SCHEMA_MAPPING, message, location, "Remove the entry."))
