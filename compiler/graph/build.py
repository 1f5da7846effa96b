"""Links every action to the datasets that it reads and writes."""

from collections.abc import Iterable
from functools import cache, partial

from msgspec.structs import replace

from ...ir import data_tests, loads, sinks, transforms, writes
from ...ir.diagnostics import Diagnostic
from ...ir.flowgroup import AnyAction
from ...ir.graph import ActionNode, Dataset, DatasetKind, Graph, Read, make_local_key, make_table_key
from ...ir.program import Pipeline, Program
from ...ir.queries import SQL_KEYS, get_action_sql
from ..analysis.sql import SqlReader
from .names import TableIndex, qualify_table_name
from .reads import PYTHON_ACTION_TYPES, KeyLookup, PythonReader, collect_declared_reads
from .sql_diagnostics import create_syntax_diagnostic

_TARGET_KINDS: dict[type, DatasetKind] = {
    data_tests.DataTest: "test",
    transforms.TempTable: "temp_table",
    writes.MaterializedViewWrite: "materialized_view",
    writes.TableWrite: "streaming_table",
    sinks.SinkWrite: "sink",
}
"""The first entry that is a base class of an action gives the kind of its dataset. Any other action writes a view."""
_UNKNOWN_MODE_TYPES = frozenset({loads.PythonLoad, transforms.PythonTransform})
_PYTHON_ACTION_TYPES = frozenset(PYTHON_ACTION_TYPES)


def link_actions(
    program: Program, reader: SqlReader, trust_depends_on: bool, known_datasets: Iterable[Dataset] = ()
) -> Graph:
    """With `trust_depends_on`, the SQL and Python of an action that has `depends_on` are not parsed.

    If `program` is part of a project, its actions can also read `known_datasets`, which the other part writes.
    """
    graph = Graph([], {}, [])
    nodes_by_pipeline = [(pipeline, _add_writers(graph, pipeline)) for pipeline in program.pipelines.values()]
    for dataset in known_datasets:
        graph.datasets.setdefault(dataset.key, dataset)
    reader.read_all(
        [node.sql for node in graph.action_nodes if node.sql and not (trust_depends_on and node.action.depends_on)]
    )
    linker = _ReadLinker(graph, program, reader, trust_depends_on)
    for pipeline, nodes in nodes_by_pipeline:
        linker.link_pipeline(pipeline, nodes)
    return graph


def _add_writers(graph: Graph, pipeline: Pipeline) -> list[ActionNode]:
    """Add the actions of `pipeline` and the datasets that they write to `graph`, and return the new nodes."""
    nodes: list[ActionNode] = []
    datasets = graph.datasets
    for flowgroup in pipeline.flowgroups:
        for action in flowgroup.actions:
            key, name, kind = _describe_target(pipeline.name, action)
            node = ActionNode(flowgroup, action, key, (), get_action_sql(action) if type(action) in SQL_KEYS else "")
            nodes.append(node)
            if key in datasets:
                datasets[key].writers.append(node)
            else:
                datasets[key] = Dataset(key, name, kind, [node])
    graph.action_nodes += nodes
    return nodes


class _ReadLinker:
    """Adds the edges of a graph that already has all its writers."""

    def __init__(self, graph: Graph, program: Program, reader: SqlReader, trust_depends_on: bool) -> None:
        self._graph = graph
        self._program = program
        self._reader = reader
        self._trust_depends_on = trust_depends_on
        self._python_reader = PythonReader(reader)
        self._tables = TableIndex(
            key
            for key, dataset in graph.datasets.items()
            if dataset.kind not in ("view", "test") and key == make_table_key(dataset.name)
        )

    def link_pipeline(self, pipeline: Pipeline, nodes: list[ActionNode]) -> None:
        datasets = self._graph.datasets
        find_key = partial(self._resolve_name, pipeline)
        for node in nodes:
            action = node.action
            reads = collect_declared_reads(action, bool(node.sql), find_key)
            if action.depends_on:
                for index, name in enumerate(action.depends_on):
                    reads.append(Read(find_key(name), name, ("depends_on", index), "order"))
            if not (self._trust_depends_on and action.depends_on):
                if node.sql:
                    reads += self._read_query(node, find_key)
                else:
                    if type(action) in _PYTHON_ACTION_TYPES:
                        reads += self._read_python(node, pipeline, find_key)
                    if type(action) not in _UNKNOWN_MODE_TYPES:
                        node.is_streaming = action.is_streaming and type(action) is not loads.JdbcLoad
                datasets[node.writes].is_streaming = node.is_streaming
            for read in reads:
                readers = datasets[read.dataset].readers
                if not readers or readers[-1] is not node:
                    readers.append(node)
            node.reads = tuple(reads)

    def _read_query(self, node: ActionNode, find_key: KeyLookup) -> list[Read]:
        """Set the mode of `node`, and return the reads of its query."""
        query = self._reader.read(node.sql)
        keys = SQL_KEYS[type(node.action)]
        if query.syntax_error:
            location = node.get_reference(*keys)
            self._report_unresolved(node, create_syntax_diagnostic(query.syntax_error, node.sql, location))
            return []
        node.is_streaming = query.is_streaming
        tables = query.list_input_tables()
        return [Read(find_key(table.name), table.name, keys, "sql", table.is_streaming) for table in tables]

    def _read_python(self, node: ActionNode, pipeline: Pipeline, find_key: KeyLookup) -> list[Read]:
        reads: list[Read] = []
        for result in self._python_reader.collect_reads(node, pipeline.modules):
            if isinstance(result, Read):
                reads.append(replace(result, dataset=find_key(result.name)))
            else:
                self._report_unresolved(node, result)
        return reads

    def _report_unresolved(self, node: ActionNode, diagnostic: Diagnostic) -> None:
        if not node.action.depends_on:
            self._graph.unresolved_reads.append((node, diagnostic))

    def _resolve_name(self, pipeline: Pipeline, name: str) -> str:
        """Return the key of the dataset that `name` means in `pipeline`. An external one is added to the graph."""
        datasets = self._graph.datasets
        key = make_table_key(name)
        local_dataset = datasets.get(f"{pipeline.name}/{key.removeprefix('live.')}")
        if local_dataset:
            return local_dataset.key
        qualified_key = qualify_table_name(key, pipeline.settings)
        project_key = self._tables.find_key(qualified_key)
        if project_key:
            return datasets[project_key].key
        # Any other table keeps the name that the action uses, which also names its sample data.
        external_tables = self._program.external_tables
        if qualified_key in external_tables and key not in external_tables:
            key = qualified_key
        return datasets.setdefault(key, Dataset(key, name, "external")).key


def _describe_target(pipeline: str, action: AnyAction) -> tuple[str, str, DatasetKind]:
    """Return the key, name and kind of the dataset that `action` writes."""
    kind = _get_target_kind(type(action))
    view = action.view
    if view:
        return make_local_key(pipeline, view), view, kind
    if isinstance(action, writes.TableWrite):
        name = action.write_target.name
        return make_table_key(name), name, kind
    assert isinstance(action, sinks.SinkWrite), "an action without a view is a write"
    if isinstance(action, sinks.DeltaSinkWrite) and action.write_target.options.get("tableName"):
        name = str(action.write_target.options["tableName"])
        return make_table_key(name), name, kind
    name = action.write_target.sink_name
    return make_local_key(pipeline, f"sink:{name}"), name, kind


@cache
def _get_target_kind(action_type: type) -> DatasetKind:
    for base, kind in _TARGET_KINDS.items():
        if issubclass(action_type, base):
            return kind
    return "view"
