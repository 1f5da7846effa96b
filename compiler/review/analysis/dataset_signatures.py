"""Computes the column signatures of the datasets and flows of one project version."""

import re

from msgspec.structs import replace

from ....ir.data_types import DataTypeError, format_type, parse_type
from ....ir.graph import ActionNode, Dataset, Read, Schema, make_table_key
from ....ir.loads import DeltaLoad, Load
from ....ir.queries import get_action_sql
from ....ir.transforms import PythonTransform, SchemaTransform
from ....ir.writes import CdcWrite, SnapshotWrite, TableWrite
from ...analysis.ddl import parse_declared_columns
from ..model.setting_rules import COLUMN_SETTINGS, OPERATIONAL_SETTINGS, ROW_SETTINGS, matches_setting
from .flow_nodes import FlowNode, list_flows
from .project_version import ProjectVersion
from .signatures import ColumnSignature, RowSignature, compute_digest, create_opaque_row, derive_column, merge_rows
from .sql_signatures import compute_query_signature


class DatasetSignatures:
    def __init__(self, version: ProjectVersion) -> None:
        self._version = version
        self._signatures: dict[str, RowSignature] = {}
        self.redefined_columns: dict[str, set[str]] = {}
        """For each streaming table, the columns whose new rows are computed differently than in the old version."""

    def get_signature(self, key: str) -> RowSignature:
        """Return the signature of dataset `key` as its readers see it. Iterative, because chains can be long."""
        if key in self._signatures:
            return self._signatures[key]
        self._version.infer_schemas([key])
        graph = self._version.graph
        stack = [key]
        expanded: set[str] = set()
        while stack:
            current = stack[-1]
            if current in self._signatures:
                stack.pop()
            elif current in expanded:
                self._signatures[current] = self._compute_dataset(graph.datasets[current])
            else:
                expanded.add(current)
                stack += [upstream for upstream in graph.get_inputs(current) if upstream not in expanded]
        return self._signatures[key]

    def compute_flow_signature(self, flow: FlowNode) -> RowSignature:
        """Return the signature of the rows that `flow` writes."""
        return self._select_written_columns(flow.step, self.compute_flow_input(flow))

    def compute_flow_input(self, flow: FlowNode) -> RowSignature:
        """Return the signature of the rows that `flow` reads, including the columns that CDC does not store."""
        for read in flow.reads:
            self.get_signature(read.dataset)
        return self._compute_step(flow.step, flow.reads)

    def _compute_dataset(self, dataset: Dataset) -> RowSignature:
        if not dataset.writers:
            return _apply_schema(create_opaque_row(make_table_key(dataset.name)), dataset.schema)
        rows = [
            self._select_written_columns(flow.step, self._compute_step(flow.step, flow.reads))
            for flow in list_flows(dataset.writers)
        ]
        row = merge_rows(rows)
        if dataset.kind != "streaming_table":
            row = _apply_schema(row, dataset.schema)
        for step in dataset.writers:
            row = row.add_columns(
                row.get_column(name).assign_type(column.type) for name, column in get_declared_columns(step).items()
            )
        return self._isolate_stored_columns(dataset, row) if dataset.kind == "streaming_table" else row

    def _isolate_stored_columns(self, dataset: Dataset, row: RowSignature) -> RowSignature:
        """Make the digests independent of the table's flows: a change of type is reported at the table itself."""
        stored_row = create_opaque_row(dataset.key)
        columns: dict[str, ColumnSignature] = {}
        for name, column in row.columns.items():
            columns[name] = replace(
                stored_row.get_column(name), type=column.type, name=column.name, literal=column.literal
            )
        for name in self.redefined_columns.get(dataset.key, set()) & columns.keys():
            columns[name] = replace(columns[name], value_digest=row.columns[name].value_digest)
        return RowSignature(columns, stored_row.unlisted if row.unlisted else None, row.excluded_names)

    def _get_input(self, read: Read) -> RowSignature:
        # A dataset is missing only if it is part of a cycle.
        return self._signatures.get(read.dataset) or create_opaque_row(read.dataset)

    def _compute_step(self, step: ActionNode, reads: list[Read]) -> RowSignature:
        action = step.action
        inputs = [self._get_input(read) for read in reads]
        sql = get_action_sql(action)
        if sql:
            tables = {make_table_key(read.name): row for read, row in zip(reads, inputs, strict=True)}
            row = compute_query_signature(sql, tables, self._version.query_cache)
        elif isinstance(action, DeltaLoad):
            row = self._compute_delta_load(step, action, merge_rows(inputs))
        elif isinstance(action, PythonTransform) and len(reads) == 1 and self._has_python_lineage(step):
            row = self._compute_python_transform(step, inputs[0])
        elif self._version.get_code(step) and isinstance(action, Load | PythonTransform | SnapshotWrite):
            row = create_opaque_row(self._list_opaque_settings(step), inputs)
        elif isinstance(action, Load):
            row = create_opaque_row(self._list_opaque_settings(step))
        elif isinstance(action, SchemaTransform):
            row = self._compute_schema_transform(step, action, merge_rows(inputs))
        else:
            row = merge_rows([self._get_input(read) for read in reads if read.via == "source"])
        for column in action.metadata:
            # The expression is Python, so any word in it may name a column.
            operands = [row.get_column(word) for word in re.findall(r"\w+", column.expression) if word in row.columns]
            signature = derive_column((column.expression, column.imports), operands)
            row = row.add_columns([replace(signature, name=column.name, literal=_find_literal(column.expression))])
        return row

    def _has_python_lineage(self, step: ActionNode) -> bool:
        """Return whether the graph traced the columns through the Python code of `step`."""
        schema = self._version.graph.datasets[step.writes].schema
        return not getattr(step.action, "output_schema", None) and (not schema.is_open or bool(schema.passthroughs))

    def _compute_python_transform(self, step: ActionNode, input_row: RowSignature) -> RowSignature:
        schema = self._version.graph.datasets[step.writes].schema
        code_digest = compute_digest(self._list_opaque_settings(step))
        columns: list[ColumnSignature] = []
        for name, field in schema.fields.items():
            operands = [input_row.get_column(source) for _, source in sorted((*field.sources, *field.indirect_sources))]
            columns.append(derive_column((code_digest, name), operands).assign_name(field.name))
        if not schema.is_open:
            return RowSignature({}).add_columns(columns)
        unlisted = derive_column(code_digest, [input_row.unlisted or input_row.to_struct()])
        return RowSignature({}, unlisted, input_row.excluded_names).add_columns(columns)

    def _list_opaque_settings(self, step: ActionNode) -> list[str]:
        """Return the settings of `step` that may affect its columns in a way that is not modelled."""
        return sorted(
            repr((path, value))
            for path, value in self._version.get_settings(step).items()
            if not matches_setting(path, OPERATIONAL_SETTINGS, ROW_SETTINGS, COLUMN_SETTINGS, "readMode")
            and (path[0] != "write_target" or "source_function" in path)
        )

    def _compute_delta_load(self, step: ActionNode, action: DeltaLoad, row: RowSignature) -> RowSignature:
        options = [path for path in self._version.get_settings(step) if path[:2] == ("source", "options")]
        if not all(matches_setting(path, OPERATIONAL_SETTINGS) for path in options):
            # An option such as `readChangeFeed` adds columns.
            row = row._replace(unlisted=row.unlisted or derive_column(self._list_opaque_settings(step)))
        if action.source.select_columns:
            return row.select_columns(name.strip("`") for name in action.source.select_columns)
        return row

    def _compute_schema_transform(self, step: ActionNode, action: SchemaTransform, row: RowSignature) -> RowSignature:
        renames = action.schema_mapping.renames
        casts = action.schema_mapping.casts

        def cast_column(name: str, column: ColumnSignature) -> ColumnSignature:
            return derive_column(casts[name], [column]).assign_type(_normalize_type(casts[name])).assign_name(name)

        row = row.replace_columns(renames, lambda name, column: column.assign_name(renames[name]))
        row = row.replace_columns(casts, cast_column)
        if action.enforcement != "strict":
            return row
        metadata_names = self._version.get_retained_metadata(step)
        return row.select_columns(
            [*action.schema_mapping.selected_columns, *(name for name in metadata_names if name in row.columns)]
        )

    def _select_written_columns(self, step: ActionNode, row: RowSignature) -> RowSignature:
        if not isinstance(step.action, CdcWrite):
            return row
        config = step.action.write_target.cdc_config
        if config.column_list:
            return row.select_columns(config.column_list)
        return row.remove_columns(config.except_column_list)


