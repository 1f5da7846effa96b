"""Infers the columns of every dataset in topological order, and checks each setting that names one.

The checks must have no false positives, so a schema stays open wherever the compiler lacks information. An error in a
name also leaves a schema open, so that it is not reported again downstream.
"""

from msgspec.structs import replace

from ...ir import writes
from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic
from ...ir.graph import UNKNOWN_SCHEMA, ActionNode, Dataset, Graph, Schema
from ...ir.program import Program
from ...ir.transforms import PythonTransform
from ..analysis.python_functions import FunctionLookup, find_user_function
from ..analysis.sql import SqlReader
from .action_schemas import ActionSchemaInference
from .check_lakeflow import check_lakeflow_rules
from .column_checks import ColumnChecker
from .coverage import REPORTED_ERROR, describe_action
from .names import TableIndex
from .schemas import add_fields, merge_schemas, parse_ddl_fields
from .table_schemas import apply_table_definition, check_duplicate_columns, check_flow_types

_NAME_ERROR_CODES = (
    Code.SQL_SYNTAX_ERROR,
    Code.UNKNOWN_COLUMN,
    Code.UNKNOWN_STRUCT_FIELD,
    Code.AMBIGUOUS_COLUMN,
    Code.COLUMN_COUNT_MISMATCH,
)


def infer_columns(
    graph: Graph,
    sorted_datasets: list[Dataset],
    program: Program,
    reader: SqlReader,
    *,
    trace_lineage: bool = True,
    find_function: FunctionLookup = find_user_function,
) -> list[Diagnostic]:
    """Set `schema` and `unchecked_reason` of each dataset, and return the diagnostics.

    Without `trace_lineage`, no column has sources. That is faster, and gives the same diagnostics.
    """
    graph.discard_column_index()
    external_tables = TableIndex(program.external_tables)
    checker = ColumnChecker(graph, program, reader, trace_lineage, find_function)
    inference = ActionSchemaInference(checker)
    for level in _group_by_depth(sorted_datasets):
        checker.analyze_queries([node for dataset in level for node in dataset.writers if node.sql])
        for dataset in level:
            if dataset.writers:
                _infer_dataset(dataset, checker, inference)
                continue
            ddl = program.external_tables.get(external_tables.find_key(dataset.key) or dataset.key)
            if ddl:
                dataset.schema = add_fields(Schema(), parse_ddl_fields(ddl))
    return [*checker.diagnostics, *check_duplicate_columns(checker), *check_lakeflow_rules(sorted_datasets, checker)]


def _group_by_depth(sorted_datasets: list[Dataset]) -> list[list[Dataset]]:
    """Return topological levels, so that the queries of each level can be analyzed in parallel."""
    depths: dict[str, int] = {}
    levels: list[list[Dataset]] = []
    for dataset in sorted_datasets:
        depth = 0
        for node in dataset.writers:
            for read in node.reads:
                input_depth = depths.get(read.dataset, -1)
                if input_depth >= depth:
                    depth = input_depth + 1
        depths[dataset.key] = depth
        if depth == len(levels):
            levels.append([])
        levels[depth].append(dataset)
    return levels


def _can_affect_names(diagnostic: Diagnostic, node: ActionNode, output: Schema) -> bool:
    """Return whether correcting `diagnostic` can change the column names of `output`."""
    if diagnostic.code.removeprefix("LHP-") not in _NAME_ERROR_CODES:
        return False
    # In plain DataFrame code, a misspelled name affects the output only if it is selected.
    return not isinstance(node.action, PythonTransform) or diagnostic.location.search_text.lower() in output.fields


def _infer_flow(node: ActionNode, dataset: Dataset, checker: ColumnChecker, inference: ActionSchemaInference) -> Schema:
    """Return the output of `node`, and set `unchecked_reason` of its `dataset` unless that has one."""
    diagnostic_count = len(checker.diagnostics)
    schema = inference.infer_schema(node)
    reason = checker.unchecked_reasons.pop(node, None)
    if len(checker.diagnostics) > diagnostic_count:
        reason = REPORTED_ERROR
        if any(_can_affect_names(diagnostic, node, schema) for diagnostic in checker.diagnostics[diagnostic_count:]):
            schema = replace(schema, is_open=True)
    elif reason is None and not node.sql:
        reason = describe_action(node, schema, checker.graph)
    dataset.unchecked_reason = dataset.unchecked_reason or reason
    return schema


def _infer_dataset(dataset: Dataset, checker: ColumnChecker, inference: ActionSchemaInference) -> None:
    flow_schemas = [_infer_flow(node, dataset, checker, inference) for node in dataset.writers]
    dataset.schema = merge_schemas([*flow_schemas, UNKNOWN_SCHEMA] if dataset.has_omitted_writers else flow_schemas)
    if len(flow_schemas) > 1:
        checker.diagnostics += check_flow_types(dataset, flow_schemas)
    if dataset.kind == "sink":
        # A sink's table is defined elsewhere, and can have more columns.
        dataset.schema = replace(dataset.schema, is_open=True)
    for node in dataset.writers:
        if isinstance(node.action, writes.TableWrite) and node.action.creates_table:
            apply_table_definition(node, node.action.write_target, dataset, flow_schemas, checker)
    if checker.program.incomplete and dataset.kind == "streaming_table":
        # A flowgroup that failed to compile can be another flow into this table.
        dataset.schema = replace(dataset.schema, is_open=True)
