"""The data that the explorer shows. The views between two tables are attributed to the downstream table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from ....ir.data_tests import DataTest
from ....ir.graph import ActionNode, ColumnId, Dataset, Field, Graph, find_reachable_nodes
from ....ir.tables import MaterializedView, StreamingTable
from ....ir.transforms import QualityTransform
from ....ir.writes import TableWrite
from ...codegen.lowering import lower_data_test
from .column_lineage import INTERMEDIATE_KINDS, ColumnLineage, ColumnTracer

LOOKUP_KEY_PATHS = (("reference",), ("lookup_table",))
"""The keys of a data test that name a lookup table, not the table under test."""
Redact = Callable[[str], str]


class ActionEntry(Struct):
    name: str
    kind: str
    target: str
    flowgroup: str
    description: str


class RuleEntry(Struct):
    name: str
    expression: str
    on_violation: str
    action: str


class ColumnEntry(Struct):
    key: str
    name: str
    type: str
    certain: bool
    presumed: bool
    """True if the table's schema does not list the column, and only a trace reaches it."""
    comment: str
    lineage: ColumnLineage


class TableEntry(Struct):
    key: str
    name: str
    kind: str
    kind_label: str
    pipelines: list[str]
    descriptions: list[str]
    sources: list[ColumnId]
    """The key of each upstream table, with an empty column name."""
    open: bool
    columns: list[ColumnEntry]
    actions: list[ActionEntry]
    rules: list[RuleEntry]
    files: list[str]


class PipelineEntry(Struct):
    name: str
    depends_on: list[str]
    views: list[ActionEntry]


class Catalog(Struct):
    name: str
    env: str
    pipelines: list[PipelineEntry]
    tables: list[TableEntry]
    texts: dict[str, str]
    """The redacted text of each file that a table lists."""
    generated_files: list[str]
    """The keys of `texts` that are compiler output."""


class CatalogBuilder(NamedTuple):
    graph: Graph
    list_files: Callable[[ActionNode], list[str]]
    redact: Redact

    def build_pipelines(self, names: Iterable[str]) -> list[PipelineEntry]:
        edges = self.graph.compute_edges("pipeline")
        views: dict[str, list[ActionEntry]] = defaultdict(list)
        for node in self.graph.action_nodes:
            if self._is_intermediate(node.writes):
                views[node.flowgroup.pipeline].append(self._build_action(node))
        return [PipelineEntry(name, sorted(edges.get(name, ())), views[name]) for name in names]

    def build_tables(self) -> list[TableEntry]:
        tables = [dataset for key, dataset in sorted(self.graph.datasets.items()) if not self._is_intermediate(key)]
        column_lineage = ColumnTracer(self.graph).trace_columns()
        return [self._build_table(table, column_lineage[table.key]) for table in tables]

    def _build_table(self, table: Dataset, column_lineage: dict[str, ColumnLineage]) -> TableEntry:
        graph = self.graph
        direct_inputs = graph.get_inputs(table.key)
        indirect_inputs = find_reachable_nodes(direct_inputs, self._get_view_inputs)
        inputs = list(dict.fromkeys(direct_inputs + indirect_inputs))
        datasets = [*(graph.datasets[key] for key in reversed(inputs) if self._is_intermediate(key)), table]
        writers = [node for dataset in datasets for node in dataset.writers]
        tests = dict.fromkeys(node for dataset in datasets for node in dataset.readers if _is_test_of(node, dataset))
        targets = [node.action.write_target for node in table.writers if isinstance(node.action, TableWrite)]
        comments = {column.name.lower(): column.comment for target in targets for column in target.columns}
        descriptions = [text for target in targets for text in (target.description, target.comment) if text]
        columns: list[ColumnEntry] = []
        for key, lineage in column_lineage.items():
            field = table.schema.fields.get(key, Field(key, certain=False))
            presumed = key not in table.schema.fields
            comment = self.redact(comments.get(key, ""))
            columns.append(ColumnEntry(key, field.name, field.type, field.certain, presumed, comment, lineage))
        return TableEntry(
            key=table.key,
            name=table.name,
            kind=table.kind,
            kind_label=_format_kind(table),
            pipelines=sorted({node.flowgroup.pipeline for node in table.writers}),
            descriptions=[self.redact(text) for text in dict.fromkeys(descriptions)],
            sources=[(key, "") for key in inputs if not self._is_intermediate(key)],
            open=table.schema.is_open,
            columns=columns,
            actions=[self._build_action(node) for node in writers],
            rules=[rule for node in [*writers, *tests] for rule in self._build_rules(node)],
            files=list(dict.fromkeys(file for node in [*reversed(writers), *tests] for file in self.list_files(node))),
        )

    def _build_action(self, node: ActionNode) -> ActionEntry:
        action = node.action
        target = self.graph.datasets[node.writes].name
        return ActionEntry(action.name, action.kind, target, node.flowgroup.name, self.redact(action.description))

    def _build_rules(self, node: ActionNode) -> Iterator[RuleEntry]:
        action = node.action
        if isinstance(action, QualityTransform):
            for rule in action.rules:
                on_violation = "quarantine" if action.mode == "quarantine" else rule.on_violation
                yield RuleEntry(rule.name, self.redact(rule.expression), on_violation, action.name)
        elif isinstance(action, DataTest):
            for rule in lower_data_test(action)[1]:
                yield RuleEntry(rule.name, self.redact(rule.expression), rule.on_violation, action.name)
        elif isinstance(action, TableWrite) and isinstance(action.write_target, MaterializedView):
            for rule in action.write_target.rules:
                yield RuleEntry(rule.name, self.redact(rule.expression), rule.on_violation, action.name)
        elif isinstance(action, TableWrite) and isinstance(action.write_target, StreamingTable):
            table = action.write_target
            groups = {"warn": table.expect_all, "drop": table.expect_all_or_drop, "fail": table.expect_all_or_fail}
            for on_violation, expressions in groups.items():
                for name, expression in expressions.items():
                    yield RuleEntry(name, self.redact(expression), on_violation, action.name)

    def _get_view_inputs(self, key: str) -> list[str]:
        return self.graph.get_inputs(key) if self._is_intermediate(key) else []

    def _is_intermediate(self, key: str) -> bool:
        return self.graph.datasets[key].kind in INTERMEDIATE_KINDS


def _format_kind(table: Dataset) -> str:
    return table.reported_kind.replace("_", " ")


def _is_test_of(node: ActionNode, dataset: Dataset) -> bool:
    if not isinstance(node.action, DataTest):
        return False
    return any(read.dataset == dataset.key and read.location not in LOOKUP_KEY_PATHS for read in node.reads)
