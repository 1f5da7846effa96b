"""Checks the queries, expressions and column names of an action against the schemas that it reads."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from ...ir import writes
from ...ir.codes import Code
from ...ir.data_types import TYPE_NAMES, DataType, DataTypeError, parse_type
from ...ir.diagnostics import Diagnostic, warning
from ...ir.graph import ActionNode, Field, Graph, Schema, UncheckedReason
from ...ir.origin import NodeReference, Span
from ...ir.program import Program
from ...ir.queries import SQL_KEYS
from ...ir.support.fuzzy_match import find_closest_match
from ...ir.values import to_tuple
from ..analysis.python_functions import FunctionLookup, find_user_function
from ..analysis.sql import SqlReader
from ..analysis.sql_tasks import AnalysisMode, AnalysisRequest
from ..analysis.types.results import AnalysisError, QueryAnalysis, RelationSchema
from .coverage import describe_gaps
from .schemas import (
    convert_to_relation,
    convert_to_schema,
    create_reader_schema,
    erase_schema_lengths,
    find_field,
    parse_optional_type,
)
from .sql_diagnostics import convert_analysis_error, create_unknown_column_diagnostic

LocationFactory = Callable[[], NodeReference | Span]
"""Few locations are ever reported, so each is created on demand."""

_ANSI_SETTING = "spark.sql.ansi.enabled"
_HIDDEN_COLUMNS = ("_metadata", "_object_metadata")
_WORD = re.compile(r"\w+")
_PLAIN_NAME = re.compile("`[^`]*`|[^.(*]*")
_INPUT_KEY = "source"


class ColumnChecker:
    def __init__(
        self,
        graph: Graph,
        program: Program,
        reader: SqlReader,
        trace_lineage: bool = True,
        find_function: FunctionLookup = find_user_function,
    ) -> None:
        self.graph = graph
        self.program = program
        self.reader = reader
        self.find_function = find_function
        self.diagnostics: list[Diagnostic] = []
        self.analyses: dict[ActionNode, QueryAnalysis] = {}
        """The analysis of each action's query."""
        self.unchecked_reasons: dict[ActionNode, UncheckedReason] = {}
        self._trace_lineage = trace_lineage
        self._ansi_settings = {
            name: _find_ansi_setting(pipeline.settings.get("configuration"), None)
            for name, pipeline in program.pipelines.items()
        }
        self._reader_schemas: dict[str, Schema] = {}
        self._query_inputs: dict[ActionNode, dict[str, Schema]] = {}
        self._expression_results: dict[Hashable, tuple[QueryAnalysis, Schema]] = {}
        self._functions: dict[str, DataType | None] = {
            name.lower(): parse_optional_type(result or "") for name, result in program.target.config.functions.items()
        }

    def read_schema(self, key: str) -> Schema:
        schema = self._reader_schemas.get(key)
        if schema is None:
            schema = self.graph.datasets[key].schema
            schema = create_reader_schema(key, schema) if self._trace_lineage else erase_schema_lengths(schema)
            self._reader_schemas[key] = schema
        return schema

    def get_ansi_setting(self, node: ActionNode) -> bool | None:
        """Return `spark.sql.ansi.enabled` for the action, or None if the project does not set it."""
        setting = self._ansi_settings[node.flowgroup.pipeline]
        if isinstance(node.action, writes.TableWrite) and node.action.write_target.spark_conf:
            setting = _find_ansi_setting(node.action.write_target.spark_conf, setting)
        return setting

    def analyze_queries(self, nodes: Sequence[ActionNode]) -> None:
        """Analyze the queries of `nodes` as one batch. The schemas of their inputs must be final."""
        requests: list[AnalysisRequest] = []
        for node in nodes:
            # With positional keys, queries that differ only in table names share more of their results.
            inputs: dict[str, Schema] = {}
            relations: dict[str, RelationSchema] = {}
            for name, schema in self._read_query_inputs(node).items():
                key = f"input_{len(inputs)}"
                inputs[key] = schema
                relations[name] = convert_to_relation(schema.fields.values(), schema.is_open, key)
            self._query_inputs[node] = inputs
            requests.append(self._create_request(node, node.sql, relations, "query"))
        analyses = self.reader.analyze_all(requests, trace_lineage=self._trace_lineage)
        self.analyses.update(zip(nodes, analyses, strict=True))

    def _read_query_inputs(self, node: ActionNode) -> dict[str, Schema]:
        return {read.name.lower(): self.read_schema(read.dataset) for read in node.reads if read.via == "sql"}

    def _create_request(
        self, node: ActionNode, text: str, schemas: dict[str, RelationSchema], mode: AnalysisMode
    ) -> AnalysisRequest:
        return AnalysisRequest(text, schemas, mode, self.get_ansi_setting(node) is not False, self._functions)

    def check_query(self, node: ActionNode) -> Schema:
        """Report the errors of the query that `analyze_queries` analyzed, and return its output."""
        analysis = self.analyses[node]
        inputs = self._query_inputs.pop(node)
        if analysis.errors and not self.reader.read(node.sql).syntax_error:
            relations = {
                name: convert_to_relation(schema.fields.values(), schema.is_open, name)
                for name, schema in self._read_query_inputs(node).items()
            }
            request = self._create_request(node, node.sql, relations, "query")
            location = node.get_reference(*SQL_KEYS[type(node.action)])
            self._report_errors(node, request, list(inputs.values()), location)
        self._record_gaps(node, analysis)
        return convert_to_schema(analysis, inputs, self._trace_lineage)

    def evaluate_expression(
        self,
        node: ActionNode,
        text: str,
        schema: Schema,
        owner: str,
        get_location: LocationFactory | None,
        mode: AnalysisMode = "select_item",
    ) -> Schema:
        """Return the columns that `text` selects from `schema`. Without `get_location`, no error is reported."""
        names = _list_possible_names(text)
        # A request with only the columns that occur in the text is shared by more actions.
        if names is None:
            fields = tuple(schema.fields.values())
        else:
            fields = tuple(filter(None, map(schema.fields.get, names)))
        memo_key = (text, mode, self.get_ansi_setting(node), fields, schema.is_open, schema.passthroughs)
        result = self._expression_results.get(memo_key)
        if result is None:
            relations = {_INPUT_KEY: convert_to_relation(fields, schema.is_open, _INPUT_KEY)}
            analysis = self.reader.analyze_request(self._create_request(node, text, relations, mode))
            result = (analysis, convert_to_schema(analysis, {_INPUT_KEY: schema}, self._trace_lineage))
            self._expression_results[memo_key] = result
        analysis, output = result
        if analysis.errors and get_location:
            key = owner or _INPUT_KEY
            relations = {key: convert_to_relation(schema.fields.values(), schema.is_open, key)}
            request = self._create_request(node, text, relations, mode)
            analysis = self.reader.analyze_request(request)
            self._report_errors(node, request, [schema], get_location())
            output = convert_to_schema(analysis, {key: schema}, self._trace_lineage)
        if get_location and not schema.is_open:
            self._record_gaps(node, analysis)
        return output

    def check_condition(
        self, node: ActionNode, text: str, schema: Schema, owner: str, get_location: LocationFactory
    ) -> list[Field]:
        """Check a row filter, and return fields whose sources are the columns that it reads."""
        return list(self.evaluate_expression(node, text, schema, owner, get_location, "condition").fields.values())

    def _report_errors(
        self, node: ActionNode, request: AnalysisRequest, inputs: list[Schema], location: NodeReference | Span
    ) -> None:
        errors = self.reader.analyze_request(request).errors
        if any(not field.certain for schema in inputs for field in schema.fields.values()):
            errors = [error for error in errors if not _can_depend_on_optional_column(error, request.text, inputs)]
        if self.get_ansi_setting(node) is None:
            # The default depends on the pipeline's runtime, so an error is proven only if both modes give it.
            legacy_spans = {error.span for error in self.reader.analyze_request(replace(request, ansi=False)).errors}
            errors = [error if error.span in legacy_spans else _restrict_to_ansi_mode(error) for error in errors]
        self.diagnostics += [convert_analysis_error(error, request.text, location) for error in errors]

    def _record_gaps(self, node: ActionNode, analysis: QueryAnalysis) -> None:
        if analysis.gaps and node not in self.unchecked_reasons:
            self.unchecked_reasons[node] = describe_gaps(analysis.gaps, node, self.graph)

    def check_column(self, name: str, schema: Schema, owner: str, get_location: LocationFactory) -> Field | None:
        """Look up the column `name`, which is not parsed as SQL."""
        field = find_field(schema, name.lower())
        if not field and name.lower() not in _HIDDEN_COLUMNS:
            candidates = [candidate.name for candidate in schema.fields.values()]
            location = get_location().narrow_to(name)
            self.diagnostics.append(create_unknown_column_diagnostic(name, candidates, [owner], location))
        return field

    def check_column_setting(
        self, node: ActionNode, schema: Schema, owner: str, settings: object, *keys: str
    ) -> list[Field | None]:
        """Check the names in the attribute `keys[-1]` of `settings`. A struct field or an expression gives None."""
        fields: list[Field | None] = []
        for index, text in enumerate(to_tuple(getattr(settings, keys[-1]) or None)):
            field = schema.fields.get(text)
            if field:
                fields.append(field)
                continue
            get_location = partial(node.get_reference, *keys, index)
            name = text.strip().strip("`")
            if name.lower() in schema.fields or _PLAIN_NAME.fullmatch(text):
                fields.append(self.check_column(name, schema, owner, get_location))
                continue
            if not schema.is_open:
                self.evaluate_expression(node, text, schema, owner, get_location)
            fields.append(None)
        return fields

    def check_type_name(self, text: str, get_location: LocationFactory, nested_only: bool = False) -> None:
        """With `nested_only`, an unknown name at the start of `text` is left to the pass that checks declarations."""
        try:
            parse_type(text)
        except DataTypeError as error:
            if error.unknown_name and "${" not in text and not (nested_only and error.start == 0):
                suggestion = (find_closest_match(error.unknown_name, TYPE_NAMES) or "").upper()
                help = f"Did you mean `{suggestion}`?" if suggestion else "Use a Spark SQL type, such as `BIGINT`."
                location = get_location().narrow_to(error.unknown_name)
                diagnostic = warning(Code.INVALID_TYPE_NAME, str(error), location, help)
                self.diagnostics.append(replace(diagnostic, suggestion=suggestion, is_proven=True))


def _find_ansi_setting(settings: object, default: bool | None) -> bool | None:
    match settings:
        case {"spark.sql.ansi.enabled": str() | bool() as value}:
            return {"true": True, "false": False}.get(str(value).lower())
        case _:
            return default


@lru_cache(maxsize=4096)
def _list_possible_names(expression: str) -> tuple[str, ...] | None:
    """Return the lower-case words of `expression`, or None if it can also refer to a column with another name."""
    if "*" in expression or "`" in expression:
        return None
    return tuple(dict.fromkeys(_WORD.findall(expression.lower())))


def _restrict_to_ansi_mode(error: AnalysisError) -> AnalysisError:
    return replace(error, message=f"{error.message} (if `{_ANSI_SETTING}` is true)", is_proven=False)


def _can_depend_on_optional_column(error: AnalysisError, text: str, inputs: list[Schema]) -> bool:
    error_text = text[error.span.start : error.span.end].lower()
    if error.kind == "ambiguous_column":
        return any(not schema.fields[error_text].certain for schema in inputs if error_text in schema.fields)
    return (error.kind == "column_count" and "*" in text) or (error.kind == "ungrouped_column" and "*" in error_text)