def _apply_schema(row: RowSignature, schema: Schema) -> RowSignature:
    """Add the names and types that the graph has inferred to the digests in `row`."""
    columns: list[ColumnSignature] = []
    for name, field in schema.fields.items():
        if name in row.columns:
            columns.append(row.columns[name].assign_type(field.type))
        elif row.unlisted and field.certain and (field.type or not schema.is_open):
            columns.append(row.get_column(name).assign_type(field.type).assign_name(field.name))
    if row.unlisted and not schema.is_open:
        row = row._replace(unlisted=None)
    new_names = [column.name for column in columns if column.name.lower() not in row.columns]
    return row.remove_columns(new_names).add_columns(columns)


def _normalize_type(type_name: str) -> str:
    """Return the same text for synonyms such as `integer` and `INT`, and an empty string for an invalid type."""
    try:
        return format_type(parse_type(type_name))
    except DataTypeError:
        return ""


def _find_literal(expression: str) -> str:
    """Return the SQL literal of a metadata expression such as `F.lit("north")`, or an empty string."""
    match = re.fullmatch(r"""F\.lit\((['"])([^'"\\]*)\1\)""", expression)
    return f"'{match[2]}'" if match else ""


def get_declared_columns(step: ActionNode) -> dict[str, ColumnSignature]:
    """Return the columns of the `table_schema` of `step`, by lower-case name."""
    columns: dict[str, ColumnSignature] = {}
    if isinstance(step.action, TableWrite):
        for column in parse_declared_columns(step.action.write_target.table_schema) or ():
            signature = derive_column(column.name).assign_type(_normalize_type(column.type))
            columns[column.name.lower()] = signature.assign_name(column.name)
    return columns
